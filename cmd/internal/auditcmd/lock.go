package auditcmd

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/rogpeppe/go-internal/lockedfile"
)

// lockLists waits until no other of the user's commands is editing allowlists.
// The system releases the lock of a process that dies.
//
// One lock serves all roots: an edit is brief, and learns which lists it
// changes only once it has read them.
func lockLists() (unlock func(), err error) {
	cache, err := os.UserCacheDir()
	if err == nil {
		unlock, err = lockIn(filepath.Join(cache, "bridgectl"))
	}
	if err != nil {
		// A container often has no home folder, or a read-only one.
		unlock, err = lockIn(filepath.Join(os.TempDir(), fmt.Sprint("bridgectl-", os.Getuid())))
	}
	if err != nil {
		return nil, fmt.Errorf("cannot lock the allowlists, in the cache folder or the temporary one: %w", err)
	}
	return unlock, nil
}

func lockIn(dir string) (unlock func(), err error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	return lockedfile.MutexAt(filepath.Join(dir, "allowlists.lock")).Lock()
}
