package timing

import (
	"go/ast"
	"go/token"
	"go/types"

	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"

	"github.com/bridgectl/bridgectl/analyzers/internal/outline"
	"github.com/bridgectl/bridgectl/analyzers/internal/typed"
)

// An alarm is a signal that only a real timer gives: the end of a context that
// only times out, or a channel that only an AfterFunc closes. To wait for one
// is to sleep.

var (
	afterFunc   = functions{"time": {"AfterFunc"}}
	alarmMakers = functions{"time": {"AfterFunc"}, "context": rawWaits["context"]}
)

// searchAlarms returns an offset in each declaration that may wait for an alarm.
func searchAlarms(f *typed.File) (offsets []int) {
	for _, d := range f.DeclsAt(alarmMakers.search(nil, f)) {
		if outline.Has(d.Text(), ".Done", "AfterFunc") && outline.Receives(d.Text()) {
			offsets = append(offsets, d.Start)
		}
	}
	return offsets
}

// mayBeAlarm is the cheap test that precedes a type check.
func (u *unit) mayBeAlarm(ch ast.Expr) bool {
	_, local := ast.Unparen(ch).(*ast.Ident)
	if !local && doneOf(ch) == nil {
		return false
	}
	if u.alarmHolders == nil {
		makers := namesOf()
		if outline.Has(u.Text(), alarmMakers.names()...) {
			makers = namesOf(derivations.names()...)
		}
		for _, reference := range u.references("AfterFunc") {
			if name := signalledBy(useOf(reference).Node()); name != "" {
				makers[name] = true
			}
		}
		u.alarmHolders = holders{values: makers, direct: true}.within(u.Root.Node())
	}
	return u.alarmHolders.inValue(ch)
}

// signalledBy returns the name of the channel that the callback in a call may
// just close or send to, or "".
func signalledBy(n ast.Node) string {
	call, ok := n.(*ast.CallExpr)
	if !ok || len(call.Args) != 2 {
		return ""
	}
	callback, ok := call.Args[1].(*ast.FuncLit)
	if !ok || len(callback.Body.List) != 1 {
		return ""
	}
	switch stmt := callback.Body.List[0].(type) {
	case *ast.SendStmt:
		return headName(stmt.Chan)
	case *ast.ExprStmt:
		if closing, ok := stmt.X.(*ast.CallExpr); ok && len(closing.Args) == 1 {
			return headName(closing.Args[0])
		}
	}
	return ""
}

// mayNeverFire is the cheap test for the Done of a context that outlasts a test.
func (u *unit) mayNeverFire(ch ast.Expr) bool {
	if doneOf(ch) == nil {
		return false
	}
	if u.lastingHolders == nil {
		u.lastingHolders = holders{values: namesOf("Context", "Background", "TODO")}.within(u.Root.Node())
	}
	return u.lastingHolders.inValue(ch)
}

func (u *unit) isAlarm(ch ast.Expr, wait inspector.Cursor) bool {
	return u.mayBeAlarm(ch) && u.causeOf(ch, wait) == onlyTimer
}

// A cause is what may give a signal while a function waits for it.
type cause int

const (
	nothing cause = iota
	onlyTimer
	anything
)

// causeOf returns what may end a wait on a channel.
func (u *unit) causeOf(ch ast.Expr, wait inspector.Cursor) cause {
	return u.worstCause(ch, func(origin ast.Expr) cause {
		if ctx := doneOf(origin); ctx != nil {
			return u.contextCause(ctx, wait, maxDepth)
		}
		if call, ok := origin.(*ast.CallExpr); ok && headName(call) == "make" && u.Info().Types[call.Fun].IsBuiltin() {
			return u.channelCause(u.Local(ch), call, wait)
		}
		return anything
	})
}

func (u *unit) worstCause(e ast.Expr, causeOf func(origin ast.Expr) cause) (worst cause) {
	origins := u.origins(e)
	if origins == nil {
		return anything
	}
	for _, origin := range origins {
		worst = max(worst, causeOf(origin))
	}
	return worst
}

