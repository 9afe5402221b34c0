package testcmd

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bridgectl/bridgectl/bridgetest"
	"github.com/bridgectl/bridgectl/bridgetest/history"
)

// A workFolder holds the history of a test, and the files and logs of its scenario.
type workFolder string

// newWorkFolder makes the named folder, or a temporary one.
func newWorkFolder(path string) (workFolder, error) {
	if path == "" {
		path, err := os.MkdirTemp("", "bridgectl-test-")
		return workFolder(path), err
	}
	if entries, _ := os.ReadDir(path); len(entries) > 0 {
		return "", fmt.Errorf("%s is not empty, and what an earlier run left could change this one", path)
	}
	abs, err := filepath.Abs(path)
	return workFolder(abs), errors.Join(err, os.MkdirAll(path, 0o777))
}

func (w workFolder) path(name string) string { return filepath.Join(string(w), name) }

func (w workFolder) hasLogs() bool {
	entries, _ := os.ReadDir(string(w))
	return slices.ContainsFunc(entries, func(e os.DirEntry) bool { return strings.HasSuffix(e.Name(), ".log") })
}

// empty leaves the folder as it was at first.
func (w workFolder) empty() error {
	entries, err := os.ReadDir(string(w))
	for _, e := range entries {
		err = errors.Join(err, os.RemoveAll(w.path(e.Name())))
	}
	return err
}

// run runs a test with its history here.
func (w workFolder) run(ctx context.Context, test bridgetest.Test) error {
	ctx, release := holdSignals(ctx)
	defer release()
	return test.Run(ctx, history.Folder(w))
}
