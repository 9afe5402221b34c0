package bubble

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
)

// stops ends what a body makes, and has its contexts end with it.
func (s *source) stops(fn *testFunc, b body) (edits []edit) {
	for list := range ownStatements(b.block) {
		for i, stmt := range list {
			made, ok := stmt.(*ast.AssignStmt)
			if !ok || made.Tok != token.DEFINE {
				continue
			}
			if stop := fn.stopFor(made, b); stop != "" {
				edits = append(edits, s.after(fn.checked(made, list[i+1:]), b, "defer "+stop))
			}
		}
	}
	ast.Inspect(b.block, func(n ast.Node) bool {
		if _, ok := n.(*ast.CallExpr); ok && b.param() != "" && (fn.calls(n, "context.Background") || fn.calls(n, "context.TODO")) {
			edits = append(edits, edit{n.Pos(), n.End(), b.param() + ".Context()"})
		}
		return !fn.calls(n, "(*testing.common).Cleanup") // the test's context has ended by then
	})
	return edits
}

// stoppers are the methods by which Go's libraries end their goroutines.
var stoppers = []string{"Close", "Shutdown", "ShutDown", "Stop"}

// stopFor returns the call that ends what a statement makes, unless the test has one.
func (fn *testFunc) stopFor(made *ast.AssignStmt, b body) string {
	id, ok := made.Lhs[0].(*ast.Ident)
	if _, isCall := made.Rhs[0].(*ast.CallExpr); !ok || !isCall || fn.info.Defs[id] == nil {
		return ""
	}
	v := fn.info.Defs[id]
	if channel, ok := v.Type().(*types.Chan); ok {
		if channel.Dir() != types.SendRecv || channel.Elem().String() != "struct{}" || !fn.isOnlyPassed(v, b) {
			return ""
		}
		return "close(" + id.Name + ")"
	}
	for _, name := range stoppers {
		member, _, _ := types.LookupFieldOrMethod(v.Type(), true, v.Pkg(), name)
		method, ok := member.(*types.Func)
		if !ok || method.Signature().Params().Len() > 0 || method.Pkg().Path() == "time" {
			continue
		}
		if fn.isCalledOn(v, name, b) {
			return ""
		}
		return id.Name + "." + name + "()"
	}
	return ""
}

// isOnlyPassed reports whether the test does nothing with a channel but hand it to functions, as with one that stops them.
func (fn *testFunc) isOnlyPassed(channel types.Object, b body) bool {
	uses, passed := 0, 0
	for n := range ast.Preorder(b.block) {
		if fn.names(n, channel) {
			uses++
		}
		call, ok := n.(*ast.CallExpr)
		if ok && !fn.info.Types[call.Fun].IsBuiltin() && slices.ContainsFunc(call.Args, func(arg ast.Expr) bool { return fn.names(arg, channel) }) {
			passed++
		}
	}
	return uses > 0 && uses == passed
}

func (fn *testFunc) names(n ast.Node, v types.Object) bool {
	id, ok := n.(*ast.Ident)
	return ok && fn.info.Uses[id] == v
}

func (fn *testFunc) isCalledOn(v types.Object, method string, b body) bool {
	for n := range ast.Preorder(b.block) {
		if selector, ok := n.(*ast.SelectorExpr); ok && selector.Sel.Name == method && fn.names(selector.X, v) {
			return true
		}
	}
	return false
}

// checked returns the statement that checks the error of an assignment, or else the assignment.
func (fn *testFunc) checked(made *ast.AssignStmt, following []ast.Stmt) ast.Stmt {
	err, ok := made.Lhs[len(made.Lhs)-1].(*ast.Ident)
	if !ok || len(made.Lhs) == 1 || len(following) == 0 {
		return made
	}
	for n := range ast.Preorder(following[0]) {
		if fn.names(n, fn.info.ObjectOf(err)) {
			return following[0]
		}
	}
	return made
}
