package timing

import (
	"go/ast"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"

	"github.com/bridgectl/bridgectl/analyzers/internal/typed"
)

var rawSleep = functions{"time": {"Sleep"}}

// pureWait reports whether a node is a wait that only real time can end.
func (u *unit) pureWait(at inspector.Cursor) (finding, bool) {
	switch n := at.Node().(type) {
	case *ast.Ident, *ast.SelectorExpr:
		call, ok := rawSleep.referredTo(u, at)
		if !ok {
			return finding{}, false
		}
		use := useOf(at).Node().(ast.Expr)
		return finding{at: n.(ast.Expr), subject: use, call: call, sleeps: lengthOf(use)}, true
	case *ast.CallExpr:
		if u.sleepsThroughClock(n) {
			return finding{at: n.Fun, subject: n, call: describe(n), sleeps: lengthOf(n)}, true
		}
	case *ast.SelectStmt:
		cases := casesOf(at)
		mayBeReal := func(c selectCase) bool { return c.receive != nil && u.mayBeRealTimer(c.receive.X) }
		isReal := func(c selectCase) bool { return u.isRealTimer(c.receive.X, at) }
		if every(cases, mayBeReal) && every(cases, isReal) {
			return u.waitOn(cases[0].receive.X), true
		}
	default:
		if ch := bareChannel(at); ch != nil && u.mayBeRealTimer(ch) && u.isRealTimer(ch, at) {
			return u.waitOn(ch), true
		}
	}
	return finding{}, false
}

// waitOn describes a pure wait on a channel.
func (u *unit) waitOn(ch ast.Expr) finding {
	if call, ok := rawWaits.calledBy(u, madeBy(ch)); ok {
		made := madeBy(ch).(*ast.CallExpr)
		return finding{at: made.Fun, subject: made, call: call, sleeps: lengthOf(made)}
	}
	f := finding{at: ch, subject: ch, call: "waiting for " + describe(ch)}
	origins := u.origins(ch)
	if len(origins) == 1 && ownerOf(origins[0]) != nil {
		origins = u.origins(ownerOf(origins[0]))
	}
	if len(origins) == 1 {
		f.sleeps = lengthOf(origins[0])
	}
	return f
}

// lengthOf returns the argument that says how long a call waits, or nil.
func lengthOf(e ast.Expr) ast.Expr {
	if call, ok := e.(*ast.CallExpr); ok && len(call.Args) > 0 {
		return call.Args[len(call.Args)-1]
	}
	return nil
}

// mayBeRealTimer is the cheap test that precedes a type check.
func (u *unit) mayBeRealTimer(ch ast.Expr) bool {
	if u.timeoutHolders == nil {
		u.timeoutHolders = u.holding(holders{values: namesOf(slices.Concat(timerNames, rawWaits["context"])...), direct: true})
	}
	return u.timeoutHolders.values[headName(ch)] || u.timeoutHolders.values[headName(doneOf(ch))]
}

// isRealTimer reports whether only real time can end a wait on ch.
func (u *unit) isRealTimer(ch ast.Expr, wait inspector.Cursor) bool {
	if name, _ := rawWaits.calledBy(u, ch); name == "time.After" || name == "time.Tick" {
		return true
	}
	return !u.isDrain(ch, wait) && u.always(ch, func(origin ast.Expr) bool {
		if ctx := doneOf(origin); ctx != nil {
			return u.onlyTimesOut(ctx, wait)
		}
		timer := timerOf(origin)
		if timer == nil {
			return u.isTimerChannel(origin) && u.comesFromRealClock(origin)
		}
		if t := u.TypeOf(timer); isNamed(t, "time", "Timer") || isNamed(t, "time", "Ticker") {
			return true
		}
		return u.always(timer, u.comesFromRealClock)
	})
}

// comesFromRealClock reports whether e is a call of package time or on a real clock.
func (u *unit) comesFromRealClock(e ast.Expr) bool {
	if _, raw := rawWaits.calledBy(u, e); raw {
		return true
	}
	clock, name, _ := methodCall(e)
	return name != "" && u.isRealClock(clock)
}

// onlyTimesOut reports whether the waiting function has made a context that
// nothing but its timeout ends meanwhile.
func (u *unit) onlyTimesOut(ctx ast.Expr, wait inspector.Cursor) bool {
	return u.always(ctx, func(origin ast.Expr) bool {
		if _, timed := rawWaits.calledBy(u, origin); !timed || u.parentContext(origin) == nil {
			return false
		}
		made, _ := u.Root.FindNode(origin)
		return functionOf(made) == functionOf(wait) && u.outlastsTest(u.parentContext(origin)) && !u.cancelsEarly(made, wait)
	})
}

