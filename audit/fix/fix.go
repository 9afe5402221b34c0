// Package fix rewrites findings of the timing audit where the rewrite is sure
// to compile and to change nothing but cancellation.
//
// Unlike the audit it loads types, with the go command, and so it only touches
// files that are part of the current build.
package fix

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/tools/go/packages"

	"github.com/bridgectl/bridgectl/analyzers/policy"
	"github.com/bridgectl/bridgectl/analyzers/timing"
	"github.com/bridgectl/bridgectl/audit"
)

// A Plan is the set of fixes for an audit's findings. Making one writes nothing.
type Plan struct {
	Changes []Change // sorted by path
	// Skipped says which packages may have had fixes, but did not load.
	Skipped []error
}

// A Change is the new text of one file.
type Change struct {
	Path     string // absolute
	Old, New []byte
	Fixes    int
}

// targets are the byte offsets of the findings to fix, by absolute file path.
type targets map[string][]int

// New plans the fixes for the findings that fail an audit.
func New(r *audit.Result) *Plan {
	plan, wanted := &Plan{}, targetsOf(r)
	byModule := map[string][]string{}
	for _, dir := range wanted.folders() {
		if mentionsClock(dir) {
			module := cmp.Or(policy.FindModule(dir), dir)
			byModule[module] = append(byModule[module], dir)
		}
	}
	for _, module := range slices.Sorted(maps.Keys(byModule)) {
		pkgs, err := packages.Load(&packages.Config{Mode: packages.LoadSyntax, Dir: module}, byModule[module]...)
		if err != nil {
			plan.Skipped = append(plan.Skipped, fmt.Errorf("%s: %w", module, err))
		}
		for _, pkg := range pkgs {
			changes, err := fixPackage(pkg, wanted)
			if err != nil {
				plan.Skipped = append(plan.Skipped, fmt.Errorf("%s: %w", pkg.ID, err))
			}
			plan.Changes = append(plan.Changes, changes...)
		}
	}
	slices.SortFunc(plan.Changes, func(a, b Change) int { return strings.Compare(a.Path, b.Path) })
	return plan
}

// targetsOf leaves out tests, where a fake clock would make a wait endless,
// and lines that have an entry, which an edit would make stale.
func targetsOf(r *audit.Result) targets {
	wanted := targets{}
	for i := range r.Findings {
		f := &r.Findings[i]
		fixable := f.Rule == timing.UncancellableWait ||
			f.Rule == timing.RawWait && (f.Call == "time.Sleep" || f.Call == "time.After")
		if fixable && f.Entry == nil {
			path := filepath.Join(r.Root, filepath.FromSlash(f.File))
			wanted[path] = append(wanted[path], f.Offset)
		}
	}
	return wanted
}

func (t targets) folders() (dirs []string) {
	for path := range t {
		dirs = append(dirs, filepath.Dir(path))
	}
	slices.Sort(dirs)
	return slices.Compact(dirs)
}

// mentionsClock spares loading a package in which no Clock can be declared.
func mentionsClock(dir string) bool {
	entries, _ := os.ReadDir(dir) // the audit has reported what cannot be read
	return slices.ContainsFunc(entries, func(e os.DirEntry) bool {
		if !strings.HasSuffix(e.Name(), ".go") || strings.HasSuffix(e.Name(), "_test.go") {
			return false
		}
		src, _ := os.ReadFile(filepath.Join(dir, e.Name()))
		return bytes.Contains(src, []byte("Clock")) || bytes.Contains(src, []byte("type clock "))
	})
}

func fixPackage(pkg *packages.Package, wanted targets) (changes []Change, err error) {
	if len(pkg.Errors) > 0 {
		return nil, pkg.Errors[0]
	}
	for _, syntax := range pkg.Syntax {
		lines := pkg.Fset.File(syntax.FileStart)
		if wanted[lines.Name()] == nil {
			continue
		}
		src, err := os.ReadFile(lines.Name())
		if err != nil {
			return nil, err
		}
		if len(src) != lines.Size() {
			return nil, fmt.Errorf("%s changed while it was being read", lines.Name())
		}
		f := &file{pkg: pkg, syntax: syntax, lines: lines, src: src}
		if fixes := f.fix(wanted[lines.Name()]); fixes > 0 {
			changes = append(changes, Change{Path: lines.Name(), Old: src, New: apply(src, f.edits), Fixes: fixes})
		}
	}
	if changes == nil {
		return nil, nil
	}
	return compile(pkg, changes)
}
