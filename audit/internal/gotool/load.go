package gotool

import (
	"context"
	"go/ast"
	"go/parser"
	"go/token"
	"path/filepath"
	"slices"

	"golang.org/x/tools/go/packages"
)

// Load returns the packages in some folders of a module, and with tests also as those
// have them. It compiles nothing: of all else that they need, it reads only the declarations.
func Load(ctx context.Context, module string, dirs []string, tests bool, buildFlags ...string) ([]*packages.Package, error) {
	return packages.Load(&packages.Config{
		Context: ctx, Mode: packages.LoadAllSyntax | packages.NeedForTest, Dir: module, Tests: tests, BuildFlags: buildFlags,
		ParseFile: func(fset *token.FileSet, path string, src []byte) (*ast.File, error) {
			if slices.Contains(dirs, filepath.Dir(path)) {
				return parser.ParseFile(fset, path, src, parser.ParseComments|parser.SkipObjectResolution)
			}
			return parseDeclarations(fset, path, src)
		},
	}, dirs...)
}

func parseDeclarations(fset *token.FileSet, path string, src []byte) (*ast.File, error) {
	file, err := parser.ParseFile(fset, path, src, parser.SkipObjectResolution)
	if file != nil {
		for _, d := range file.Decls {
			if fn, ok := d.(*ast.FuncDecl); ok {
				fn.Body = nil
			}
		}
	}
	return file, err
}
