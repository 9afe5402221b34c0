package timing

import (
	"slices"

	"golang.org/x/tools/go/ast/inspector"

	"github.com/bridgectl/bridgectl/analyzers/internal/typed"
	"github.com/bridgectl/bridgectl/analyzers/policy"
)

// TestSleep bans waiting for real time to pass in a test.
var TestSleep = register(&Rule{
	Name:    "test-sleep",
	Applies: policy.Test,
	Summary: "A test waits for a signal, not for time to pass.",
	Why: "A sleep is a guess at how long something takes. It is too long on every good run\n" +
		"and too short on the bad one, so the suite is both slow and flaky.\n\n" +
		"The rule finds each wait that only real time can end: `time.Sleep`, a receive from or a\n" +
		"`range` over a real timer or ticker, also one that a helper returns, a wait for a context\n" +
		"or a channel that only a timeout or an `AfterFunc` ends, a `select` with no other case\n" +
		"that can fire, and a sleep through the real Clock. A timeout beside other cases is\n" +
		"fine, and so is a wait on a fake clock.\n\n" +
		"Code that runs only inside a `testing/synctest` bubble takes no real time, and is not\n" +
		"reported. The rule follows it there through wrappers in any package of the repository,\n" +
		"helpers, methods and tables. A helper that also runs outside a bubble is reported.",
	Before: "go server.Run(ctx)\ntime.Sleep(100 * time.Millisecond)",
	After:  "go server.Run(ctx)\n<-server.Started()",

	rank:   3,
	search: searchTestSleep,
	nodes:  slices.Concat(referenceNodes, waitNodes),
	check:  checkTestSleep,
})

func searchTestSleep(s *scope, f *typed.File) []int {
	v := s.vocabularyOf(f)
	return slices.Concat(f.Mentions(append(v.sleepers.sorted(), "Sleep")...), receiving(f, v.timerOffsets[f]), searchAlarms(f))
}

func checkTestSleep(p *pass, at inspector.Cursor) {
	f, ok := p.pureWait(at)
	if ok && !p.inBubble(at) {
		f.class = Replaceable
		f.message = f.call + " makes this test slow when it passes and flaky under load"
		p.report(f)
	}
}
