package timing

import (
	"go/ast"

	"github.com/bridgectl/bridgectl/analyzers/policy"
)

// WallClock is the rule of that name.
var WallClock = &Rule{
	Name:    "wall-clock",
	OptIn:   true,
	Applies: policy.Production,
	Summary: "Production code reads the time from a Clock.",
	Why: "Code that waits on a fake clock and reads the real one sees two different times,\n" +
		"so its expiries and rate limits cannot be tested.\n\n" +
		"The rule finds `time.Now`, `time.Since` and `time.Until`.",
	Before: "expired := time.Since(entry.stored) > ttl",
	After:  "expired := clk.Now().Sub(entry.stored) > ttl",

	words:   timeReads,
	imports: []string{"time"},
	check:   checkWallClock,
}

var timeReads = []string{"Now", "Since", "Until"}

func checkWallClock(p *pass, n ast.Node, stack []ast.Node) {
	if ref, ok := p.reference(n, stack); ok && ref.Imports("time", timeReads...) {
		call := "time." + ref.Name()
		p.report(finding{
			at: ref.Node, subject: useOf(ref.Node, stack), call: call, class: Essential,
			message: call + " reads the real clock, which no test can control",
		})
	}
}
