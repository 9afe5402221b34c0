package timing

import (
	"go/ast"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"

	"github.com/bridgectl/bridgectl/analyzers/internal/outline"
	"github.com/bridgectl/bridgectl/analyzers/internal/typed"
	"github.com/bridgectl/bridgectl/analyzers/policy"
)

// UncancellableWait demands a way out of every wait on a timer.
var UncancellableWait = register(&Rule{
	Name:    "uncancellable-wait",
	Applies: policy.Production,
	Summary: "Something must be able to interrupt a wait on a timer.",
	Why: "A wait that nothing interrupts delays every shutdown by its length, and in a loop\n" +
		"it leaks its goroutine. Going through a Clock does not change that.\n\n" +
		"The rule finds any `Sleep(time.Duration)`, a bare receive from a `<-chan time.Time` or\n" +
		"a `range` over one, and a wait for a signal that only a timer gives. It also finds a\n" +
		"`select` that has a timer case and no way out:\n\n" +
		"- If the function takes a context, or copies one from a field into a variable, the way\n" +
		"  out must be a case on `Done()`.\n" +
		"- If a context is only nearby (captured, in the receiver, or in an `*http.Request`), a\n" +
		"  channel of `struct{}` will also do.\n" +
		"- If there is no context, any case that is not a timer will do.\n\n" +
		"`Background`, `TODO` and `WithoutCancel` never end, so they are no way out where a live\n" +
		"context is at hand. Nor is a case that cannot leave its loop.\n\n" +
		"The rule also finds a call of a waiting helper, such as `backoff.Retry` or one of yours,\n" +
		"that is not given the live context. If it reports the helper's own wait, it spares the callers.\n\n" +
		"It accepts a `select` with `default`, a grace period after the context has ended, and\n" +
		"the draining of a stopped timer.",
	Before: "<-clk.After(backoff)",
	After:  "select {\ncase <-ctx.Done():\n\treturn ctx.Err()\ncase <-clk.After(backoff):\n}",

	rank:   2,
	search: searchUncancellable,
	nodes:  append([]ast.Node{(*ast.SelectorExpr)(nil)}, waitNodes...),
	check:  checkUncancellable,
})

// waitNodes are the kinds of node that can wait.
var waitNodes = []ast.Node{(*ast.SelectStmt)(nil), (*ast.RangeStmt)(nil), (*ast.UnaryExpr)(nil), (*ast.CallExpr)(nil)}

func searchUncancellable(s *scope, f *typed.File) []int {
	v := s.vocabularyOf(f)
	words := slices.Concat([]string{"Sleep"}, v.sleepers.sorted(), s.endlessWords(f))
	return slices.Concat(f.Mentions(words...), receiving(f, v.timerOffsets[f]), searchAlarms(f))
}

// receiving returns an offset in each declaration that holds one of the given
// ones, and that may receive from a channel.
func receiving(f *typed.File, offsets []int) (kept []int) {
	for _, d := range f.DeclsAt(offsets) {
		if outline.Receives(d.Text()) {
			kept = append(kept, d.Start)
		}
	}
	return kept
}

func checkUncancellable(p *pass, at inspector.Cursor) {
	var (
		f     finding
		found bool
	)
	switch at.Node().(type) {
	case *ast.SelectStmt:
		f, found = p.stuckSelect(at)
	case *ast.CallExpr:
		f, found = p.stuckCall(at)
	case *ast.SelectorExpr:
		f, found = p.stuckValue(at)
	default:
		f, found = p.stuckReceive(at)
	}
	if found && !p.inGracePeriod(at) {
		p.report(f)
	}
}

func (p *pass) stuckReceive(at inspector.Cursor) (finding, bool) {
	ch := bareChannel(at)
	if ch == nil || p.reported[madeBy(ch)] {
		return finding{}, false
	}
	if !p.isTimerChannel(ch) && !p.isAlarm(ch, at) || p.isDrain(ch, at) {
		return finding{}, false
	}
	f := finding{at: ch, subject: madeBy(ch), call: describe(ch), class: Essential}
	receive, ok := at.Node().(*ast.UnaryExpr)
	if !ok {
		f.message = "nothing can stop a range over " + f.call + ", whose channel is never closed"
		return f, true
	}
	f.at, f.class = receive, p.classOfWait(ch, at.ChildAt(edge.UnaryExpr_X, -1))
	f.message = "nothing can interrupt this receive from " + f.call
	return f, true
}

