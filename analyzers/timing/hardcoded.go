package timing

import (
	"go/ast"
	"go/constant"
	"slices"

	"golang.org/x/tools/go/ast/inspector"

	"github.com/bridgectl/bridgectl/analyzers/internal/typed"
	"github.com/bridgectl/bridgectl/analyzers/policy"
)

// HardcodedDuration demands that waits can be configured.
var HardcodedDuration = register(&Rule{
	Name:    "hardcoded-duration",
	OptIn:   true,
	Applies: policy.Production,
	Summary: "The length of a wait or a timeout comes from configuration.",
	Why: "The right timeout depends on where the program runs. An operator cannot change a\n" +
		"constant without a new release.\n\n" +
		"The rule finds a constant other than zero given to a Clock's waits and timeouts, to\n" +
		"a raw call that `allow` lets pass, to a helper such as `clock.Wait(ctx, clk, d)`, or\n" +
		"to `Reset` on a timer. A constant as the default value of a setting is fine.",
	Before: "ctx, cancel := clk.WithTimeout(ctx, 5*time.Second)",
	After:  "ctx, cancel := clk.WithTimeout(ctx, cfg.DialTimeout)",

	rank:   4,
	search: func(_ *scope, f *typed.File) []int { return f.Mentions(durationTakers...) },
	nodes:  []ast.Node{(*ast.CallExpr)(nil)},
	check:  checkHardcoded,
})

var durationTakers = append(rawWaits.names(), "Timer", "Ticker", "Wait", "Reset")

func checkHardcoded(p *pass, at inspector.Cursor) {
	call := at.Node().(*ast.CallExpr)
	name := headName(call.Fun)
	if !slices.Contains(durationTakers, name) || p.reported[call] {
		return
	}
	i := slices.IndexFunc(call.Args, p.isFixed)
	if i < 0 || !p.startsWait(call, call.Args[:i]) {
		return
	}
	class := classOf(name, at)
	if class == Replaceable {
		class = Essential
	}
	p.report(finding{
		at: call.Fun, subject: call, call: describe(call), class: class,
		message: describe(call) + " is given a constant duration, which no operator can change",
	})
}

// isFixed reports whether e is a constant duration other than zero, or
// x.Now().Add of one, also by way of a local variable.
func (u *unit) isFixed(e ast.Expr) bool {
	if x, name, args := methodCall(e); name == "Add" && len(args) == 1 && headName(x) == "Now" {
		e = args[0]
	}
	return isDuration(u.TypeOf(e)) && u.always(e, func(origin ast.Expr) bool {
		value := u.Constant(origin)
		return value != nil && constant.ToInt(value).Kind() == constant.Int && constant.Sign(value) != 0
	})
}

// startsWait reports whether a call is a raw wait, is on a Clock or a timer, or
// is handed a Clock before its duration.
func (u *unit) startsWait(call *ast.CallExpr, leading []ast.Expr) bool {
	if _, raw := rawWaits.named(u, call.Fun); raw {
		return true
	}
	switch x, name, _ := methodCall(call); {
	case name == "Reset":
		return isTimer(u.TypeOf(x))
	case name != "" && isClock(u.TypeOf(x)), u.callsUnknownClock(call, rawWaits["time"]...):
		return true
	}
	return slices.ContainsFunc(leading, func(arg ast.Expr) bool { return isClock(u.TypeOf(arg)) })
}
