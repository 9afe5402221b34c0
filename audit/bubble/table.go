package bubble

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
)

// A table is a test that declares its cases, and then runs each as a subtest.
type table struct {
	setup   []ast.Stmt // what the cases are made from, and last the cases
	literal *ast.CompositeLit
	loop    *ast.RangeStmt
	subtest body
}

// tableOf returns a test's table, if only that stands between its setup and its subtests.
func (fn *testFunc) tableOf() *table {
	bodies := fn.bodies("", run{})
	list := fn.Body.List[fn.outside(body{signature: fn.Type, block: fn.Body}):]
	for len(list) > 0 && declaresNoVariable(list[0]) {
		list = list[1:]
	}
	if len(list) < 2 || len(bodies) != 1 || bodies[0].block == nil || len(bodies[0].block.List) == 0 {
		return nil
	}
	t := &table{setup: list[:len(list)-1], subtest: bodies[0]}
	t.loop, _ = list[len(list)-1].(*ast.RangeStmt)
	cases, ok := t.setup[len(t.setup)-1].(*ast.AssignStmt)
	if !ok || t.loop == nil || t.loop.Value == nil || t.loop.Tok != token.DEFINE || t.subtest.block.Pos() < t.loop.Pos() {
		return nil
	}
	t.literal, _ = cases.Rhs[0].(*ast.CompositeLit)
	name, ok := cases.Lhs[0].(*ast.Ident)
	if !ok || len(cases.Lhs) > 1 || t.literal == nil || !fn.names(t.loop.X, fn.info.Defs[name]) {
		return nil
	}
	if slices.ContainsFunc(t.setup, func(stmt ast.Stmt) bool { return !declares(stmt) }) {
		return nil
	}
	for n := range ast.Preorder(t.loop.Body) {
		id, ok := n.(*ast.Ident)
		if !ok {
			continue
		}
		v, isVar := fn.info.Uses[id].(*types.Var)
		if isVar && !v.IsField() && t.setup[0].Pos() <= v.Pos() && v.Pos() < t.loop.Pos() {
			return nil
		}
	}
	return t
}

func declaresNoVariable(stmt ast.Stmt) bool {
	decl, ok := stmt.(*ast.DeclStmt)
	return ok && decl.Decl.(*ast.GenDecl).Tok != token.VAR
}

func declares(stmt ast.Stmt) bool {
	assignment, isAssignment := stmt.(*ast.AssignStmt)
	_, isDecl := stmt.(*ast.DeclStmt)
	return isAssignment && assignment.Tok == token.DEFINE || isDecl && !declaresNoVariable(stmt)
}

// casesInBubble turns a table into a function, which each subtest calls inside its bubble.
// The channels and times in its case then belong to that bubble.
func (s *source) casesInBubble(fn *testFunc) []edit {
	t := fn.tableOf()
	if t == nil {
		return nil
	}
	var element ast.Expr
	switch container := t.literal.Type.(type) {
	case *ast.ArrayType:
		element = container.Elt
	case *ast.MapType:
		element = container.Value
	default:
		return nil
	}
	newCases, typeDecl, casesType := fn.freeName("newCases"), "", s.text(t.literal.Type)
	if _, isUnnamed := element.(*ast.StructType); isUnnamed {
		name := fn.freeName("testCase")
		typeDecl = "type " + name + " " + s.text(element) + "\n"
		casesType = casesType[:element.Pos()-t.literal.Pos()] + name
	}

	key, value := s.text(t.loop.Key), s.text(t.loop.Value)
	if key == "_" {
		key = fn.freeName("i")
	}
	variables := key
	if fn.isUsedOutside(t.loop.Value, t.subtest.block) {
		variables += ", " + value
	}
	cases := t.setup[len(t.setup)-1]
	first := t.subtest.block.List[fn.outside(t.subtest)]
	return []edit{
		insertion(s.withComment(fn, t.setup[0]), typeDecl+"// Each subtest makes its case anew, inside its own bubble.\n"+newCases+" := func() "+casesType+" {\n"),
		{cases.Pos(), t.literal.Lbrace, "return " + casesType},
		insertion(cases.End(), "\n}"),
		{t.loop.Key.Pos(), t.loop.X.End(), variables + " := range " + newCases + "()"},
		insertion(s.withComment(fn, first), value+" := "+newCases+"()["+key+"]\n"),
	}
}

// isUsedOutside reports whether a function uses a variable other than in one block.
func (fn *testFunc) isUsedOutside(declared ast.Expr, block *ast.BlockStmt) bool {
	v := fn.info.Defs[declared.(*ast.Ident)]
	for n := range ast.Preorder(fn.Body) {
		if fn.names(n, v) && (n.Pos() < block.Pos() || n.Pos() > block.End()) {
			return true
		}
	}
	return false
}

// freeName returns a name, lengthened until the function has no other like it.
func (fn *testFunc) freeName(name string) string {
	for n := range ast.Preorder(fn.FuncDecl) {
		if id, ok := n.(*ast.Ident); ok && id.Name == name {
			if name == "i" {
				return fn.freeName("index")
			}
			return fn.freeName(name + "2")
		}
	}
	return name
}

// setupHasTimeOrChannel reports whether a test's table is made with something that a bubble must make itself.
func (fn *testFunc) setupHasTimeOrChannel() bool {
	t := fn.tableOf()
	if t == nil {
		return false
	}
	for _, stmt := range t.setup {
		for n := range ast.Preorder(stmt) {
			if _, isChannel := n.(*ast.ChanType); isChannel || fn.calls(n, "time.Now") {
				return true
			}
		}
	}
	return false
}
