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
		if timer, ok := u.isPureSelect(at); ok {
			return u.waitOn(timer), true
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
		timers := u.vocabularyOf(u.File).timers
		timers.direct = true
		u.timeoutHolders = timers.within(u.Root.Node())
	}
	return u.timeoutHolders.hasValue(headName(ch)) || u.mayBeAlarm(ch)
}

// isRealTimer reports whether only real time can end a wait on ch.
func (u *unit) isRealTimer(ch ast.Expr, wait inspector.Cursor) bool {
	if name, _ := rawWaits.calledBy(u, ch); name == "time.After" || name == "time.Tick" {
		return true
	}
	return u.isAlarm(ch, wait) || isTimeChannel(u.TypeOf(ch)) && !u.isDrain(ch, wait) && u.comesFrom(ch, (*unit).isRealChannel)
}

// isRealChannel reports whether a timer channel is made on real time.
func (u *unit) isRealChannel(e ast.Expr) bool {
	selector, ok := e.(*ast.SelectorExpr)
	if ok && selector.Sel.Name == "C" {
		if field := u.Info().Uses[selector.Sel]; field != nil && field.Pkg().Path() == "time" {
			return true
		}
	}
	if timer := timerOf(e); timer != nil {
		return u.comesFrom(timer, (*unit).comesFromRealClock)
	}
	return u.comesFromRealClock(e)
}

// comesFromRealClock reports whether e is a call of package time or on a real clock.
func (u *unit) comesFromRealClock(e ast.Expr) bool {
	call, ok := e.(*ast.CallExpr)
	return ok && u.comesFrom(call.Fun, func(u *unit, function ast.Expr) bool {
		if _, raw := rawWaits.named(u, function); raw {
			return true
		}
		method, ok := function.(*ast.SelectorExpr)
		return ok && u.isRealClock(method.X)
	})
}

// isPureSelect reports whether a select has a real timer, and besides only cases
// that cannot fire.
func (u *unit) isPureSelect(sel inspector.Cursor) (timer ast.Expr, ok bool) {
	cases := casesOf(sel)
	mayBePure := func(c selectCase) bool {
		return c.receive != nil && (u.mayBeRealTimer(c.receive.X) || u.mayNeverFire(c.receive.X))
	}
	mayBeTimer := func(c selectCase) bool { return u.mayBeRealTimer(c.receive.X) }
	if !every(cases, mayBePure) || !slices.ContainsFunc(cases, mayBeTimer) {
		return nil, false
	}
	for _, c := range slices.Backward(cases) {
		switch ch := c.receive.X; {
		case u.isRealTimer(ch, sel):
			timer = ch
		case mayOutliveTest(sel), u.causeOf(ch, sel) != nothing:
			return nil, false
		}
	}
	return timer, timer != nil
}

// mayOutliveTest reports whether a node may run in a goroutine of its own, which
// the end of the test's context can stop.
func mayOutliveTest(at inspector.Cursor) bool {
	for around := range at.Enclosing((*ast.GoStmt)(nil), (*ast.FuncLit)(nil)) {
		if literal, ok := around.Node().(*ast.FuncLit); !ok || literal.Type.Params.NumFields() == 0 {
			return true
		}
	}
	return false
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
	symbol := u.Symbol(call.Fun)
	callee := u.function(symbol)
	if callee == nil {
		// A variable that nothing replaces with a fake.
		return u.isHiddenSleeper(symbol) && u.comesFrom(call.Fun, func(u *unit, value ast.Expr) bool {
			_, raw := rawSleep.named(u, value)
			return raw
		})
	}
	if !u.hidesWaits(callee.File) {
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
	return isClock(u.TypeOf(e)) && (u.isRealClockType(u.TypeOf(e)) || u.comesFrom(e, func(u *unit, origin ast.Expr) bool {
		return u.listed(u.callee(origin), realTime) || u.isRealClockType(u.TypeOf(origin))
	}))
}

func (u *unit) isRealClockType(t types.Type) bool {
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
