package source

import (
	"go/ast"
	"go/token"
	"go/types"
	"path"
	"slices"
	"strconv"
)

// An Expr is an expression or a type, with the file that gives its names meaning.
type Expr struct {
	Node ast.Expr
	File *File
}

// Expr returns n as an expression of f.
func (f *File) Expr(n ast.Expr) Expr { return Expr{ast.Unparen(n), f} }

// Sub returns n as an expression of e's file.
func (e Expr) Sub(n ast.Expr) Expr { return e.File.Expr(n) }

// Name is the identifier that e is or selects, or "".
func (e Expr) Name() string {
	switch n := e.Node.(type) {
	case *ast.Ident:
		return n.Name
	case *ast.SelectorExpr:
		return n.Sel.Name
	}
	return ""
}

// Imports reports whether e is one of the names that a package exports,
// whether the file imports it plainly, under an alias or with a dot.
func (e Expr) Imports(pkg string, names ...string) bool {
	if !slices.Contains(names, e.Name()) {
		return false
	}
	id, qualifier := e.Node, "."
	if sel, ok := id.(*ast.SelectorExpr); ok {
		id, qualifier = sel.X, e.Sub(sel.X).Name()
	}
	name, ok := id.(*ast.Ident)
	return ok && e.File.importsAs(pkg, qualifier) && e.File.local(name) == nil
}

func (f *File) importsAs(pkg, name string) bool {
	return slices.ContainsFunc(f.Syntax.Imports, func(spec *ast.ImportSpec) bool {
		imported, local := importOf(spec)
		return imported == pkg && local == name
	})
}

func importOf(spec *ast.ImportSpec) (pkg, name string) {
	pkg, _ = strconv.Unquote(spec.Path.Value) // the parser has checked it
	if spec.Name != nil {
		return pkg, spec.Name.Name
	}
	return pkg, path.Base(pkg)
}

// Method splits a call x.name(args).
func (e Expr) Method() (x Expr, name string, args []ast.Expr) {
	if call, ok := e.Node.(*ast.CallExpr); ok {
		if sel, ok := ast.Unparen(call.Fun).(*ast.SelectorExpr); ok {
			return e.Sub(sel.X), sel.Sel.Name, call.Args
		}
	}
	return Expr{}, "", nil
}

// Callee returns what e calls, or the zero Expr if e is no call.
func (e Expr) Callee() Expr {
	if call, ok := e.Node.(*ast.CallExpr); ok {
		return e.Sub(call.Fun)
	}
	return Expr{}
}

// IsLocal reports whether e is a name declared inside a function.
func (e Expr) IsLocal() bool {
	id, ok := e.Node.(*ast.Ident)
	return ok && e.File.local(id) != nil
}

// Denotes reports whether e names the function or method that fn declares.
func (e Expr) Denotes(fn *ast.FuncDecl) bool {
	return e.Name() == fn.Name.Name && slices.ContainsFunc(e.decls(), func(d *decl) bool { return d.name == fn.Name })
}

// decls returns the declarations of the name or member that e is.
func (e Expr) decls() []*decl {
	switch n := e.Node.(type) {
	case *ast.Ident:
		if types.Universe.Lookup(n.Name) != nil && e.File.local(n) == nil && e.File.ownGlobals()[n.Name] == nil {
			return nil // not worth a search of the siblings
		}
		return e.File.declsOf(n)
	case *ast.SelectorExpr:
		if id, ok := n.X.(*ast.Ident); ok && e.File.isImport(id) {
			return nil
		}
		return each(e.Sub(n.X).Types(), func(t Expr) []*decl { return t.member(n.Sel.Name) })
	}
	return nil
}

func (f *File) isImport(id *ast.Ident) bool {
	return f.local(id) == nil && slices.ContainsFunc(f.Syntax.Imports, func(spec *ast.ImportSpec) bool {
		_, name := importOf(spec)
		return name == id.Name
	})
}

func ofKind(kind token.Token, decls []*decl) []*decl {
	if slices.ContainsFunc(decls, func(d *decl) bool { return d.kind != kind }) {
		return nil
	}
	return decls
}

// each maps alternatives to alternatives. An empty slice is "unknown", and one
// unknown alternative makes the whole unknown.
func each[From, To Expr | *decl](alternatives []From, f func(From) []To) (all []To) {
	for _, a := range alternatives {
		some := f(a)
		if len(some) == 0 {
			return nil
		}
		all = append(all, some...)
	}
	return all
}

// All reports whether there are alternatives and every one passes the test.
func All[T Expr | *decl](alternatives []T, test func(T) bool) bool {
	return len(alternatives) > 0 && !slices.ContainsFunc(alternatives, func(a T) bool { return !test(a) })
}