func (p *pass) stuckCall(at inspector.Cursor) (finding, bool) {
	call := at.Node().(*ast.CallExpr)
	if p.reported[call] {
		return finding{}, false
	}
	why, stuck := p.whyCallIsStuck(at)
	if !stuck {
		return finding{}, false
	}
	name := types.ExprString(call.Fun)
	class := Essential
	if headName(call) == "Sleep" {
		class = classOf("Sleep", at)
	}
	return finding{at: call.Fun, subject: call, call: name, class: class, message: "nothing can interrupt " + name + why}, true
}

// stuckValue finds a sleep that is taken as a function value, since its calls
// cannot be followed.
func (p *pass) stuckValue(at inspector.Cursor) (finding, bool) {
	e := at.Node().(*ast.SelectorExpr)
	if useOf(at) != at || isIdle(at) || at.ParentEdgeKind() == edge.IndexExpr_X || !p.namesSleep(e) {
		return finding{}, false
	}
	name := types.ExprString(e)
	return finding{at: e, subject: e, call: name, class: Essential, message: "nothing can interrupt a call of " + name}, true
}

func (u *unit) isTimerCase(c selectCase) bool {
	return c.receive != nil && u.isTimerChannel(c.receive.X)
}

func (p *pass) stuckSelect(sel inspector.Cursor) (finding, bool) {
	var timers, others []selectCase
	for _, c := range casesOf(sel) {
		if p.isTimerCase(c) {
			timers = append(timers, c)
		} else {
			others = append(others, c)
		}
	}
	if timers == nil || slices.ContainsFunc(timers, func(c selectCase) bool { return p.isDrain(c.receive.X, sel) }) {
		return finding{}, false
	}
	message := p.whySelectIsStuck(sel, others)
	// The finding stands on a case that has none yet, if there is one.
	timer := timers[max(0, slices.IndexFunc(timers, func(c selectCase) bool { return !p.reported[madeBy(c.receive.X)] }))]
	ch, _ := timer.at.FindNode(timer.receive.X)
	return finding{
		at: timer.receive, subject: sel.Node(), call: describe(timer.receive.X),
		class: p.classOfWait(timer.receive.X, ch), message: message,
	}, message != ""
}

// whySelectIsStuck returns "" if one of the cases is a way out.
func (u *unit) whySelectIsStuck(sel inspector.Cursor, cases []selectCase) string {
	if len(cases) == 0 {
		return "this select has only timer cases, so nothing can interrupt it"
	}
	context := u.contextAt(sel)
	why := "this select has no Done() case, so cancelling the function's context does not end its wait"
	for _, c := range cases {
		done := c.receive != nil && u.doneContext(c.receive.X) != nil
		switch {
		case done && u.isEndless(c.receive.X) && context != noContext:
			why = describe(c.receive.X) + " never fires, so cancelling the function's context does not end this wait"
		case done && u.isTrapped(c):
			why = "the Done() case of this select cannot leave its loop, so cancelling the context does not end the waiting"
		case done, context == noContext:
			return ""
		case c.receive != nil && u.isMadeFromContext(c.receive.X) && !u.isTrapped(c):
			return ""
		case context == nearbyContext && c.receive != nil && u.maySignal(c.receive.X) && !u.isTrapped(c):
			return ""
		}
	}
	return why
}

// isMadeFromContext reports whether ch is a signal from a call that is given a live context.
func (u *unit) isMadeFromContext(ch ast.Expr) bool {
	call, ok := ast.Unparen(ch).(*ast.CallExpr)
	return ok && isSignal(u.TypeOf(ch)) && u.stopperAmong(call, 0) == liveStopper
}

// maySignal reports whether ch is a channel of struct{}, or its type is unknown.
func (u *unit) maySignal(ch ast.Expr) bool {
	t := u.TypeOf(ch)
	return t == nil || isSignal(t)
}

func (u *unit) classOfWait(ch ast.Expr, at inspector.Cursor) Class {
	if timer := timerOf(ch); timer != nil {
		if t := u.TypeOf(timer); containsAny(headName(timer), "tick") || namesCadence(timer) || t != nil && containsAny(t.String(), "ticker") {
			return Essential
		}
		return classOf("", at)
	}
	return classOf(headName(ch), at)
}
