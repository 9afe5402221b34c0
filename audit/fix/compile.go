package fix

import (
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/packages"
)

// compile removes the imports that the changes leave unused, and returns the
// changes if the package still type-checks with them.
func compile(pkg *packages.Package, changes []Change) ([]Change, error) {
	files, problems, err := typeCheck(pkg, changes)
	if err != nil {
		return nil, err
	}
	for i := range changes {
		for _, p := range slices.Backward(problems) {
			if unused := importAt(files[i], p); unused != nil {
				lines := pkg.Fset.File(unused.Pos())
				changes[i].New = apply(changes[i].New, []edit{removal(changes[i].New, lines.Offset(unused.Pos()), lines.Offset(unused.End()))})
			}
		}
	}
	if problems != nil {
		if _, problems, err = typeCheck(pkg, changes); err != nil {
			return nil, err
		}
	}
	if problems != nil {
		return nil, fmt.Errorf("the fixed code would not compile: %w", problems[0])
	}
	return changes, nil
}

// importAt returns what to remove if the problem is an unused import of file.
func importAt(file *ast.File, problem types.Error) ast.Node {
	if !problem.Soft || !strings.HasSuffix(problem.Msg, "not used") {
		return nil
	}
	for _, d := range file.Decls {
		group, ok := d.(*ast.GenDecl)
		if !ok {
			continue
		}
		for _, spec := range group.Specs {
			if _, ok := spec.(*ast.ImportSpec); !ok || problem.Pos < spec.Pos() || problem.Pos >= spec.End() {
				continue
			}
			if len(group.Specs) == 1 {
				return group
			}
			return spec
		}
	}
	return nil
}

// typeCheck checks the package as changed, and returns the changes' syntax.
func typeCheck(pkg *packages.Package, changes []Change) (changed []*ast.File, problems []types.Error, err error) {
	files := slices.Clone(pkg.Syntax)
	for _, c := range changes {
		syntax, err := parser.ParseFile(pkg.Fset, c.Path, c.New, parser.SkipObjectResolution)
		if err != nil {
			return nil, nil, err
		}
		i := slices.IndexFunc(files, func(f *ast.File) bool { return pkg.Fset.File(f.FileStart).Name() == c.Path })
		files[i], changed = syntax, append(changed, syntax)
	}
	config := types.Config{
		Importer: loaded{pkg},
		Sizes:    pkg.TypesSizes,
		Error: func(err error) {
			if problem, ok := errors.AsType[types.Error](err); ok {
				problems = append(problems, problem)
			}
		},
	}
	if _, err := config.Check(pkg.PkgPath, pkg.Fset, files, nil); err != nil && problems == nil {
		return nil, nil, err
	}
	return changed, problems, nil
}

// loaded imports what a package has already imported.
type loaded struct{ pkg *packages.Package }

func (l loaded) Import(path string) (*types.Package, error) {
	if path == "unsafe" {
		return types.Unsafe, nil
	}
	if imported := l.pkg.Imports[path]; imported != nil && imported.Types != nil {
		return imported.Types, nil
	}
	return nil, fmt.Errorf("%s is not loaded", path)
}
