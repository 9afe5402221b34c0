//go:build linux || darwin

package sqlite

import (
	"os"
	"syscall"
	"testing"
)

// The limit is the whole process's, so no test of this package may be parallel.
func TestAFullDiskLosesNothing(t *testing.T) {
	path := newPath(t)
	tr := newTraffic(t, path)
	var free syscall.Rlimit
	ok(t, syscall.Getrlimit(syscall.RLIMIT_FSIZE, &free))
	ok(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: 1<<20 + 100, Max: free.Max}))
	stored, failures := 0, 0
	for range 40 {
		taken, err := tr.add(50)
		stored += taken
		if err != nil {
			failures++
		}
	}
	ok(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &free))
	if stored == 0 || failures == 0 {
		t.Fatalf("stored %d messages, with %d failures", stored, failures)
	}

	taken, err := tr.add(50)
	ok(t, err)
	ok(t, tr.s.Close()) // so that the file is checked anew
	if got := tr.drain(); got != stored+taken {
		t.Errorf("got %d messages, want %d", got, stored+taken)
	}
}

func TestIsPrivate(t *testing.T) {
	path := newPath(t)
	newTraffic(t, path)
	for _, name := range []string{path, path + "-wal"} {
		info, err := os.Stat(name)
		ok(t, err)
		if info.Mode().Perm() != 0o600 {
			t.Errorf("%s has the mode %v", name, info.Mode())
		}
	}
}
