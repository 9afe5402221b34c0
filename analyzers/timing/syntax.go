package timing

import (
	"go/ast"
	"go/token"
	"slices"

	"github.com/bridgectl/bridgectl/analyzers/timing/internal/source"
)

// reference returns n if it is a name, plain or qualified, that is being used
// and not declared.
func (p *pass) reference(n ast.Node, stack []ast.Node) (source.Expr, bool) {
	switch n := n.(type) {
	case *ast.SelectorExpr:
		return p.file.Expr(n), true
	case *ast.Ident:
		switch parent := stack[len(stack)-1].(type) {
		case *ast.SelectorExpr, *ast.Field, *ast.FuncDecl, *ast.TypeSpec, *ast.ImportSpec, *ast.LabeledStmt, *ast.BranchStmt:
			return source.Expr{}, false
		case *ast.KeyValueExpr:
			return p.file.Expr(n), parent.Key != n
		}
		return p.file.Expr(n), true
	}
	return source.Expr{}, false
}

// outside returns the ancestors of a node less the parentheses right around it.
func outside(stack []ast.Node) []ast.Node {
	for {
		if _, ok := stack[len(stack)-1].(*ast.ParenExpr); !ok {
			return stack
		}
		stack = stack[:len(stack)-1]
	}
}

// useOf returns the call of which ref is the function, or else ref.
func useOf(ref ast.Expr, stack []ast.Node) ast.Expr {
	stack = outside(stack)
	if call, ok := stack[len(stack)-1].(*ast.CallExpr); ok && ast.Unparen(call.Fun) == ref {
		return call
	}
	return ref
}

// with returns a longer stack, leaving the walk's own alone.
func with(stack []ast.Node, nodes ...ast.Node) []ast.Node { return slices.Concat(stack, nodes) }

func signatureOf(n ast.Node) *ast.FuncType {
	switch n := n.(type) {
	case *ast.FuncDecl:
		return n.Type
	case *ast.FuncLit:
		return n.Type
	}
	return nil
}

func isFunc(n ast.Node) bool { return signatureOf(n) != nil }

// receivedFrom returns ch if n is <-ch.
func (p *pass) receivedFrom(n *ast.UnaryExpr) (source.Expr, bool) {
	return p.file.Expr(n.X), n.Op == token.ARROW
}

// A selectCase is a case of a select, other than default.
type selectCase struct {
	clause  *ast.CommClause
	receive *ast.UnaryExpr // nil for a send
	channel source.Expr    // zero for a send
}

func casesOf(f *source.File, sel *ast.SelectStmt) (cases []selectCase) {
	for _, stmt := range sel.Body.List {
		if clause, ok := stmt.(*ast.CommClause); ok && clause.Comm != nil {
			c := selectCase{clause: clause, receive: receiveOf(clause)}
			if c.receive != nil {
				c.channel = f.Expr(c.receive.X)
			}
			cases = append(cases, c)
		}
	}
	return cases
}

func receiveOf(clause *ast.CommClause) *ast.UnaryExpr {
	var e ast.Expr
	switch comm := clause.Comm.(type) {
	case *ast.ExprStmt:
		e = comm.X
	case *ast.AssignStmt:
		e = comm.Rhs[0]
	}
	receive, _ := ast.Unparen(e).(*ast.UnaryExpr)
	return receive
}

func hasDefault(sel *ast.SelectStmt) bool {
	return slices.ContainsFunc(sel.Body.List, func(stmt ast.Stmt) bool {
		clause, ok := stmt.(*ast.CommClause)
		return ok && clause.Comm == nil
	})
}

// isCase reports whether a receive is what a case of a select waits for.
func isCase(receive *ast.UnaryExpr, stack []ast.Node) bool {
	stack = outside(stack)
	clause, ok := stack[max(0, len(stack)-2)].(*ast.CommClause)
	return ok && receiveOf(clause) == receive
}

// selectOf returns the innermost select in stack.
func selectOf(stack []ast.Node) *ast.SelectStmt {
	for _, n := range slices.Backward(stack) {
		if sel, ok := n.(*ast.SelectStmt); ok {
			return sel
		}
	}
	return nil
}
