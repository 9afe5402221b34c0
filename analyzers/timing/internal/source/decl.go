package source

import (
	"go/ast"
	"go/token"
	"slices"
	"sort"
)

// A decl is the declaration of one name.
type decl struct {
	kind  token.Token // VAR, CONST, TYPE or FUNC
	name  *ast.Ident
	file  *File
	typ   ast.Expr // as written, or nil
	value origin

	scope ast.Node // nil at package level and for a member
	from  token.Pos

	busy bool // being evaluated; guards against cycles in code that does not build
}

// An origin is where a variable gets a value from.
type origin struct {
	expr   ast.Expr // nil if there is none
	result int      // which of expr's results
	ranged bool     // a range clause over expr
}

// index is what a file has worked out about itself so far.
type index struct {
	globals  map[string]*decl // a method is under "Type.name"
	locals   map[ast.Decl]map[string][]*decl
	members  map[*ast.Ident]*decl
	resolved map[string][]*decl // names that siblings declare
	writes   map[string][]write
}

// declsOf returns the declarations that id may refer to: more than one where
// files for different builds each declare it.
func (f *File) declsOf(id *ast.Ident) []*decl {
	if d := f.local(id); d != nil {
		return []*decl{d}
	}
	return f.global(id.Name, id.Name)
}

// global finds a package-level declaration by its key in index.globals.
func (f *File) global(key, name string) []*decl {
	if d := f.ownGlobals()[key]; d != nil {
		return []*decl{d}
	}
	decls, ok := f.resolved[key]
	if !ok {
		for g := range f.Siblings(mayDeclare(name)) {
			if d := g.ownGlobals()[key]; d != nil {
				decls = append(decls, d)
			}
		}
		f.resolved[key] = decls
	}
	return decls
}

func (f *File) ownGlobals() map[string]*decl {
	if f.globals != nil {
		return f.globals
	}
	f.globals, f.resolved = map[string]*decl{}, map[string][]*decl{}
	for _, top := range f.Syntax.Decls {
		switch top := top.(type) {
		case *ast.GenDecl:
			for _, d := range f.genDecls(top) {
				f.globals[d.name.Name] = d
			}
		case *ast.FuncDecl:
			key := top.Name.Name
			if top.Recv != nil && len(top.Recv.List) > 0 {
				key = typeName(top.Recv.List[0].Type) + "." + key
			}
			f.globals[key] = &decl{kind: token.FUNC, name: top.Name, file: f, typ: top.Type}
		}
	}
	return f.globals
}

func (f *File) genDecls(g *ast.GenDecl) (decls []*decl) {
	var values []ast.Expr
	for _, spec := range g.Specs {
		switch spec := spec.(type) {
		case *ast.TypeSpec:
			decls = append(decls, &decl{kind: token.TYPE, name: spec.Name, file: f, typ: spec.Type, from: spec.Pos()})
		case *ast.ValueSpec:
			if g.Tok == token.VAR || spec.Values != nil {
				values = spec.Values // a bare constant repeats the one above
			}
			for i, name := range spec.Names {
				decls = append(decls, &decl{kind: g.Tok, name: name, file: f, typ: spec.Type, value: originAt(values, i), from: spec.End()})
			}
		}
	}
	return decls
}

// originAt returns what the i'th name on the left of "= values" gets.
func originAt(values []ast.Expr, i int) origin {
	switch {
	case len(values) == 1:
		return origin{expr: values[0], result: i}
	case i < len(values):
		return origin{expr: values[i]}
	}
	return origin{}
}

// local returns the declaration inside a function or type that id refers to.
func (f *File) local(id *ast.Ident) *decl {
	tops := f.Syntax.Decls
	i := sort.Search(len(tops), func(i int) bool { return tops[i].Pos() > id.Pos() }) - 1
	if i < 0 {
		return nil
	}
	if f.locals == nil {
		f.locals = map[ast.Decl]map[string][]*decl{}
	}
	if f.locals[tops[i]] == nil {
		f.locals[tops[i]] = f.scopesOf(tops[i])
	}
	decls := f.locals[tops[i]][id.Name]
	n := sort.Search(len(decls), func(i int) bool { return decls[i].name.Pos() > id.Pos() })
	for _, d := range slices.Backward(decls[:n]) {
		if d.name == id || d.from <= id.Pos() && id.Pos() < d.scope.End() {
			return d
		}
	}
	return nil
}
