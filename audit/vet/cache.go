package vet

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/bridgectl/bridgectl/analyzers/policy"
	"github.com/bridgectl/bridgectl/audit/internal/gotool"
)

// keyFormat must change whenever what is kept under a key does.
const keyFormat = "timingaudit 1"

// seesCommandLine says that the key holds the go command's arguments.
const seesCommandLine = runtime.GOOS == "linux"

// cacheKey returns the answer to -V=full. Where it cannot be sure of a key, it
// returns one that no run has had, so that every package is checked.
func cacheKey(ctx context.Context) string {
	facts, err := keyFacts(ctx)
	if err != nil {
		return rand.Text()
	}
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%s %q", keyFormat, facts)))
}

func keyFacts(ctx context.Context) (facts []string, err error) {
	if seesCommandLine {
		facts, err = commandLine()
		if err != nil {
			return nil, err
		}
	}
	modules, err := gotool.List[struct{ Dir string }](ctx, "", "-m", "-json=Dir")
	if err != nil {
		return nil, err
	}
	var dirs []string
	for _, m := range modules {
		if m.Dir == "" || below(os.Getenv("GOROOT"), m.Dir) {
			return nil, errors.New("the packages that may be edited are in no module, or in GOROOT")
		}
		dirs = append(dirs, m.Dir)
	}
	found, err := survey(dirs)
	return append(facts, found...), err
}

// commandLine returns the folder and the arguments of the go vet that started
// this program. They settle which packages of others are only dependencies.
func commandLine() ([]string, error) {
	data, err := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", os.Getppid()))
	if err != nil {
		return nil, err
	}
	args := strings.Split(string(data), "\x00")
	if filepath.Base(args[0]) != "go" || !slices.Contains(args, "vet") {
		return nil, errors.New("the caller is not go vet")
	}
	if slices.Contains(args, "all") || slices.Contains(args, "tool") {
		return nil, errors.New("an edit may add a dependency to what the pattern matches")
	}
	dir, err := os.Getwd()
	return append(args, dir), err
}

// surveyed reports whether [survey] judges the package's folder.
func (cfg config) surveyed() bool {
	if cfg.ModulePath == "" || cfg.ModuleVersion != "" || strings.HasPrefix(cfg.ImportPath, "command-line-arguments") {
		return false
	}
	module := policy.FindModule(cfg.Dir)
	rel, err := filepath.Rel(module, cfg.Dir)
	if err != nil || rel != "." && policy.Ignored(filepath.ToSlash(rel)) {
		return false
	}
	top, err := policy.Resolve(module)
	if err != nil {
		return false
	}
	dir, err := policy.Resolve(cfg.Dir)
	return err == nil && dir == filepath.Join(top, rel) // the survey follows no link
}

// staysDependency reports whether no run with this key can ask for a verdict on a
// package that is now a dependency. For code that the user edits, one can: go vet
// takes a package without its tests for a dependency, until the tests are removed.
func (cfg config) staysDependency() bool {
	if !seesCommandLine {
		return false
	}
	if cfg.ModuleVersion == "" {
		return cfg.ModulePath == "" && below(filepath.Join(os.Getenv("GOROOT"), "src"), cfg.Dir)
	}
	return below(os.Getenv("GOMODCACHE"), cfg.Dir) || strings.HasSuffix(cfg.Dir, "/vendor/"+cfg.ImportPath)
}

// below reports whether dir is top, or is inside it.
func below(top, dir string) bool {
	rel, err := filepath.Rel(top, dir)
	return err == nil && filepath.IsLocal(rel)
}

// keep lets the go command cache this call, which it does if there is a facts file.
func (cfg config) keep() error {
	if cfg.VetxOutput == "" {
		return nil
	}
	return os.WriteFile(cfg.VetxOutput, nil, 0o600)
}

// passDependency answers for a package on which no verdict is wanted now. The
// cache does not tell this call from one that wants a verdict.
func passDependency(cfg config) error {
	if cfg.staysDependency() {
		return cfg.keep()
	}
	if !cfg.surveyed() {
		return nil
	}
	if diagnostics, unsure := check(cfg); unsure == nil && len(diagnostics) == 0 {
		return cfg.keep()
	}
	return nil
}
