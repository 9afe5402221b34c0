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
		"The rule finds each wait that only real time can end: a sleep, a receive from a real\n" +
		"timer or ticker, or a wait for a context or a channel that only a timeout ends. A timeout\n" +
		"beside other cases of a `select` is fine, and so is a wait on a fake clock.\n\n" +
		"The rule skips code that runs only inside a `testing/synctest` bubble, even through\n" +
		"your own wrappers. It reports a helper that also runs outside one.",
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
