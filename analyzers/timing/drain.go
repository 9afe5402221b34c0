package timing

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"
)

// drainDistance is how many statements above a receive its guard may stand.
const drainDistance = 8

// isDrain reports whether a wait on ch runs only after Stop on its timer has
// returned false, and so takes a value that is already there.
func (u *unit) isDrain(ch ast.Expr, wait inspector.Cursor) bool {
	origins := u.origins(ch)
	if len(origins) != 1 || ownerOf(origins[0]) == nil {
		return false
	}
	d := drain{unit: u, timer: types.ExprString(ownerOf(origins[0]))}
	function := functionOf(wait)
	for at := wait; at.Node() != function && at != u.Root; at = at.Parent() {
		if d.firedOnEntry(at) {
			return true
		}
		for _, earlier := range statementsBefore(at) {
			if d.restarts(earlier) {
				return false
			}
			if guard, ok := earlier.(*ast.IfStmt); ok && endsInJump(guard.Body.List) && d.fired(guard.Cond, false) {
				return true
			}
		}
	}
	return false
}

type drain struct {
	*unit
	timer string
}

// firedOnEntry reports whether a node's parent runs it only if Stop failed.
func (d drain) firedOnEntry(at inspector.Cursor) bool {
	if kind := at.ParentEdgeKind(); kind == edge.IfStmt_Body || kind == edge.IfStmt_Else {
		return d.fired(at.Parent().Node().(*ast.IfStmt).Cond, kind == edge.IfStmt_Body)
	}
	clause, ok := at.Node().(*ast.CaseClause)
	return ok && len(clause.List) == 1 && d.fired(clause.List[0], true)
}

// fired reports whether cond having the given value implies that Stop failed.
func (d drain) fired(cond ast.Expr, value bool) bool {
	switch n := ast.Unparen(cond).(type) {
	case *ast.UnaryExpr:
		return n.Op == token.NOT && d.fired(n.X, !value)
	case *ast.BinaryExpr:
		switch literal := headName(n.Y); {
		case n.Op == token.LAND && value, n.Op == token.LOR && !value:
			return d.fired(n.X, value) || d.fired(n.Y, value)
		case (n.Op == token.EQL || n.Op == token.NEQ) && (literal == "true" || literal == "false"):
			return d.fired(n.X, value == (n.Op == token.EQL) == (literal == "true"))
		}
		return false
	}
	return slices.ContainsFunc(d.origins(cond), func(origin ast.Expr) bool {
		if not, ok := origin.(*ast.UnaryExpr); ok && not.Op == token.NOT {
			return value && d.calls(not.X, "Stop")
		}
		return !value && d.calls(origin, "Stop")
	})
}

func (d drain) calls(e ast.Expr, method string) bool {
	x, name, _ := methodCall(e)
	return name == method && types.ExprString(x) == d.timer
}

// restarts reports whether a statement sets the timer going again.
func (d drain) restarts(stmt ast.Node) bool {
	switch stmt := stmt.(type) {
	case *ast.ExprStmt:
		return d.calls(stmt.X, "Reset")
	case *ast.AssignStmt:
		return d.calls(stmt.Rhs[0], "Reset") || types.ExprString(stmt.Lhs[0]) == d.timer
	}
	return false
}

// statementsBefore returns those that precede a statement in its list, nearest first.
func statementsBefore(at inspector.Cursor) (before []ast.Node) {
	switch at.ParentEdgeKind() {
	case edge.BlockStmt_List, edge.CaseClause_Body, edge.CommClause_Body:
		for at, ok := at.PrevSibling(); ok && len(before) < drainDistance; at, ok = at.PrevSibling() {
			before = append(before, at.Node())
		}
	}
	return before
}
