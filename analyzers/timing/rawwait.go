package timing

import (
	"go/ast"
	"slices"

	"github.com/bridgectl/bridgectl/analyzers/policy"
	"github.com/bridgectl/bridgectl/analyzers/timing/internal/source"
)

// RawWait is the rule of that name.
var RawWait = &Rule{
	Name:    "raw-wait",
	Applies: policy.Production,
	Summary: "Production code waits through a Clock, never on the real one.",
	Why: "A test cannot move the real clock, so code that waits on it can only be tested\n" +
		"by sleeping: slowly, and wrongly on a busy machine.\n\n" +
		"The rule finds every call of, or reference to, `time.Sleep`, `After`, `AfterFunc`,\n" +
		"`Tick`, `NewTimer` and `NewTicker`, and `context.WithTimeout`, `WithDeadline` and\n" +
		"their `Cause` forms, also through an alias or a dot import. A function value is\n" +
		"reported where it is taken, not where it is called.",
	Before: "time.Sleep(backoff)",
	After:  "if err := clock.Wait(ctx, clk, backoff); err != nil {\n\treturn err\n}",

	words:   slices.Concat(timeWaits, contextWaits),
	imports: []string{"time", "context"},
	check:   checkRawWait,
}

var (
	timeWaits    = []string{"Sleep", "After", "AfterFunc", "Tick", "NewTimer", "NewTicker"}
	contextWaits = []string{"WithTimeout", "WithDeadline", "WithTimeoutCause", "WithDeadlineCause"}
)

func checkRawWait(p *pass, n ast.Node, stack []ast.Node) {
	ref, ok := p.reference(n, stack)
	if !ok {
		return
	}
	call, ok := rawName(ref)
	if !ok {
		return
	}
	message := call + " waits on the real clock, which no test can control"
	if ref.Name() == "Sleep" {
		message = call + " cannot be cancelled, and no test can skip it"
	}
	use := useOf(ref.Node, stack)
	p.report(finding{at: ref.Node, subject: use, call: call, message: message, class: classOf(p.file, ref.Name(), with(stack, use))})
}

// rawName returns the usual spelling of the banned function that ref names.
func rawName(ref source.Expr) (string, bool) {
	switch {
	case ref.Imports("time", timeWaits...):
		return "time." + ref.Name(), true
	case ref.Imports("context", contextWaits...):
		return "context." + ref.Name(), true
	}
	return "", false
}
