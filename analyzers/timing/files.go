package timing

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bridgectl/bridgectl/analyzers/policy"
)

// GoFiles returns the names of the Go files among the entries of the folder
// dir. As for the go command, a link to a file is one.
func GoFiles(dir string, entries []fs.DirEntry) (names []string) {
	for _, e := range entries {
		if !strings.HasSuffix(e.Name(), ".go") || policy.Hidden(e.Name()) {
			continue
		}
		if !e.Type().IsRegular() {
			// A broken link stays in, to be reported when it cannot be read.
			if info, err := os.Stat(filepath.Join(dir, e.Name())); err == nil && !info.Mode().IsRegular() {
				continue
			}
		}
		names = append(names, e.Name())
	}
	return names
}

// CheckPackage checks the files of one package, in the folder dir, under the
// policy that governs that folder. It is for drivers that are handed packages.
// files maps each name to its text, or to nil for the text on disk.
func CheckPackage(dir string, files map[string][]byte) ([]File, error) {
	dir, err := policy.Resolve(dir)
	if err != nil {
		return nil, err
	}
	p, err := LoadPolicy(policy.FindRoot(dir))
	if err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	names := GoFiles(dir, entries)
	for name, text := range files {
		if text != nil {
			names = append(names, name) // an editor may not have saved it yet
		}
	}
	slices.Sort(names)
	wanted := func(name string, _ policy.Kind) bool {
		_, ok := files[name]
		return ok
	}
	return new(Checker).Check(Folder{Policy: p, Path: dir, Names: slices.Compact(names), Wanted: wanted, Text: files}), nil
}
