package vet

import (
	"archive/zip"
	"bytes"
	"go/ast"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"os"

	"github.com/aymanbagabas/go-udiff"

	"github.com/bridgectl/bridgectl/analyzers/rewrite"
	"github.com/bridgectl/bridgectl/analyzers/timing"
)

// fix answers go vet -fix: with an archive of the fixed files, or for -diff with a patch.
func fix(cfg config, asDiff bool, stdout io.Writer) error {
	verdicts, err := verdictsOn(cfg)
	if err != nil {
		return err
	}
	pkg, err := typeCheck(cfg)
	if err != nil {
		return err
	}
	changes, err := timing.FixFiles(pkg, verdicts)
	if err != nil || changes == nil {
		return err
	}
	var out bytes.Buffer
	if asDiff {
		for _, c := range changes {
			out.WriteString(udiff.Unified(c.Path+" (old)", c.Path+" (new)", string(c.Old), string(c.New)))
		}
		return cfg.print(out.Bytes(), stdout)
	}
	archive := zip.NewWriter(&out)
	for _, c := range changes {
		w, err := archive.Create(c.Path)
		if err != nil {
			return err
		}
		if _, err := w.Write(c.New); err != nil {
			return err
		}
	}
	if err := archive.Close(); err != nil {
		return err
	}
	return os.WriteFile(cfg.FixArchive, out.Bytes(), 0o600)
}

type importerFunc func(path string) (*types.Package, error)

func (f importerFunc) Import(path string) (*types.Package, error) { return f(path) }

func typeCheck(cfg config) (rewrite.Package, error) {
	pkg := rewrite.Package{Dir: cfg.Dir, Fset: token.NewFileSet(), ReadFile: os.ReadFile, Info: &types.Info{
		Types: map[ast.Expr]types.TypeAndValue{}, Defs: map[*ast.Ident]types.Object{}, Uses: map[*ast.Ident]types.Object{},
		Implicits: map[ast.Node]types.Object{}, Selections: map[*ast.SelectorExpr]*types.Selection{}, Scopes: map[ast.Node]*types.Scope{},
	}}
	for _, name := range cfg.GoFiles {
		file, err := parser.ParseFile(pkg.Fset, name, nil, parser.ParseComments|parser.SkipObjectResolution)
		if err != nil {
			return pkg, err
		}
		pkg.Files = append(pkg.Files, file)
	}
	compiled := importer.ForCompiler(pkg.Fset, cfg.Compiler, func(path string) (io.ReadCloser, error) { return os.Open(cfg.PackageFile[path]) })
	checker := types.Config{
		GoVersion: cfg.GoVersion,
		Importer:  importerFunc(func(path string) (*types.Package, error) { return compiled.Import(cfg.ImportMap[path]) }),
	}
	var err error
	pkg.Types, err = checker.Check(cfg.ImportPath, pkg.Fset, pkg.Files, pkg.Info)
	return pkg, err
}
