package catalog

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"slices"
	"strings"
	"testing"
)

// standIns type-checks the built-in libraries, and tolerates no error.
type standIns map[string]*types.Package

func (s standIns) Import(path string) (*types.Package, error) {
	if pkg, begun := s[path]; begun {
		if pkg == nil {
			return nil, fmt.Errorf("%s has an error or imports itself", path)
		}
		return pkg, nil
	}
	s[path] = nil
	library := Builtin()[path]
	if library == nil {
		return nil, fmt.Errorf("%s is not in the catalogue", path)
	}
	fset := token.NewFileSet()
	file, err := parser.ParseFile(fset, path, library.Source(), 0)
	if err != nil {
		return nil, err
	}
	// A generic function needs a body, even one that is not checked.
	for _, decl := range file.Decls {
		if fn, ok := decl.(*ast.FuncDecl); ok {
			fn.Body = &ast.BlockStmt{}
		}
	}
	config := types.Config{Importer: s, IgnoreFuncBodies: true}
	pkg, err := config.Check(path, fset, []*ast.File{file}, nil)
	if err != nil {
		return nil, err
	}
	s[path] = pkg
	return pkg, nil
}

func TestBuiltinLibrariesAreValid(t *testing.T) {
	if Builtin()["time"] == nil {
		t.Fatal("package time is not in the catalogue")
	}
	for path, library := range Builtin() {
		t.Run(path, func(t *testing.T) {
			if err := library.Check(); err != nil {
				t.Fatal(err)
			}
			pkg, err := standIns{}.Import(path)
			if err != nil {
				t.Fatal(err)
			}
			for _, listed := range slices.Concat(library.Waits, library.Endless, library.Real) {
				name, _, _ := strings.Cut(listed, ".")
				if pkg.Scope().Lookup(name) == nil {
					t.Errorf("%s is listed and not declared", listed)
				}
			}
		})
	}
}

// Every audit pays this once, as it starts.
func BenchmarkBuiltin(b *testing.B) {
	for b.Loop() {
		readBuiltin()
	}
}
