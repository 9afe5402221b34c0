package source

import (
	"cmp"
	"go/ast"
	"go/token"
	"slices"
)

// scopes collects the names declared inside one top-level declaration.
type scopes struct {
	file   *File
	byName map[string][]*decl
	taken  map[scopedName]bool
}

type scopedName struct {
	scope ast.Node
	name  string
}

// scopesOf returns the declarations inside top, by name and in source order.
func (f *File) scopesOf(top ast.Decl) map[string][]*decl {
	s := scopes{file: f, byName: map[string][]*decl{}, taken: map[scopedName]bool{}}
	ast.PreorderStack(top, nil, func(n ast.Node, stack []ast.Node) bool {
		s.visit(n, stack)
		return true
	})
	for _, decls := range s.byName {
		slices.SortStableFunc(decls, func(a, b *decl) int { return cmp.Compare(a.name.Pos(), b.name.Pos()) })
	}
	return s.byName
}

func (s scopes) visit(n ast.Node, stack []ast.Node) {
	switch n := n.(type) {
	case *ast.FuncDecl:
		s.fields(token.TYPE, n, n.Type.TypeParams)
		if n.Body != nil {
			s.fields(token.VAR, n.Body, n.Recv, n.Type.Params, n.Type.Results)
		}
	case *ast.FuncLit:
		s.fields(token.VAR, n.Body, n.Type.Params, n.Type.Results)
	case *ast.TypeSpec:
		s.fields(token.TYPE, n, n.TypeParams)
	case *ast.DeclStmt:
		if g, ok := n.Decl.(*ast.GenDecl); ok {
			for _, d := range s.file.genDecls(g) {
				s.declare(d.name, innermostScope(stack), *d)
			}
		}
	case *ast.RangeStmt:
		if n.Tok == token.DEFINE {
			for i, name := range []ast.Expr{n.Key, n.Value} {
				s.declare(name, n, decl{kind: token.VAR, value: origin{n.X, i, true}, from: n.Body.Pos()})
			}
		}
	case *ast.AssignStmt:
		if n.Tok != token.DEFINE {
			return
		}
		if sw, ok := stack[len(stack)-1].(*ast.TypeSwitchStmt); ok && sw.Assign == n {
			s.typeSwitch(n.Lhs[0], sw)
			return
		}
		for i, name := range n.Lhs {
			s.declare(name, innermostScope(stack), decl{kind: token.VAR, value: originAt(n.Rhs, i), from: n.End()})
		}
	}
}

// fields declares parameters. A type parameter stands for its constraint.
func (s scopes) fields(kind token.Token, scope ast.Node, lists ...*ast.FieldList) {
	for _, list := range lists {
		if list == nil {
			continue
		}
		for _, field := range list.List {
			for _, name := range field.Names {
				s.declare(name, scope, decl{kind: kind, typ: field.Type, from: scope.Pos()})
			}
		}
	}
}

// typeSwitch declares the switch's variable once in each clause.
func (s scopes) typeSwitch(name ast.Expr, sw *ast.TypeSwitchStmt) {
	for _, stmt := range sw.Body.List {
		if clause, ok := stmt.(*ast.CaseClause); ok {
			d := decl{kind: token.VAR, from: clause.Colon}
			if len(clause.List) == 1 {
				d.typ = clause.List[0]
			}
			s.declare(name, clause, d)
		}
	}
}

func (s scopes) declare(name ast.Expr, scope ast.Node, d decl) {
	id, ok := name.(*ast.Ident)
	if !ok || s.taken[scopedName{scope, id.Name}] { // := also assigns to names that it finds
		return
	}
	s.taken[scopedName{scope, id.Name}] = true
	d.name, d.file, d.scope = id, s.file, scope
	s.byName[id.Name] = append(s.byName[id.Name], &d)
}

func innermostScope(stack []ast.Node) ast.Node {
	for _, n := range slices.Backward(stack) {
		switch n.(type) {
		case *ast.BlockStmt, *ast.CaseClause, *ast.CommClause, *ast.IfStmt, *ast.ForStmt, *ast.SwitchStmt, *ast.TypeSwitchStmt:
			return n
		}
	}
	return stack[0]
}
