package spool

import (
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"
	"runtime"
)

// deleteOnClose is Windows's FILE_FLAG_DELETE_ON_CLOSE.
const deleteOnClose = 0x04000000

// CreateTemp opens a temporary file that goes when it is closed, so that not
// even a kill leaves it behind.
func CreateTemp() (*os.File, error) {
	const flags = os.O_RDWR | os.O_CREATE | os.O_EXCL
	path := filepath.Join(os.TempDir(), "bridgectl-"+rand.Text())
	if runtime.GOOS == "windows" {
		return os.OpenFile(path, flags|deleteOnClose, 0o600)
	}
	f, err := os.OpenFile(path, flags, 0o600)
	if err != nil {
		return nil, err
	}
	if err := os.Remove(path); err != nil {
		return nil, errors.Join(err, f.Close())
	}
	return f, nil
}
