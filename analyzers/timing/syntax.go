package timing

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"
)

// headName returns the name that e comes down to: c in a.b.c, a.c(x) and c[i].
func headName(e ast.Expr) string {
	switch e := ast.Unparen(e).(type) {
	case *ast.Ident:
		return e.Name
	case *ast.SelectorExpr:
		return e.Sel.Name
	case *ast.CallExpr:
		return headName(e.Fun)
	case *ast.IndexExpr:
		return headName(e.X)
	case *ast.IndexListExpr:
		return headName(e.X)
	case *ast.StarExpr:
		return headName(e.X)
	}
	return ""
}

// methodCall takes x.name(args) apart. The name is empty if e is anything else.
func methodCall(e ast.Expr) (x ast.Expr, name string, args []ast.Expr) {
	if call, ok := ast.Unparen(e).(*ast.CallExpr); ok {
		if selector, ok := ast.Unparen(call.Fun).(*ast.SelectorExpr); ok {
			return selector.X, selector.Sel.Name, call.Args
		}
	}
	return nil, "", nil
}

// describe names an expression without the arguments of its last call.
func describe(e ast.Expr) string {
	e = ast.Unparen(e)
	if call, ok := e.(*ast.CallExpr); ok && len(call.Args) > 0 {
		return types.ExprString(call.Fun)
	}
	return types.ExprString(e)
}

// isReference reports whether a name or a selector is a use of something as a
// whole, and not a declaration, a key or the second half of a selector.
func isReference(at inspector.Cursor) bool {
	switch at.ParentEdgeKind() {
	case edge.SelectorExpr_Sel, edge.Field_Names, edge.FuncDecl_Name, edge.TypeSpec_Name, edge.ValueSpec_Names,
		edge.LabeledStmt_Label, edge.BranchStmt_Label, edge.KeyValueExpr_Key:
		return false
	}
	return true
}

// outside returns the outermost of the parentheses around a node, or the node.
func outside(at inspector.Cursor) inspector.Cursor {
	for at.ParentEdgeKind() == edge.ParenExpr_X {
		at = at.Parent()
	}
	return at
}

// useOf returns the call of which a reference is the function, or else the reference.
func useOf(ref inspector.Cursor) inspector.Cursor {
	if at := outside(ref); at.ParentEdgeKind() == edge.CallExpr_Fun {
		return at.Parent()
	}
	return ref
}

var functionNodes = []ast.Node{(*ast.FuncDecl)(nil), (*ast.FuncLit)(nil)}

// functionOf returns the innermost function around a node, or nil.
func functionOf(at inspector.Cursor) ast.Node {
	for function := range at.Parent().Enclosing(functionNodes...) {
		return function.Node()
	}
	return nil
}

// partsOf returns the type and the body of a declared function or a literal.
func partsOf(function ast.Node) (*ast.FuncType, *ast.BlockStmt) {
	if literal, ok := function.(*ast.FuncLit); ok {
		return literal.Type, literal.Body
	}
	decl := function.(*ast.FuncDecl)
	return decl.Type, decl.Body
}

// parameter returns the name that a function gives to an argument, or nil.
func parameter(function ast.Node, index int) *ast.Ident {
	signature, _ := partsOf(function)
	for _, field := range signature.Params.List {
		if _, variadic := field.Type.(*ast.Ellipsis); variadic {
			index = 0
		}
		if index < len(field.Names) {
			return field.Names[index]
		}
		index -= len(field.Names)
	}
	return nil
}

func contains(n ast.Node, pos token.Pos) bool { return n.Pos() <= pos && pos < n.End() }

// A selectCase is a case of a select, other than default.
type selectCase struct {
	at      inspector.Cursor
	clause  *ast.CommClause
	receive *ast.UnaryExpr // nil for a send
}

// casesOf returns the cases of a select, or none if it has a default and so
// never waits.
func casesOf(sel inspector.Cursor) (cases []selectCase) {
	for at := range sel.ChildAt(edge.SelectStmt_Body, -1).Children() {
		clause := at.Node().(*ast.CommClause)
		if clause.Comm == nil {
			return nil
		}
		cases = append(cases, selectCase{at, clause, receiveOf(clause.Comm)})
	}
	return cases
}

// receiveOf returns the receive that a statement consists of, or nil.
func receiveOf(stmt ast.Stmt) *ast.UnaryExpr {
	var e ast.Expr
	switch stmt := stmt.(type) {
	case *ast.ExprStmt:
		e = stmt.X
	case *ast.AssignStmt:
		e = stmt.Rhs[0]
	}
	if receive, ok := ast.Unparen(e).(*ast.UnaryExpr); ok && receive.Op == token.ARROW {
		return receive
	}
	return nil
}

// bareChannel returns the channel that a node waits on with no alternative: that
// of a range, or of a receive that is no case of a select. Otherwise it is nil.
func bareChannel(at inspector.Cursor) ast.Expr {
	switch n := at.Node().(type) {
	case *ast.RangeStmt:
		if n.Value == nil { // a range with two variables is over no channel
			return n.X
		}
	case *ast.UnaryExpr:
		stmt := outside(at).Parent()
		isCase := stmt.ParentEdgeKind() == edge.CommClause_Comm && receiveOf(stmt.Node().(ast.Stmt)) == n
		if n.Op == token.ARROW && !isCase {
			return n.X
		}
	}
	return nil
}

// endsInJump reports whether statements never run on into what follows them.
func endsInJump(list []ast.Stmt) bool {
	if len(list) == 0 {
		return false
	}
	switch last := list[len(list)-1].(type) {
	case *ast.ReturnStmt, *ast.BranchStmt:
		return true
	case *ast.ExprStmt:
		return neverReturns(last.X)
	}
	return false
}

// neverReturns goes by the usual names, since most loggers are libraries whose
// source the audit does not read.
func neverReturns(e ast.Expr) bool {
	_, isCall := e.(*ast.CallExpr)
	return isCall && slices.Contains(exits, headName(e))
}

var exits = []string{"panic", "Exit", "Goexit", "Fatal", "Fatalf", "Fatalln", "Panic", "Panicf", "Panicln"}

// ownerOf returns x if e is x.name or x.name(), and otherwise nil.
func ownerOf(e ast.Expr) ast.Expr {
	e = ast.Unparen(e)
	if call, ok := e.(*ast.CallExpr); ok && len(call.Args) == 0 {
		e = ast.Unparen(call.Fun)
	}
	if selector, ok := e.(*ast.SelectorExpr); ok {
		return selector.X
	}
	return nil
}
