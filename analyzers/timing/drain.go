package timing

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"
)

// drainDistance is how many statements above a receive its guard may stand.
const drainDistance = 8

// isDrain reports whether a wait on ch runs only after its timer has fired, as
// when Stop has returned false, and so takes a value that is already there.
func (u *unit) isDrain(ch ast.Expr, wait inspector.Cursor) bool {
	if _, repeats := wait.Node().(*ast.RangeStmt); repeats {
		return false
	}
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
		for i, earlier := range statementsBefore(at) {
			if i == 0 && at == outside(wait).Parent() && d.startsFired(earlier) {
				return true
			}
			if d.restarts(earlier) || d.takesValue(earlier) {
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

// firedOnEntry reports whether a node's parent runs it only if the timer has fired.
func (d drain) firedOnEntry(at inspector.Cursor) bool {
	if kind := at.ParentEdgeKind(); kind == edge.IfStmt_Body || kind == edge.IfStmt_Else {
		return d.fired(at.Parent().Node().(*ast.IfStmt).Cond, kind == edge.IfStmt_Body)
	}
	if at.ParentEdgeKind() == edge.ForStmt_Body {
		cond := at.Parent().Node().(*ast.ForStmt).Cond
		return cond != nil && d.fired(cond, true)
	}
	clause, ok := at.Node().(*ast.CaseClause)
	return ok && len(clause.List) == 1 && d.fired(clause.List[0], true)
}

// fired reports whether cond having the given value implies that the timer has fired.
func (d drain) fired(cond ast.Expr, value bool) bool {
	switch n := ast.Unparen(cond).(type) {
	case *ast.UnaryExpr:
		return n.Op == token.NOT && d.fired(n.X, !value)
	case *ast.BinaryExpr:
		switch literal := headName(n.Y); {
		case n.Op == token.LAND && value, n.Op == token.LOR && !value:
			return d.fired(n.X, value) || d.fired(n.Y, value)
		case d.isLength(n.X) && d.isZero(n.Y):
			return value && (n.Op == token.GTR || n.Op == token.NEQ) || !value && n.Op == token.EQL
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

// isLength reports whether e is len of the timer's channel.
func (d drain) isLength(e ast.Expr) bool {
	call, ok := e.(*ast.CallExpr)
	return ok && headName(call) == "len" && len(call.Args) == 1 && d.isChannel(call.Args[0])
}

func (d drain) isChannel(e ast.Expr) bool {
	return timerOf(e) != nil && types.ExprString(timerOf(e)) == d.timer
}

func (d drain) isZero(e ast.Expr) bool {
	value := d.Constant(e)
	return value != nil && value.Kind() == constant.Int && constant.Sign(value) == 0
}

// startsFired reports whether a statement makes the timer with no time to wait.
func (d drain) startsFired(stmt ast.Stmt) bool {
	assign, ok := stmt.(*ast.AssignStmt)
	if !ok || types.ExprString(assign.Lhs[0]) != d.timer {
		return false
	}
	_, name, args := methodCall(assign.Rhs[0])
	return name == "NewTimer" && len(args) > 0 && d.isZero(args[0])
}

// takesValue reports whether a statement empties the timer's channel.
func (d drain) takesValue(stmt ast.Stmt) bool {
	receive := receiveOf(stmt)
	return receive != nil && d.isChannel(receive.X)
}

// restarts reports whether a statement sets the timer going again.
func (d drain) restarts(stmt ast.Stmt) bool {
	switch stmt := stmt.(type) {
	case *ast.ExprStmt:
		return d.calls(stmt.X, "Reset")
	case *ast.AssignStmt:
		return d.calls(stmt.Rhs[0], "Reset") || types.ExprString(stmt.Lhs[0]) == d.timer
	}
	return false
}

// statementsBefore returns those that precede a statement in its list, nearest first.
func statementsBefore(at inspector.Cursor) (before []ast.Stmt) {
	switch kind := at.ParentEdgeKind(); kind {
	case edge.BlockStmt_List, edge.CaseClause_Body, edge.CommClause_Body:
		for at, ok := at.PrevSibling(); ok && at.ParentEdgeKind() == kind && len(before) < drainDistance; at, ok = at.PrevSibling() {
			before = append(before, at.Node().(ast.Stmt))
		}
	}
	return before
}
