package timing

import (
	"go/ast"

	"golang.org/x/tools/go/ast/inspector"

	"github.com/bridgectl/bridgectl/analyzers/policy"
)

// RawWait bans waits on the real clock outside the Clock.
var RawWait = register(&Rule{
	Name:    "raw-wait",
	Applies: policy.Production,
	Summary: "Production code waits through a Clock, never on the real one.",
	Why: "A test cannot move the real clock, so code that waits on it can only be tested\n" +
		"by sleeping: slowly, and wrongly on a busy machine.\n\n" +
		"The rule finds every call of, or reference to, `time.Sleep`, `After`, `AfterFunc`,\n" +
		"`Tick`, `NewTimer` and `NewTicker`, and `context.WithTimeout`, `WithDeadline` and\n" +
		"their `Cause` forms, also through an alias or a dot import.\n\n" +
		"`allow` in `audit/timing.yaml` lets some of these calls pass everywhere.",
	Before: "time.Sleep(backoff)",
	After:  "if err := clock.Wait(ctx, clk, backoff); err != nil {\n\treturn err\n}",

	rank:   1,
	search: rawWaits.search,
	nodes:  referenceNodes,
	check:  checkRawWait,
})

var rawWaits = functions{
	"time":    {"Sleep", "After", "AfterFunc", "Tick", "NewTimer", "NewTicker"},
	"context": {"WithTimeout", "WithDeadline", "WithTimeoutCause", "WithDeadlineCause"},
}

func checkRawWait(p *pass, at inspector.Cursor) {
	call, ok := rawWaits.referredTo(p.unit, at)
	if !ok || p.policy.Allows(call) {
		return
	}
	message := call + " waits on the real clock, which no test can control"
	if call == "time.Sleep" {
		message = call + " cannot be cancelled, and no test can skip it"
	}
	use := useOf(at)
	p.report(finding{at: at.Node().(ast.Expr), subject: use.Node(), call: call, message: message, class: classOf(lastName(call), use)})
}
