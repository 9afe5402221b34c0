//go:build unix

package sqlite

import (
	"bytes"
	"context"
	"database/sql"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/bridgectl/bridgectl/runtime/store/storetest"
)

// filled returns a store in use, with n messages in its file and one more in its log.
func filled(t *testing.T, n int) (tr traffic, path string) {
	path = newPath(t)
	tr = newTraffic(t, path)
	_, err := tr.add(n)
	ok(t, err)
	ok(t, tr.s.Close())
	_, err = tr.add(1)
	ok(t, err)
	return tr, path
}

// depthAfterCrash returns how many messages a store would have if its process ended now.
func depthAfterCrash(t *testing.T, path string) int {
	t.Helper()
	other := newPath(t)
	ok(t, os.WriteFile(other, read(t, path), 0o600))
	log, _ := os.ReadFile(path + "-wal") // there may be none
	ok(t, os.WriteFile(other+"-wal", log, 0o600))
	return newTraffic(t, other).drain()
}

func TestADeletedFileIsWrittenAgain(t *testing.T) {
	for name, remove := range map[string]func(path string) error{
		"the database": os.Remove,
		"its log":      func(path string) error { return os.Remove(path + "-wal") },
		"the index":    func(path string) error { return os.Remove(path + "-shm") },
		"the folder":   func(path string) error { return os.RemoveAll(filepath.Dir(path)) },
		"moved away":   func(path string) error { return os.Rename(path, path+".old") },
	} {
		t.Run(name, func(t *testing.T) {
			tr, path := filled(t, 100)
			ok(t, remove(path))
			_, err := tr.add(1)
			ok(t, err)
			if got := depthAfterCrash(t, path); got != 102 {
				t.Errorf("got %d messages, want 102", got)
			}

			ok(t, remove(path))
			ok(t, tr.s.Close())
			if got := tr.drain(); got != 102 {
				t.Errorf("after a stop, got %d messages, want 102", got)
			}
		})
	}
}

func TestACommitToADeletedFileFails(t *testing.T) {
	f, err := findFile(newPath(t))
	ok(t, err)
	d, err := connect(f)
	ok(t, err)
	d.log = slog.New(slog.DiscardHandler)
	defer d.Close()
	ok(t, d.migrate(t.Context(), f))
	d.opened = filesAt(f.path)
	err = d.Transact(t.Context(), true, func(context.Context, *sql.Tx) error { return os.Remove(f.path) })
	if !strings.Contains(fmt.Sprint(err), "during a commit") {
		t.Errorf("got %v", err)
	}
}

func (tr traffic) wantRefusal() {
	tr.Helper()
	for range 3 {
		if _, err := tr.add(1); !strings.Contains(fmt.Sprint(err), "while in use") {
			tr.Errorf("got %v, want a refusal", err)
		}
	}
}

func TestAReplacedFileIsSavedAndRefused(t *testing.T) {
	tr, path := filled(t, 100)
	ok(t, os.Rename(copyFixture(t, 1), path))
	tr.wantRefusal()
	ok(t, tr.s.Close())
	saved, err := filepath.Glob(filepath.Join(filepath.Dir(path), "*.saved-*"))
	ok(t, err)
	if len(saved) != 1 || depthAfterCrash(t, saved[0]) != 101 {
		t.Errorf("saved %v, want one file with every message", saved)
	}
	storetest.CheckFilled(t, New(path))
}

func TestAnOverwrittenFileIsRefused(t *testing.T) {
	for _, contents := range [][]byte{nil, read(t, fixture(1))} {
		tr, path := filled(t, 100)
		ok(t, os.WriteFile(path, contents, 0o600))
		tr.wantRefusal()
		if tr.s.Close() == nil {
			t.Error("the pages are gone, and yet they were saved")
		}
	}
}

func TestATouchedFileIsNoOther(t *testing.T) {
	tr, path := filled(t, 1)
	ok(t, os.Chtimes(path, time.Time{}, time.Unix(1e9, 0)))
	_, err := tr.add(1)
	ok(t, err)
}

func TestOnlyAChangeThatBypassesTheLogIsSuspect(t *testing.T) {
	var log bytes.Buffer
	tr, path := filled(t, 1)
	tr.s = NewWithLogger(path, slog.New(slog.NewTextHandler(&log, nil)))
	defer tr.s.Close()
	suspects := func() bool {
		log.Reset()
		_, err := tr.add(1)
		ok(t, err)
		return strings.Contains(log.String(), "another program")
	}
	suspects()
	ok(t, os.Chtimes(path, time.Time{}, time.Now().Add(time.Second)))
	if !suspects() {
		t.Error("a change went unnoticed")
	}

	before := sizeOf(path)
	_, err := newTraffic(t, path).add(8000) // enough for SQLite to move the log into the file
	ok(t, err)
	if sizeOf(path) == before || suspects() {
		t.Errorf("another handle took the file from %d to %d bytes, and the log says %q", before, sizeOf(path), &log)
	}
}
