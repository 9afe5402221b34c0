package timing

import (
	"go/ast"

	"golang.org/x/tools/go/ast/inspector"

	"github.com/bridgectl/bridgectl/analyzers/policy"
)

// WallClock bans reading the real clock outside the Clock.
var WallClock = register(&Rule{
	Name:    "wall-clock",
	OptIn:   true,
	Applies: policy.Production,
	Summary: "Production code reads the time from a Clock.",
	Why: "Code that waits on a fake clock and reads the real one sees two different times,\n" +
		"so its expiries and rate limits cannot be tested.\n\n" +
		"The rule finds `time.Now`, `time.Since` and `time.Until`.",
	Before: "expired := time.Since(entry.stored) > ttl",
	After:  "expired := clk.Now().Sub(entry.stored) > ttl",

	rank:   5,
	search: clockReads.search,
	nodes:  referenceNodes,
	check:  checkWallClock,
})

var clockReads = functions{"time": {"Now", "Since", "Until"}}

func checkWallClock(p *pass, at inspector.Cursor) {
	if call, ok := clockReads.referredTo(p.unit, at); ok && !p.policy.Allows(call) {
		p.report(finding{
			at: at.Node().(ast.Expr), subject: useOf(at).Node(), call: call, class: Essential,
			message: call + " reads the real clock, which no test can control",
		})
	}
}
