package timing

import (
	"go/ast"
	"go/token"
	"slices"

	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"
)

// An ending is a stretch of code that runs only once a context has ended.
type ending struct {
	from, to token.Pos
	// cleanUp says that a context only may have ended: the code has cancelled
	// one itself, or it is deferred.
	cleanUp bool
}

// inGracePeriod reports whether a wait starts after the context has ended, so
// that the context cannot be its way out.
func (u *unit) inGracePeriod(wait inspector.Cursor) bool {
	if _, ranges := wait.Node().(*ast.RangeStmt); ranges && !leavesLoop(wait, wait) {
		return false // a period has an end
	}
	if u.endings == nil {
		u.endings = []ending{}
		for at := range u.Root.Preorder(endingNodes...) {
			u.findEndings(at)
		}
	}
	pos := wait.Node().Pos()
	return slices.ContainsFunc(u.endings, func(e ending) bool {
		if pos < e.from || e.to <= pos {
			return false
		}
		return !e.cleanUp || u.awaitsCleanUp(wait)
	})
}

// awaitsCleanUp reports whether a wait gives some work time to finish, on
// purpose without the function's context.
func (u *unit) awaitsCleanUp(wait inspector.Cursor) bool {
	switch n := wait.Node().(type) {
	case *ast.SelectStmt:
		return u.contextAt(wait) == nearbyContext && slices.ContainsFunc(casesOf(wait), func(c selectCase) bool { return !u.isTimerCase(c) })
	case *ast.CallExpr:
		return slices.ContainsFunc(n.Args, u.isEndless)
	}
	return false
}

var endingNodes = []ast.Node{
	(*ast.ExprStmt)(nil), (*ast.AssignStmt)(nil), (*ast.SelectStmt)(nil), (*ast.IfStmt)(nil), (*ast.CallExpr)(nil), (*ast.DeferStmt)(nil),
}

func (u *unit) findEndings(at inspector.Cursor) {
	within := func(n ast.Node) { u.endings = append(u.endings, ending{from: n.Pos(), to: n.End()}) }
	after := func(cleanUp bool) {
		u.endings = append(u.endings, ending{at.Node().End(), at.Parent().Node().End(), cleanUp})
	}
	switch n := at.Node().(type) {
	case *ast.ExprStmt:
		call, isCall := n.X.(*ast.CallExpr)
		switch {
		case u.awaitsEnd(receiveOf(n)):
			after(false) // in a select, that is the rest of the case
		case isCall && u.isCancel(call.Fun):
			after(true)
		}
	case *ast.AssignStmt:
		if u.awaitsEnd(receiveOf(n)) {
			after(false)
		}
	case *ast.SelectStmt:
		if u.passedOnlyAtEnd(at) {
			after(false)
		}
	case *ast.IfStmt:
		if u.showsEnd(n.Cond, token.NEQ, token.LAND) {
			within(n.Body)
		}
		if !u.showsEnd(n.Cond, token.EQL, token.LOR) {
			return
		}
		if n.Else != nil {
			within(n.Else)
		}
		if endsInJump(n.Body.List) {
			after(false)
		}
	case *ast.DeferStmt:
		u.endings = append(u.endings, ending{n.Pos(), n.End(), true})
	case *ast.CallExpr:
		if _, ok := contextCallbacks.calledBy(u, n); ok {
			within(n)
		}
	}
}

var (
	contextCallbacks = functions{"context": {"AfterFunc"}}
	contextCauses    = functions{"context": {"Cause"}}
)

// awaitsEnd reports whether a receive waits for a context to end. The end of a
// timeout that the function has set is not that of the function's context.
func (u *unit) awaitsEnd(receive *ast.UnaryExpr) bool {
	if receive == nil {
		return false
	}
	ctx := u.doneContext(receive.X)
	return ctx != nil && (u.TypeOf(ctx) == nil || !u.always(ctx, func(origin ast.Expr) bool {
		parent := u.parentContext(origin)
		_, timed := rawWaits.calledBy(u, origin)
		return timed && parent != nil && !u.isEndless(parent)
	}))
}

func (u *unit) isCancel(function ast.Expr) bool {
	t := u.TypeOf(function)
	return isNamed(t, "context", "CancelFunc") || isNamed(t, "context", "CancelCauseFunc")
}

// passedOnlyAtEnd reports whether only a Done case gets past a select.
func (u *unit) passedOnlyAtEnd(sel inspector.Cursor) bool {
	passed := false
	for _, c := range casesOf(sel) {
		if endsInJump(c.clause.Body) && !breaksSelect(c.at) {
			continue
		}
		if !u.awaitsEnd(c.receive) {
			return false
		}
		passed = true
	}
	return passed && sel.ParentEdgeKind() != edge.LabeledStmt_Stmt
}

// breaksSelect reports whether a case has a break that leaves only its select.
func breaksSelect(clause inspector.Cursor) bool {
	for at := range clause.Preorder((*ast.BranchStmt)(nil)) {
		if at.Node().(*ast.BranchStmt).Label == nil && branchLeaves(at, clause.Parent().Parent()) {
			return true
		}
	}
	return false
}

// showsEnd reports whether cond, or one of the terms that join links in it,
// compares a context's error with nil by the given operator.
func (u *unit) showsEnd(cond ast.Expr, compare, join token.Token) bool {
	n, ok := ast.Unparen(cond).(*ast.BinaryExpr)
	if !ok {
		return false
	}
	if n.Op == join {
		return u.showsEnd(n.X, compare, join) || u.showsEnd(n.Y, compare, join)
	}
	return n.Op == compare && headName(n.Y) == "nil" && u.always(n.X, func(origin ast.Expr) bool {
		if _, ok := contextCauses.calledBy(u, origin); ok {
			return true
		}
		ctx, name, _ := methodCall(origin)
		return name == "Err" && isContext(u.TypeOf(ctx))
	})
}
