package timing

import (
	"go/ast"
	"go/types"
	"slices"

	"github.com/bridgectl/bridgectl/analyzers/policy"
	"github.com/bridgectl/bridgectl/analyzers/timing/internal/source"
)

// UncancellableWait is the rule of that name.
var UncancellableWait = &Rule{
	Name:    "uncancellable-wait",
	Applies: policy.Production,
	Summary: "Something must be able to interrupt a wait on a timer.",
	Why: "A wait that nothing interrupts delays every shutdown by its length, and in a loop\n" +
		"it leaks its goroutine. Going through a Clock does not change that.\n\n" +
		"The rule finds a bare receive from a timer channel, a `range` over one, a `select`\n" +
		"with only timer cases, `Sleep(d)` on a Clock and, in a function that has its own\n" +
		"`context.Context` parameter, a `select` with a timer case and no `Done()` case.\n" +
		"A function literal is a function of its own: a context that it captures does not count.\n\n" +
		"These are fine: a `select` with `default`; any other channel as the way out where\n" +
		"the function has no context; `done := ctx.Done()`; the drain `if !t.Stop() { <-t.C }`.\n\n" +
		"A Clock, a timer or a ticker is a value whose declared type's name ends in `Clock`,\n" +
		"`Timer` or `Ticker`, or embeds such a type; a timer is also the result of `NewTimer`\n" +
		"or `NewTicker`. A timer channel is the result of `X.After(d)` or `X.Tick(d)`; `.C`,\n" +
		"`.C()` or `.Chan()` of a timer or ticker; or a variable or field that holds nothing\n" +
		"else. Where the package's own source cannot tell, the rule is silent.",
	Before: "<-clk.After(backoff)",
	After:  "select {\ncase <-ctx.Done():\n\treturn ctx.Err()\ncase <-clk.After(backoff):\n}",

	words: append([]string{"Sleep"}, channelWords...),
	check: checkUncancellable,
}

func checkUncancellable(p *pass, n ast.Node, stack []ast.Node) {
	switch n := n.(type) {
	case *ast.SelectStmt:
		checkSelect(p, n, stack)
	case *ast.RangeStmt:
		// A range with two variables is over no channel.
		if ch := p.file.Expr(n.X); n.Value == nil && p.isTimerChannel(ch) {
			reportWait(p, n.X, ch, Essential, "nothing can stop a range over "+describe(ch)+", whose channel is never closed")
		}
	case *ast.UnaryExpr:
		ch, ok := p.receivedFrom(n)
		if ok && !isCase(n, stack) && p.isTimerChannel(ch) && !isDrain(ch, stack) {
			reportWait(p, n, ch, classOfWait(ch, stack), "nothing can interrupt this receive from "+describe(ch))
		}
	case *ast.CallExpr:
		call := p.file.Expr(n)
		x, name, args := call.Method()
		if call.Callee().Imports("time", "Sleep") || name == "Sleep" && len(args) == 1 && x.IsA(name, "Clock") {
			reportWait(p, n.Fun, call, classOfWait(call, stack), "nothing can interrupt "+describe(call))
		}
	}
}

func checkSelect(p *pass, sel *ast.SelectStmt, stack []ast.Node) {
	if hasDefault(sel) {
		return
	}
	var timers, others []selectCase
	for _, c := range casesOf(p.file, sel) {
		if c.receive != nil && p.isTimerChannel(c.channel) {
			timers = append(timers, c)
		} else {
			others = append(others, c)
		}
	}
	// The select is one wait. Its finding goes on a case that has none yet.
	i := slices.IndexFunc(timers, func(c selectCase) bool { return !p.reported[madeBy(c.channel)] })
	if i < 0 || slices.ContainsFunc(timers, func(c selectCase) bool { return isDrain(c.channel, with(stack, sel)) }) {
		return
	}
	timer, message := timers[i], "this select has only timer cases, so nothing can interrupt it"
	if others != nil {
		if !hasContext(p.file, stack) || slices.ContainsFunc(others, func(c selectCase) bool { return isDone(c.channel) }) {
			return
		}
		message = "this select has no Done() case, so cancelling the function's context does not end its wait"
	}
	reportWait(p, timer.receive, timer.channel, classOfWait(timer.channel, with(stack, sel, sel.Body, timer.clause, timer.clause.Comm)), message)
}

func reportWait(p *pass, at ast.Expr, on source.Expr, class Class, message string) {
	p.report(finding{at: at, subject: madeBy(on), call: describe(on), class: class, message: message})
}

func classOfWait(on source.Expr, stack []ast.Node) Class {
	if timer, ok := timerOf(on); ok && (containsAny(timer.Name(), "tick") || timer.IsA("C", "Ticker")) {
		return Essential
	}
	return classOf(on.File, on.Callee().Name(), with(stack, on.Node))
}

// describe names an expression without the arguments of its last call.
func describe(e source.Expr) string {
	if call, ok := e.Node.(*ast.CallExpr); ok && len(call.Args) > 0 {
		return types.ExprString(call.Fun)
	}
	return types.ExprString(e.Node)
}

// hasContext reports whether the innermost function has a context parameter.
func hasContext(f *source.File, stack []ast.Node) bool {
	for _, n := range slices.Backward(stack) {
		if signature := signatureOf(n); signature != nil {
			return slices.ContainsFunc(signature.Params.List, func(param *ast.Field) bool {
				t := f.Expr(param.Type)
				return t.IsType("context", "Context") || t.IsType("golang.org/x/net/context", "Context")
			})
		}
	}
	return false
}

func isDone(ch source.Expr) bool {
	if _, name, args := ch.Method(); name == "Done" && len(args) == 0 {
		return true
	}
	return ch.MayHold(isDone)
}
