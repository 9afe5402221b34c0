package audit

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/bridgectl/bridgectl/analyzers/policy"
)

// A pathSet holds absolute paths of files and folders.
type pathSet map[string]bool

// covers reports whether path is in the set, or below a folder that is.
func (s pathSet) covers(path string) bool {
	for ; !s[path]; path = filepath.Dir(path) {
		if path == filepath.Dir(path) {
			return false
		}
	}
	return true
}

// resolve returns the one root of the paths, and the paths made absolute.
func resolve(paths []string) (root string, targets pathSet, err error) {
	if len(paths) == 0 {
		paths = []string{"."}
	}
	targets = pathSet{}
	for _, path := range paths {
		dir, name, err := split(path)
		if err != nil {
			return "", nil, err
		}
		own := policy.FindRoot(dir)
		if root = cmp.Or(root, own); own != root {
			return "", nil, fmt.Errorf("%s and %s have different roots, %s and %s: audit them in separate runs", paths[0], path, root, own)
		}
		targets[filepath.Join(dir, name)] = true
	}
	return root, targets, nil
}

// split returns the real folder that path is or is in, and a file's name.
func split(path string) (dir, name string, err error) {
	if parent, last := filepath.Split(path); last == "..." {
		path = cmp.Or(parent, ".")
	}
	info, err := os.Stat(path)
	if err != nil {
		return "", "", err
	}
	dir = path
	if !info.IsDir() {
		if !strings.HasSuffix(path, ".go") {
			return "", "", fmt.Errorf("%s is neither a folder nor a Go file", path)
		}
		dir, name = filepath.Split(path)
	}
	dir, err = policy.Resolve(dir)
	return dir, name, err
}
