package main

import (
	"errors"
	"go/ast"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"
)

// A loader type-checks a tree's packages. It knows package time and the
// tree's own module, and leaves the types of any other import unknown.
type loader struct {
	tree    string
	module  string
	fset    *token.FileSet
	std     types.Importer
	folders map[string]*folder
}

// A folder holds its production files, whatever their build tags.
type folder struct {
	files []sourceFile
	pkg   *types.Package // nil until it has been checked
	info  *types.Info
}

type sourceFile struct {
	name   string // from the top of the tree
	source []byte
	lines  *token.File
	syntax *ast.File
}

var moduleLine = regexp.MustCompile(`(?m)^module\s+(\S+)`)

func newLoader(tree string) *loader {
	l := &loader{tree: tree, fset: token.NewFileSet(), std: importer.Default(), folders: map[string]*folder{}}
	goMod, _ := os.ReadFile(filepath.Join(tree, "go.mod")) // a tree may have none
	if match := moduleLine.FindSubmatch(goMod); match != nil {
		l.module = string(match[1])
	}
	return l
}

func (l *loader) Import(importPath string) (*types.Package, error) {
	if importPath == "time" {
		return l.std.Import(importPath)
	}
	dir, ok := strings.CutPrefix(importPath+"/", l.module+"/")
	if !ok {
		return nil, errors.New("outside the module")
	}
	f, err := l.load(path.Clean(dir))
	if err != nil {
		return nil, err
	}
	if f.pkg == nil {
		return nil, errors.New("import cycle")
	}
	return f.pkg, nil
}

func (l *loader) load(dir string) (*folder, error) {
	if f := l.folders[dir]; f != nil {
		return f, nil
	}
	files, err := l.parseFolder(dir)
	if err != nil {
		return nil, err
	}
	f := &folder{files: files, info: &types.Info{Types: map[ast.Expr]types.TypeAndValue{}}}
	l.folders[dir] = f
	// The first file names the package, so a generator beside it must not be first.
	var library, programs []*ast.File
	for _, file := range files {
		if file.syntax.Name.Name == "main" {
			programs = append(programs, file.syntax)
		} else {
			library = append(library, file.syntax)
		}
	}
	config := types.Config{Importer: l, Error: func(error) {}}
	f.pkg, _ = config.Check(path.Join(l.module, dir), l.fset, append(library, programs...), f.info) // unknown imports are errors
	return f, nil
}

// parseFolder leaves links out, since writing to one could change a file outside the tree.
func (l *loader) parseFolder(dir string) ([]sourceFile, error) {
	entries, err := os.ReadDir(filepath.Join(l.tree, dir))
	if err != nil {
		return nil, err
	}
	var files []sourceFile
	for _, entry := range entries {
		name := filepath.Join(dir, entry.Name())
		production := strings.HasSuffix(name, ".go") && !strings.HasSuffix(name, "_test.go")
		if !production || !entry.Type().IsRegular() || isHidden(entry.Name()) {
			continue
		}
		source, err := os.ReadFile(filepath.Join(l.tree, name))
		if err != nil {
			return nil, err
		}
		syntax, err := parser.ParseFile(l.fset, name, source, parser.ParseComments|parser.SkipObjectResolution)
		if err != nil {
			return nil, err
		}
		files = append(files, sourceFile{name, source, l.fset.File(syntax.Pos()), syntax})
	}
	return files, nil
}

func isHidden(name string) bool {
	return strings.HasPrefix(name, ".") || strings.HasPrefix(name, "_")
}
