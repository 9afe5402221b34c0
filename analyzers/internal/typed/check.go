package typed

import (
	"errors"
	"go/ast"
	"go/token"
	"go/types"
	"maps"
	"slices"
	"strconv"
)

// checked is the state of a part's type check.
type checked struct {
	started bool
	types   *types.Package
}

// check runs go/types on a part, and first on those that it imports. Errors
// are expected, since most of the program is missing: what they touch has no type.
func (s *slice) check(p *part, info *types.Info) *types.Package {
	if p.checked.started {
		return p.checked.types // nil in a cycle of imports
	}
	p.checked.started = true
	imports := importer{s, map[string]*part{}}
	config := types.Config{
		Importer:                 imports,
		Error:                    func(error) {},
		IgnoreFuncBodies:         info == nil,
		DisableUnusedImportCheck: true,
	}
	p.checked.types, _ = config.Check(p.path, s.tree.fset, s.files(p, imports), info)
	return p.checked.types
}

// files puts a part's declarations back into files, with the imports that they use.
func (s *slice) files(p *part, imports importer) (files []*ast.File) {
	byFile := map[*File]*ast.File{}
	for _, d := range p.decls {
		file := byFile[d.File]
		if file == nil {
			file = &ast.File{Name: ast.NewIdent(p.name), Decls: []ast.Decl{imports.declare(p, d.File)}}
			byFile[d.File] = file
			files = append(files, file)
		}
		switch {
		case d == s.root.Decl:
			file.Decls = append(file.Decls, s.root.syntax.Decls[0])
		case d.Keyword == token.TYPE:
			file.Decls = append(file.Decls, s.pruned(d))
		default:
			file.Decls = append(file.Decls, d.Signature())
		}
	}
	return files
}

// An importer gives go/types the parts that one part imports.
type importer struct {
	slice  *slice
	byPath map[string]*part
}

// declare returns the imports of f that the slice uses.
func (i importer) declare(p *part, f *File) ast.Decl {
	decl := &ast.GenDecl{Tok: token.IMPORT}
	add := func(name string, target *part) {
		i.byPath[target.path] = target
		path := &ast.BasicLit{Kind: token.STRING, Value: strconv.Quote(target.path)}
		decl.Specs = append(decl.Specs, &ast.ImportSpec{Name: ast.NewIdent(name), Path: path})
	}
	for _, name := range slices.Sorted(maps.Keys(p.imports[f])) {
		if target := p.imports[f][name]; target != nil {
			add(name, target)
		}
	}
	for _, target := range p.dots[f] {
		add(".", target)
	}
	return decl
}

var errCycle = errors.New("import cycle")

func (i importer) Import(path string) (*types.Package, error) {
	if checked := i.slice.check(i.byPath[path], nil); checked != nil {
		return checked, nil
	}
	return nil, errCycle
}

// declAt returns the declaration that a position of the slice lies in, and its
// offset in the real file.
func (s *slice) declAt(pos token.Pos) (*Decl, int) {
	for d := range s.included {
		parsed := s.root.syntax
		if d != s.root.Decl {
			parsed = d.signature()
		}
		if parsed != nil && parsed.FileStart <= pos && pos <= parsed.FileEnd {
			return d, d.offset(parsed, pos)
		}
	}
	return nil, 0
}
