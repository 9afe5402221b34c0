package timing

import (
	"go/ast"
	"go/token"
	"slices"

	"golang.org/x/tools/go/ast/inspector"
)

// isTrapped reports whether a case of a select leads only back to the select,
// so that it ends one wait and starts the next. It errs towards false.
func (u *unit) isTrapped(c selectCase) bool {
	sel := c.at.Parent().Parent()
	loop, ok := loopOf(sel)
	if !ok || leavesLoop(c.at, loop, nil) || u.setsOuterVariable(c.at) {
		return false
	}
	if u.looksAtContext(loop, sel.Node()) {
		return false
	}
	// A break that was meant for the loop is a fault whatever else ends it.
	if endsInBareBreak(c.clause.Body) && u.doneContext(c.receive.X) != nil {
		return !endsInJump(bodyOf(loop).List)
	}
	endlessLoop, ok := loop.Node().(*ast.ForStmt)
	return ok && endlessLoop.Cond == nil && !leavesLoop(loop, loop, sel.Node())
}

var loopNodes = []ast.Node{(*ast.ForStmt)(nil), (*ast.RangeStmt)(nil)}

// loopOf returns the innermost loop around a node, within its function.
func loopOf(at inspector.Cursor) (inspector.Cursor, bool) {
	for loop := range at.Enclosing(loopNodes...) {
		return loop, functionOf(loop) == functionOf(at)
	}
	return inspector.Cursor{}, false
}

func bodyOf(loop inspector.Cursor) *ast.BlockStmt {
	if n, ok := loop.Node().(*ast.RangeStmt); ok {
		return n.Body
	}
	return loop.Node().(*ast.ForStmt).Body
}

// leavesLoop reports whether code in part of a loop, other than skip, can end the loop.
func leavesLoop(part, loop inspector.Cursor, skip ast.Node) (found bool) {
	part.Inspect(nil, func(at inspector.Cursor) bool {
		switch n := at.Node().(type) {
		case *ast.FuncLit:
			return false
		case *ast.ReturnStmt:
			found = true
		case *ast.ExprStmt:
			found = found || neverReturns(n.X)
		case *ast.BranchStmt:
			found = found || branchLeaves(at, loop)
		}
		return !found && at.Node() != skip
	})
	return found
}

var breakable = append([]ast.Node{(*ast.SelectStmt)(nil), (*ast.SwitchStmt)(nil), (*ast.TypeSwitchStmt)(nil)}, loopNodes...)

func branchLeaves(at, loop inspector.Cursor) bool {
	branch := at.Node().(*ast.BranchStmt)
	if branch.Label == nil {
		for target := range at.Enclosing(breakable...) {
			return branch.Tok == token.BREAK && target == loop
		}
		return false
	}
	for target := range at.Enclosing((*ast.LabeledStmt)(nil)) {
		labeled := target.Node().(*ast.LabeledStmt)
		if labeled.Label.Name != branch.Label.Name || branch.Tok == token.GOTO {
			continue
		}
		if labeled.Stmt == loop.Node() {
			return branch.Tok == token.BREAK
		}
		return target.Contains(loop)
	}
	return true
}

func endsInBareBreak(list []ast.Stmt) bool {
	if len(list) == 0 {
		return false
	}
	branch, ok := list[len(list)-1].(*ast.BranchStmt)
	return ok && branch.Tok == token.BREAK && branch.Label == nil
}

// setsOuterVariable reports whether a case leaves a note that the loop may act
// on, such as a flag, or a nil in place of its own channel. A closure may do so too.
func (u *unit) setsOuterVariable(clause inspector.Cursor) bool {
	for at := range clause.Preorder((*ast.CallExpr)(nil)) {
		if fun := at.Node().(*ast.CallExpr).Fun; u.Local(fun) != nil && !u.isCancel(fun) {
			return true
		}
	}
	for at := range clause.Preorder((*ast.AssignStmt)(nil)) {
		if slices.ContainsFunc(at.Node().(*ast.AssignStmt).Lhs, func(e ast.Expr) bool {
			v := u.Local(e)
			return headName(e) != "_" && (v == nil || !contains(clause.Node(), v.Pos()))
		}) {
			return true
		}
	}
	return false
}

// looksAtContext reports whether a loop, outside the select, uses a context and
// can end. It may then end for the context's sake.
func (u *unit) looksAtContext(loop inspector.Cursor, sel ast.Node) bool {
	conditional, ok := loop.Node().(*ast.ForStmt)
	if (!ok || conditional.Cond == nil) && !leavesLoop(loop, loop, sel) {
		return false
	}
	for at := range loop.Preorder(referenceNodes...) {
		if e := at.Node().(ast.Expr); !contains(sel, e.Pos()) && isContext(u.TypeOf(e)) {
			return true
		}
	}
	return false
}
