package source

import (
	"go/ast"
	"go/token"
)

// Types returns the type that e was declared with, as the source spells it:
// several where builds differ, none where the package does not show it.
// A pointer and what it points to are not told apart.
func (e Expr) Types() []Expr { return e.resultTypes(0) }

// UnderlyingTypes is Types, with the names that the package declares followed.
func (e Expr) UnderlyingTypes() []Expr { return each(e.Types(), Expr.underlying) }

// resultTypes is Types for the i'th of the values that e yields.
func (e Expr) resultTypes(i int) []Expr {
	if call, ok := e.Node.(*ast.CallExpr); ok {
		return e.callTypes(call, i)
	}
	if i > 0 {
		return nil
	}
	switch n := e.Node.(type) {
	case *ast.Ident, *ast.SelectorExpr:
		return each(e.decls(), (*decl).types)
	case *ast.CompositeLit:
		return e.spelled(n.Type)
	case *ast.FuncLit:
		return e.spelled(n.Type)
	case *ast.TypeAssertExpr:
		return e.spelled(n.Type)
	case *ast.StarExpr:
		return e.Sub(n.X).Types()
	case *ast.SliceExpr:
		return e.Sub(n.X).Types()
	case *ast.IndexExpr:
		return e.Sub(n.X).elementTypes(1)
	case *ast.UnaryExpr:
		if n.Op == token.ARROW {
			return e.Sub(n.X).elementTypes(0)
		}
		return e.Sub(n.X).Types()
	}
	return nil
}

func (e Expr) spelled(typ ast.Expr) []Expr {
	if typ == nil {
		return nil
	}
	return []Expr{e.Sub(typ)}
}

func (d *decl) types() []Expr {
	switch v := d.value; {
	case d.kind == token.TYPE:
		return nil
	case d.typ != nil:
		return []Expr{d.file.Expr(d.typ)}
	case v.expr == nil:
		return nil
	case v.ranged:
		return guarded(d, func() []Expr { return d.file.Expr(v.expr).elementTypes(v.result) })
	default:
		return guarded(d, func() []Expr { return d.file.Expr(v.expr).resultTypes(v.result) })
	}
}

func (e Expr) callTypes(call *ast.CallExpr, i int) []Expr {
	fun := e.Sub(call.Fun)
	if id, ok := fun.Node.(*ast.Ident); ok && (id.Name == "new" || id.Name == "make") && len(call.Args) > 0 && fun.decls() == nil {
		return e.spelled(call.Args[0])
	}
	if fun.typeDecls() != nil {
		return []Expr{fun} // a conversion
	}
	return each(fun.UnderlyingTypes(), func(t Expr) []Expr {
		signature, ok := t.Node.(*ast.FuncType)
		if !ok || signature.Results == nil {
			return nil
		}
		skip := i
		for _, field := range signature.Results.List {
			if skip -= max(1, len(field.Names)); skip < 0 {
				return t.spelled(field.Type)
			}
		}
		return nil
	})
}

// elementTypes returns the type of the i'th variable of a range clause over e.
func (e Expr) elementTypes(i int) []Expr {
	return each(e.UnderlyingTypes(), func(t Expr) []Expr {
		var elements [2]ast.Expr
		switch n := t.Node.(type) {
		case *ast.MapType:
			elements = [2]ast.Expr{n.Key, n.Value}
		case *ast.ArrayType:
			elements[1] = n.Elt
		case *ast.Ellipsis:
			elements[1] = n.Elt
		case *ast.ChanType:
			elements[0] = n.Value
		}
		return t.spelled(elements[i])
	})
}