// outlastsTest reports whether a context stays live while a test runs.
func (u *unit) outlastsTest(ctx ast.Expr) bool {
	return u.isEndless(ctx) || u.always(ctx, func(origin ast.Expr) bool {
		return headName(origin) == "Context" && u.callee(origin).Path == "testing"
	})
}

// cancelsEarly reports whether the cancel function from a call may run before
// a wait is over.
func (u *unit) cancelsEarly(made, wait inspector.Cursor) bool {
	assign, ok := made.Parent().Node().(*ast.AssignStmt)
	if !ok || len(assign.Lhs) != 2 {
		return true
	}
	if headName(assign.Lhs[1]) == "_" {
		return false
	}
	cancel := u.Local(assign.Lhs[1])
	return cancel == nil || slices.ContainsFunc(u.Uses(cancel), func(use inspector.Cursor) bool {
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
			return use.Parent().ParentEdgeKind() != edge.DeferStmt_Call && assign.End() <= pos && pos < wait.Node().Pos()
		}
		return true
	})
}

// sleepsThroughClock reports whether a call sleeps on a real clock, or is of a
// function whose own sleep the audit does not report.
func (u *unit) sleepsThroughClock(call *ast.CallExpr) bool {
	name := headName(call.Fun)
	if name != "Sleep" && !u.vocabularyOf(u.File).sleepers[name] {
		return false
	}
	if _, raw := rawSleep.named(u, call.Fun); raw {
		return false // the reference is reported
	}
	if clock, _, _ := methodCall(call); clock != nil && u.isSleep(call) && u.isRealClock(clock) {
		return true
	}
	callee := u.function(u.Symbol(call.Fun))
	if callee == nil || !u.hidesWaits(callee.File) {
		return false
	}
	interruptible := slices.ContainsFunc(call.Args, func(arg ast.Expr) bool {
		t := u.TypeOf(arg)
		return (isContext(t) || isSignal(t)) && !u.outlastsTest(arg)
	})
	return callee.alwaysSleeps() || !interruptible && slices.ContainsFunc(call.Args, u.isRealClock) && callee.mentionsWait()
}

// alwaysSleeps reports whether one of a function's own statements is a pure
// wait. One that sleeps in a loop is polling for something.
func (u *unit) alwaysSleeps() bool {
	return u.ask(pureWaits, func() bool {
		for stmt := range u.Root.ChildAt(edge.FuncDecl_Body, -1).Children() {
			switch stmt.Node().(type) {
			case *ast.ExprStmt, *ast.SelectStmt:
				for at := range stmt.Preorder(slices.Concat(referenceNodes, waitNodes)...) {
					if _, ok := u.pureWait(at); ok && functionOf(at) == u.Root.Node() {
						return true
					}
				}
			}
		}
		return false
	})
}

// isRealClock reports whether the source shows e to be a clock on real time.
func (u *unit) isRealClock(e ast.Expr) bool {
	return isClock(u.TypeOf(e)) && u.always(e, func(origin ast.Expr) bool {
		if u.listed(u.callee(origin), realTime) {
			return true
		}
		t := u.TypeOf(origin)
		if pointer, ok := t.(*types.Pointer); ok {
			t = pointer.Elem()
		}
		if named, ok := types.Unalias(t).(*types.Named); ok && u.listed(u.SymbolOf(named.Obj()), realTime) {
			return true
		}
		return t != nil && slices.ContainsFunc(clockWaits, func(name string) bool {
			method, _, _ := types.LookupFieldOrMethod(t, true, nil, name)
			return u.passesOnToTime(u.SymbolOf(method))
		})
	})
}

// passesOnToTime reports whether a method of the Clock is one statement that
// calls package time.
func (u *unit) passesOnToTime(method typed.Symbol) bool {
	callee := u.function(method)
	if callee == nil || !u.hidesWaits(callee.File) {
		return false
	}
	if _, body := partsOf(callee.Root.Node()); len(body.List) != 1 {
		return false
	}
	for at := range callee.Root.Preorder(referenceNodes...) {
		if _, raw := rawWaits.referredTo(callee, at); raw {
			return true
		}
	}
	return false
}
