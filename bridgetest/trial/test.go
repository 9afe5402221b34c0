// Package trial puts tagged traffic through a bridge, breaks things along
// the way, and records the history from which package testcontent gives the verdict.
package trial

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/bridgectl/bridgectl/bridgetest/ends"
	"github.com/bridgectl/bridgectl/bridgetest/history"
	"github.com/bridgectl/bridgectl/bridgetest/stage"
	"github.com/bridgectl/bridgectl/bridgetest/traffic"
	"github.com/bridgectl/bridgectl/testcontent"
	"github.com/bridgectl/bridgectl/transport"
)

// DefaultWindow stays under the 1,000 messages that brokers queue by default.
const DefaultWindow = 800

// A Test sends traffic into a bridge, and records what of it comes out.
type Test struct {
	// Scenario is the name of its file, if it has one.
	Scenario string
	ends.Patience
	traffic.Traffic
	// To take turns to send, and each of the Branches must get it all. A test needs one of each.
	To       traffic.Sources
	Branches []Branch
	// ProbesOwed says that the bridge itself accepts what is sent, and no broker
	// that may have no subscriber yet. A probe that it accepts must then arrive.
	ProbesOwed bool
	// Window bounds the messages that are sent and have not arrived.
	Window int
	// Stage is what the faults act on. Run starts and ends it.
	Stage  stage.Stage
	Faults []Fault
	// Progress, if set, is called every ProgressEvery while the traffic flows.
	Progress      func(Counts)
	ProgressEvery time.Duration
}

// Run writes the history of one run to a folder. It succeeds if the traffic
// began to flow, however that ended. After an error, nothing is known of the bridge.
func (test Test) Run(ctx context.Context, folder history.Folder) error {
	w, err := folder.Create(len(test.Branches))
	if err != nil {
		return err
	}
	defer w.Close()
	branches, err := test.run(ctx, w.Sent, func(i int) (received, ignored io.Writer) { return w.Received[i], w.Ignored[i] })
	if err != nil {
		return err
	}
	return w.Finish(branches)
}

// running is the state of one run of a [Test].
type running struct {
	Test
	run        testcontent.Run // what holds for every branch
	tally      *tally
	tagger     *testcontent.Tagger
	prober     *testcontent.Tagger
	sending    traffic.Sending
	branches   []*branch
	closers    []func() error // of the ends that are open
	endFailure error          // of the first end that failed for good, once they are closed
}

func (test Test) run(ctx context.Context, sent io.Writer, dumpsOf func(branch int) (received, ignored io.Writer)) ([]history.Branch, error) {
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	t := &running{
		Test: test, tally: newTally(test.Patience, test.Window),
		tagger: testcontent.NewTagger(), prober: testcontent.NewTagger(),
		sending: traffic.Sending{Patience: test.Patience, Traffic: test.Traffic, To: test.To, Out: sent},
	}
	for i, b := range test.Branches {
		received, ignored := dumpsOf(i)
		if err := t.addBranch(b, received, ignored, fail); err != nil {
			return nil, err
		}
	}
	t.allowRaw(false)
	models, err := t.chooseProbes(ctx)
	if err != nil {
		return nil, err
	}
	if err := t.bindAnswers(); err != nil {
		return nil, err
	}
	defer t.Stage.End()
	defer t.closeEnds()
	if err := t.setUp(ctx, fail); err != nil {
		return nil, err
	}
	if err := t.probe(ctx, models); err != nil {
		return nil, err
	}
	t.allowRaw(t.carriesRaw())
	err = t.flow(ctx)
	t.run.Ended = t.Clock.Now()
	cutShort := cmp.Or(context.Cause(ctx), err) // before closing, which a process may not survive
	t.closeEnds()
	cutShort = cmp.Or(cutShort, t.endFailure)
	for _, err := range []error{cutShort, context.Cause(ctx)} {
		if _, unwritten := errors.AsType[ends.DumpError](err); unwritten || errors.Is(err, ErrForeign) {
			return nil, err
		}
	}
	return t.conclude(cutShort), nil
}

// conclude adds the facts that are known only once the ends are closed.
func (t *running) conclude(cutShort error) (branches []history.Branch) {
	run := &t.run
	switch {
	case errors.Is(cutShort, context.Canceled):
		run.EndedEarly = "the run was interrupted"
	case cutShort != nil:
		run.EndedEarly = "the run ended early: " + cutShort.Error()
	}
	if failure := cmp.Or(t.tally.unexcused, t.tally.FirstFailure); failure != nil {
		run.FirstFailure = failure.Error()
	}
	if len(t.To) > 1 {
		run.Sources = len(t.To)
	}
	run.Scenario = t.Scenario
	for _, to := range t.To {
		run.SentTo = append(run.SentTo, transport.CapabilitiesOf(to).Address.Display)
	}
	run.UnusedLinks = t.Stage.Bypassed()
	for _, b := range t.branches {
		branches = append(branches, b.facts(*run))
	}
	return branches
}

// setUp opens the ends that serve, then starts the stage, which may need them to
// become ready, and then opens the ends that connect.
func (t *running) setUp(ctx context.Context, crashed func(error)) error {
	steps := []func() error{func() error { return t.Stage.Begin(ctx, crashed) }}
	add := func(e ends.End, open func(context.Context) error, closeIt func() error) {
		if !ends.OnFailure(e, crashed) {
			closeIt = ignoringError(closeIt) // it has nothing left to lose, and a broker may be down for good
		}
		at := 0
		if _, connects := e.(transport.Session); connects {
			at = len(steps)
		}
		steps = slices.Insert(steps, at, func() error {
			err := open(ctx)
			if err == nil {
				t.closers = append(t.closers, closeIt)
			}
			return err
		})
	}
	for _, b := range t.branches {
		add(b.From, b.recorder.Open, b.recorder.Close)
	}
	for _, to := range t.To {
		add(to, traffic.Sending{Patience: t.Patience, To: to}.Open, func() error { return t.CloseEnd(to) })
	}
	for _, step := range steps {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

func ignoringError(f func() error) func() error {
	return func() error {
		_ = f()
		return nil
	}
}

func (t *running) closeEnds() {
	for _, closeIt := range slices.Backward(t.closers) {
		t.endFailure = cmp.Or(t.endFailure, closeIt())
	}
	t.closers = nil
}

// flow sends the traffic, injects the faults, and waits for what is owed.
func (t *running) flow(ctx context.Context) error {
	if t.Progress != nil {
		defer t.showProgress(ctx)()
	}
	g, flowing := errgroup.WithContext(ctx)
	g.Go(func() error { return t.sending.Send(flowing, t.tagger, t.tally) })
	g.Go(func() error { return t.direct(flowing) })
	if err := g.Wait(); err != nil {
		return err
	}
	var settling errgroup.Group
	for _, b := range t.branches {
		settling.Go(func() error { return t.tally.settle(ctx, b.arrivals, b.owesProbes) })
	}
	return settling.Wait()
}

func (t *running) showProgress(ctx context.Context) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	done := make(chan struct{})
	go func() {
		defer close(done)
		ticker := t.Clock.NewTicker(t.ProgressEvery)
		defer ticker.Stop()
		for {
			select {
			case <-ticker.C():
				t.Progress(t.tally.counts())
			case <-ctx.Done():
				return
			}
		}
	}()
	return func() {
		cancel()
		<-done
	}
}
