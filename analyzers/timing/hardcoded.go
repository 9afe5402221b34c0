package timing

import (
	"go/ast"
	"slices"

	"github.com/bridgectl/bridgectl/analyzers/policy"
	"github.com/bridgectl/bridgectl/analyzers/timing/internal/source"
)

// HardcodedDuration is the rule of that name.
var HardcodedDuration = &Rule{
	Name:    "hardcoded-duration",
	OptIn:   true,
	Applies: policy.Production,
	Summary: "The length of a wait or a timeout comes from configuration.",
	Why: "The right timeout depends on where the program runs. An operator cannot change a\n" +
		"constant without a new release.\n\n" +
		"The rule finds a constant other than zero given to a Clock's waits and timeouts, to\n" +
		"a helper such as `clock.Wait(ctx, clk, d)`, or to `Reset` on a timer. A constant as\n" +
		"the default value of a setting is fine.",
	Before: "ctx, cancel := clk.WithTimeout(ctx, 5*time.Second)",
	After:  "ctx, cancel := clk.WithTimeout(ctx, cfg.DialTimeout)",

	words: durationTakers,
	check: checkHardcoded,
}

var durationTakers = slices.Concat(timeWaits, contextWaits, []string{"Wait", "Reset"})

func checkHardcoded(p *pass, n ast.Node, stack []ast.Node) {
	call, ok := n.(*ast.CallExpr)
	if !ok {
		return
	}
	e := p.file.Expr(call)
	name := e.Callee().Name()
	if !slices.Contains(durationTakers, name) {
		return
	}
	i := slices.IndexFunc(call.Args, func(arg ast.Expr) bool { return isFixed(e.Sub(arg)) })
	if i < 0 || !goesThroughClock(e, call.Args[:i]) {
		return
	}
	class := classOf(p.file, name, with(stack, call))
	if class == Replaceable {
		class = Essential
	}
	p.report(finding{
		at: call.Fun, subject: call, call: describe(e), class: class,
		message: describe(e) + " is given a constant duration, which no operator can change",
	})
}

// isFixed reports whether e is a constant other than zero, or x.Now().Add of one.
func isFixed(e source.Expr) bool {
	if x, name, args := e.Method(); name == "Add" && len(args) == 1 && x.Callee().Name() == "Now" {
		e = e.Sub(args[0])
	}
	c := e.Constant()
	d, known := c.Duration()
	return c.Valid() && (!known || d != 0)
}

// goesThroughClock reports whether a call is on a Clock or a timer, or is
// handed a Clock before its duration.
func goesThroughClock(call source.Expr, leading []ast.Expr) bool {
	switch x, name, _ := call.Method(); {
	case name == "Reset":
		return isTimer(x)
	case name != "" && x.IsA(name, "Clock"):
		return true
	}
	return slices.ContainsFunc(leading, func(arg ast.Expr) bool { return call.Sub(arg).IsA("", "Clock") })
}
