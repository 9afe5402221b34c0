package timing

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"github.com/bridgectl/bridgectl/analyzers/timing/internal/source"
)

// isDrain reports whether a receive from ch runs only after Stop on its timer
// has returned false, and so takes a value that is already there.
func isDrain(ch source.Expr, stack []ast.Node) bool {
	timer, ok := timerOf(ch)
	if !ok {
		if values := ch.Values(); len(values) == 1 {
			timer, ok = timerOf(values[0])
		}
	}
	if !ok {
		return false
	}
	d := drain{file: ch.File, timer: types.ExprString(timer.Node)}
	var child ast.Node = ch.Node
	for _, n := range slices.Backward(stack) {
		if d.firedOnEntry(child, n) {
			return true
		}
		for _, earlier := range slices.Backward(statementsBefore(child, n)) {
			if d.restarts(earlier) {
				return false
			}
			if guard, ok := earlier.(*ast.IfStmt); ok && leaves(guard.Body) && d.fired(guard.Cond, false) {
				return true
			}
		}
		if isFunc(n) {
			break
		}
		child = n
	}
	return false
}

type drain struct {
	file  *source.File
	timer string
}

// firedOnEntry reports whether parent runs child only if Stop failed.
func (d drain) firedOnEntry(child, parent ast.Node) bool {
	if branch, ok := parent.(*ast.IfStmt); ok {
		return (child == branch.Body || child == branch.Else) && d.fired(branch.Cond, child == branch.Body)
	}
	clause, ok := child.(*ast.CaseClause)
	return ok && len(clause.List) == 1 && d.fired(clause.List[0], true)
}

// fired reports whether cond having the given value implies that Stop failed.
func (d drain) fired(cond ast.Expr, value bool) bool {
	e := d.file.Expr(cond)
	switch n := e.Node.(type) {
	case *ast.UnaryExpr:
		return n.Op == token.NOT && d.fired(n.X, !value)
	case *ast.BinaryExpr:
		switch literal := e.Sub(n.Y).Name(); {
		case n.Op == token.LAND && value, n.Op == token.LOR && !value:
			return d.fired(n.X, value) || d.fired(n.Y, value)
		case (n.Op == token.EQL || n.Op == token.NEQ) && (literal == "true" || literal == "false"):
			return d.fired(n.X, value == (n.Op == token.EQL) == (literal == "true"))
		}
		return false
	}
	stops := func(e source.Expr) bool { return d.calls(e, "Stop") }
	return !value && (stops(e) || e.IsLocal() && e.MayHold(stops))
}

func (d drain) calls(e source.Expr, method string) bool {
	x, name, _ := e.Method()
	return name == method && types.ExprString(x.Node) == d.timer
}

// restarts reports whether a statement sets the timer going again.
func (d drain) restarts(stmt ast.Stmt) bool {
	switch stmt := stmt.(type) {
	case *ast.ExprStmt:
		return d.calls(d.file.Expr(stmt.X), "Reset")
	case *ast.AssignStmt:
		return d.calls(d.file.Expr(stmt.Rhs[0]), "Reset") || types.ExprString(stmt.Lhs[0]) == d.timer
	}
	return false
}

// drainDistance is how many statements above a receive its guard may stand.
const drainDistance = 8

func statementsBefore(child, parent ast.Node) []ast.Stmt {
	var list []ast.Stmt
	switch parent := parent.(type) {
	case *ast.BlockStmt:
		list = parent.List
	case *ast.CaseClause:
		list = parent.Body
	case *ast.CommClause:
		list = parent.Body
	}
	i, _ := slices.BinarySearchFunc(list, child.Pos(), func(s ast.Stmt, pos token.Pos) int { return int(s.Pos() - pos) })
	return list[max(0, i-drainDistance):i]
}

func leaves(block *ast.BlockStmt) bool {
	if len(block.List) == 0 {
		return false
	}
	switch block.List[len(block.List)-1].(type) {
	case *ast.ReturnStmt, *ast.BranchStmt:
		return true
	}
	return false
}
