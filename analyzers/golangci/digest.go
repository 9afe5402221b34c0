package golangci

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bridgectl/bridgectl/analyzers/policy"
)

// digest stands for the policy of every package that golangci-lint may lint
// when it is given args. It changes when a root comes, goes or moves, and when
// one of a root's files changes, or the configuration that it inherits.
func digest(args []string) string {
	roots := map[string]bool{}
	for _, dir := range folders(args) {
		addRoots(roots, dir)
	}
	h := sha256.New()
	for _, root := range slices.Sorted(maps.Keys(roots)) {
		for _, name := range []string{
			filepath.Join(policy.ConfigRoot(root), policy.ConfigFile),
			filepath.Join(root, policy.ProductionList),
			filepath.Join(root, policy.TestList),
		} {
			_, statErr := os.Lstat(name)
			data, readErr := os.ReadFile(name) // reporting an error is the audit's job
			fmt.Fprintf(h, "%q %t %t %x\n", name, statErr == nil, readErr == nil, sha256.Sum256(data))
		}
	}
	return hex.EncodeToString(h.Sum(nil))
}

// folders returns the working folder and those that args name. golangci-lint
// takes no import paths, so each package that it lints is in or below one.
func folders(args []string) (dirs []string) {
	for _, arg := range append([]string{"."}, args...) {
		if prefix, _, wild := strings.Cut(arg, "..."); wild || strings.HasSuffix(arg, ".go") {
			arg, _ = filepath.Split(prefix)
		}
		dir, err := policy.Resolve(arg)
		if err != nil || slices.Contains(dirs, dir) {
			continue // such as the subcommand, or a flag
		}
		if info, err := os.Stat(dir); err == nil && info.IsDir() {
			dirs = append(dirs, dir)
		}
	}
	return dirs
}

// addRoots adds the roots of the packages that the pattern dir/... matches.
func addRoots(roots map[string]bool, dir string) {
	// The go command finds no package in a folder that cannot be read.
	_ = filepath.WalkDir(dir, func(name string, d fs.DirEntry, _ error) error {
		switch base := filepath.Base(name); {
		case name == dir:
			roots[policy.FindRoot(dir)] = true
			return nil
		case base == path.Dir(policy.ConfigFile), base == ".git", base == "go.mod":
			roots[policy.FindRoot(filepath.Dir(name))] = true
		}
		if d.IsDir() && (policy.Hidden(d.Name()) || d.Name() == "testdata") {
			return fs.SkipDir
		}
		return nil
	})
}
