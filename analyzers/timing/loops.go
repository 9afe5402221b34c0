package timing

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"
)

// isTrapped reports whether a case of a select leads only back to the select,
// so that it ends one wait and starts the next. It errs towards false.
func (u *unit) isTrapped(c selectCase) bool {
	sel := c.at.Parent().Parent()
	loop, ok := loopOf(sel)
	if !ok || leavesLoop(c.at, loop) || u.leavesNote(c, loop) {
		return false
	}
	facts := u.factsOf(loop)
	forever, ok := loop.Node().(*ast.ForStmt)
	mayEnd := !ok || forever.Cond != nil || anyOutside(facts.exits, sel.Node())
	if mayEnd && anyOutside(facts.contexts, sel.Node()) {
		return false // it may end for the context's sake
	}
	// A break that was meant for the loop is a fault whatever else ends it.
	if endsInBareBreak(c.clause.Body) && u.doneContext(c.receive.X) != nil {
		return !endsInJump(bodyOf(loop).List)
	}
	return !mayEnd
}

// loopFacts are places in a loop, in order.
type loopFacts struct {
	exits    []token.Pos // of the statements that can end it
	contexts []token.Pos // of its uses of a context
}

func (u *unit) factsOf(loop inspector.Cursor) *loopFacts {
	if facts := u.loops[loop]; facts != nil {
		return facts
	}
	facts := &loopFacts{exits: exitsIn(loop, loop)}
	for at := range loop.Preorder(referenceNodes...) {
		if e := at.Node().(ast.Expr); isContext(u.TypeOf(e)) {
			facts.contexts = append(facts.contexts, e.Pos())
		}
	}
	if u.loops == nil {
		u.loops = map[inspector.Cursor]*loopFacts{}
	}
	u.loops[loop] = facts
	return facts
}

func anyOutside(places []token.Pos, n ast.Node) bool {
	return slices.ContainsFunc(places, func(pos token.Pos) bool { return !contains(n, pos) })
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

// leavesLoop reports whether code in part of a loop can end the loop.
func leavesLoop(part, loop inspector.Cursor) bool { return exitsIn(part, loop) != nil }

// exitsIn returns the places in part of a loop that can end the loop.
func exitsIn(part, loop inspector.Cursor) (exits []token.Pos) {
	part.Inspect(nil, func(at inspector.Cursor) bool {
		leaves := false
		switch n := at.Node().(type) {
		case *ast.FuncLit:
			return false
		case *ast.ReturnStmt:
			leaves = true
		case *ast.ExprStmt:
			leaves = neverReturns(n.X)
		case *ast.BranchStmt:
			leaves = branchLeaves(at, loop)
		}
		if leaves {
			exits = append(exits, at.Node().Pos())
		}
		return true
	})
	return exits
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

// leavesNote reports whether a case sets something that the loop may act on,
// such as a flag, or a nil in place of its own channel. A closure may do so too.
func (u *unit) leavesNote(c selectCase, loop inspector.Cursor) bool {
	for at := range c.at.Preorder((*ast.CallExpr)(nil)) {
		fun := at.Node().(*ast.CallExpr).Fun
		if v := u.Local(fun); v != nil && v.Kind() == types.LocalVar && !u.isCancel(fun) {
			return true
		}
	}
	for at := range c.at.Preorder((*ast.AssignStmt)(nil)) {
		for _, target := range at.Node().(*ast.AssignStmt).Lhs {
			v := u.Local(target)
			if headName(target) != "_" && (v == nil || u.loopMayRead(v, c, loop)) {
				return true
			}
		}
	}
	return false
}

// loopMayRead reports whether a loop may use a variable outside the body of a
// case, itself or through a closure.
func (u *unit) loopMayRead(v *types.Var, c selectCase, loop inspector.Cursor) bool {
	return !contains(c.clause, v.Pos()) && slices.ContainsFunc(u.Uses(v), func(use inspector.Cursor) bool {
		pos := use.Node().Pos()
		if pos == v.Pos() || c.clause.Colon < pos && pos < c.clause.End() {
			return false
		}
		return loop.Contains(use) || functionOf(use) != functionOf(loop) || use.ParentEdgeKind() == edge.UnaryExpr_X
	})
}
