package policy

import (
	"errors"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"syscall"
)

// The files that a root may hold, relative to it.
const (
	ConfigFile     = "audit/timing.yaml"
	ProductionList = "audit/timing-allowlist.txt"
	TestList       = "audit/test-timing-allowlist.txt"
)

// FindRoot returns the folder that governs the code in dir: the nearest one at
// or above it that [IsRoot], else the module's. Code outside any of these has
// the working folder as its root if that is above it, and else dir itself.
// The path dir is absolute and free of symbolic links, and so is the result.
func FindRoot(dir string) string {
	for d := range Upward(dir) {
		if IsRoot(d) {
			return d
		}
	}
	if module := FindModule(dir); module != "" {
		return module
	}
	if wd, err := Resolve("."); err == nil && slices.Contains(slices.Collect(Upward(dir)), wd) {
		return wd
	}
	return dir
}

// ConfigRoot returns the root whose [ConfigFile] applies to root: the nearest
// at or above it, within its repository, that has one. Else it returns root.
func ConfigRoot(root string) string {
	for d := range Upward(root) {
		if exists(filepath.Join(d, ConfigFile)) {
			return d
		}
		if exists(filepath.Join(d, ".git")) {
			break
		}
	}
	return root
}

// FindModule returns the nearest folder at or above dir that has a go.mod, or "".
func FindModule(dir string) string {
	for d := range Upward(dir) {
		if exists(filepath.Join(d, "go.mod")) {
			return d
		}
	}
	return ""
}

// IsRoot reports whether dir has an allowlist or a configuration of its own,
// or is the top of a repository.
func IsRoot(dir string) bool {
	return slices.ContainsFunc([]string{ProductionList, TestList, ConfigFile, ".git"}, func(name string) bool {
		return exists(filepath.Join(dir, name))
	})
}

// Resolve makes the path of a folder absolute and follows its symbolic links.
func Resolve(dir string) (string, error) {
	abs, err := filepath.Abs(dir)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(abs)
}

// Upward yields dir and then each folder above it.
func Upward(dir string) iter.Seq[string] {
	return func(yield func(string) bool) {
		d := dir
		for yield(d) && d != filepath.Dir(d) {
			d = filepath.Dir(d)
		}
	}
}

// exists also holds for a file that cannot be examined, so that reading it
// reports the cause.
func exists(path string) bool {
	_, err := os.Lstat(path)
	return !absent(err)
}

// absent reports whether err says that there is no such file. A program named
// audit leaves no room for a folder of that name.
func absent(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}
