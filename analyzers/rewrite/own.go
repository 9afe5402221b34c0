package rewrite

import (
	"go/parser"
	"go/token"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"

	"github.com/bridgectl/bridgectl/analyzers/policy"
)

// An OwnClock is the package that "clock init" wrote into a module, or the one that
// it copies, if the module requires that. Its zero value is none.
type OwnClock struct{ Path, Name string }

const ourModule = "github.com/bridgectl/bridgectl"

// FindClock returns the own Clock that the package in a folder may import.
func FindClock(p *policy.Policy, dir string) OwnClock {
	module := policy.FindModule(dir)
	data, _ := os.ReadFile(filepath.Join(module, "go.mod")) // without one, nothing can be imported
	mod, err := modfile.ParseLax("go.mod", data, nil)
	if module == "" || err != nil || mod.Module == nil {
		return OwnClock{}
	}
	for _, g := range p.Globs() {
		folder := filepath.Join(g.Root, filepath.FromSlash(g.Text))
		if g.Key != "clock" || policy.FindModule(folder) != module || !mayImport(dir, folder, module) {
			continue
		}
		syntax, err := parser.ParseFile(token.NewFileSet(), filepath.Join(folder, "orreal.go"), nil, parser.SkipObjectResolution)
		if err == nil && mentions(syntax, zeroClock) {
			return OwnClock{path.Join(mod.Module.Mod.Path, filepath.ToSlash(strings.TrimPrefix(folder, module))), syntax.Name.Name}
		}
	}
	if mod.Module.Mod.Path == ourModule || slices.ContainsFunc(mod.Require, func(r *modfile.Require) bool { return r.Mod.Path == ourModule }) {
		return OwnClock{ourModule + "/clock", "clock"}
	}
	return OwnClock{}
}

// mayImport applies the go command's rule for folders named internal.
func mayImport(importer, imported, module string) bool {
	for dir := range policy.Upward(imported) {
		if dir == module {
			break
		}
		if filepath.Base(dir) == "internal" {
			return slices.Contains(slices.Collect(policy.Upward(importer)), filepath.Dir(dir))
		}
	}
	return true
}
