package plan

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Work is the folder that holds the history of a test, and the files and logs of its scenario.
type Work string

// NewWork makes the named folder, or a temporary one.
func NewWork(path string) (Work, error) {
	if path == "" {
		path, err := os.MkdirTemp("", "bridgectl-test-")
		return Work(path), err
	}
	if entries, _ := os.ReadDir(path); len(entries) > 0 {
		return "", fmt.Errorf("%s is not empty, and what an earlier run left could change this one", path)
	}
	abs, err := filepath.Abs(path)
	return Work(abs), errors.Join(err, os.MkdirAll(path, 0o777))
}

func (w Work) path(name string) string { return filepath.Join(string(w), name) }

// HasLogs reports whether a process was started.
func (w Work) HasLogs() bool {
	entries, _ := os.ReadDir(string(w))
	return slices.ContainsFunc(entries, func(e os.DirEntry) bool { return strings.HasSuffix(e.Name(), ".log") })
}

// Empty leaves the folder as it was at first.
func (w Work) Empty() error {
	entries, err := os.ReadDir(string(w))
	for _, e := range entries {
		err = errors.Join(err, os.RemoveAll(w.path(e.Name())))
	}
	return err
}