// channelCause returns what may close or send to a variable's channel, which
// the function has made.
func (u *unit) channelCause(v *types.Var, made *ast.CallExpr, wait inspector.Cursor) (worst cause) {
	if v == nil || len(u.assignments(v)) != 1 || u.assignments(v)[0].value != made {
		return anything
	}
	for _, use := range u.Uses(v) {
		receive, ok := use.Parent().Node().(*ast.UnaryExpr)
		switch {
		case isIdle(use), ok && receive.Op == token.ARROW:
		case u.signalsFromTimer(use, wait):
			worst = onlyTimer
		default:
			return anything
		}
	}
	return worst
}

// signalsFromTimer reports whether a use of a channel or of a cancel function is
// all that an AfterFunc does, which the waiting function has started.
func (u *unit) signalsFromTimer(use, wait inspector.Cursor) bool {
	callback := use
	for literal := range use.Enclosing((*ast.FuncLit)(nil)) {
		if body := literal.Node().(*ast.FuncLit).Body.List; len(body) == 1 && onlySignals(body[0], use) {
			callback = literal
		}
		break
	}
	if callback.ParentEdgeKind() != edge.CallExpr_Args || functionOf(callback) != functionOf(wait) {
		return false
	}
	_, ok := afterFunc.calledBy(u, callback.Parent().Node().(ast.Expr))
	return ok
}

// onlySignals reports whether a statement just sends to, closes or calls a variable.
func onlySignals(stmt ast.Stmt, use inspector.Cursor) bool {
	switch stmt := stmt.(type) {
	case *ast.SendStmt:
		return stmt.Chan == use.Node()
	case *ast.ExprStmt:
		return stmt.X == use.Parent().Node() && (use.ParentEdgeKind() == edge.CallExpr_Fun || headName(stmt.X) == "close")
	}
	return false
}

// contextCause returns what may end a context during a wait.
func (u *unit) contextCause(ctx ast.Expr, wait inspector.Cursor, depth int) cause {
	return u.worstCause(ctx, func(origin ast.Expr) cause {
		parent := u.parentContext(origin)
		if parent == nil && u.outlastsTest(origin) {
			return nothing
		}
		if parent == nil || depth == 0 {
			return anything
		}
		worst := u.contextCause(parent, wait, depth-1)
		if worst == anything || headName(origin) == "WithValue" {
			return worst
		}
		if _, timed := rawWaits.calledBy(u, origin); timed {
			worst = onlyTimer
		}
		return max(worst, u.cancelCause(origin.(*ast.CallExpr), wait))
	})
}

// outlastsTest reports whether a context stays live while a test runs.
func (u *unit) outlastsTest(ctx ast.Expr) bool {
	return u.isEndless(ctx) || u.always(ctx, func(origin ast.Expr) bool {
		return headName(origin) == "Context" && u.callee(origin).Path == "testing"
	})
}

// cancelCause returns what may run the cancel function from a call before a wait is over.
func (u *unit) cancelCause(call *ast.CallExpr, wait inspector.Cursor) (worst cause) {
	made := u.Find(call)
	assign, ok := made.Parent().Node().(*ast.AssignStmt)
	if !ok || len(assign.Lhs) != 2 || functionOf(made) != functionOf(wait) {
		return anything
	}
	if headName(assign.Lhs[1]) == "_" {
		return nothing
	}
	cancel := u.Local(assign.Lhs[1])
	if cancel == nil {
		return anything
	}
	for _, use := range u.Uses(cancel) {
		if u.signalsFromTimer(use, wait) {
			worst = onlyTimer
		} else if mayCancelEarly(use, assign, wait) {
			return anything
		}
	}
	return worst
}

// mayCancelEarly reports whether a use of a cancel function may run it after it
// is assigned, and before a wait is over.
func mayCancelEarly(use inspector.Cursor, assign *ast.AssignStmt, wait inspector.Cursor) bool {
	if functionOf(use) != functionOf(wait) {
		return true
	}
	switch use.ParentEdgeKind() {
	case edge.AssignStmt_Lhs, edge.ValueSpec_Names:
		return false
	case edge.CallExpr_Args:
		return headName(use.Parent().Node().(*ast.CallExpr)) != "Cleanup"
	case edge.CallExpr_Fun:
		pos := use.Node().Pos()
		// A later call may come round again in a loop.
		loop, looping := loopOf(wait)
		again := looping && loop.Contains(use) && !contains(loop.Node(), assign.Pos())
		return use.Parent().ParentEdgeKind() != edge.DeferStmt_Call && assign.End() <= pos && (pos < wait.Node().Pos() || again)
	}
	return true
}
