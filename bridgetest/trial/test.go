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
	"github.com/bridgectl/bridgectl/bridgetest/record"
	"github.com/bridgectl/bridgectl/bridgetest/stage"
	"github.com/bridgectl/bridgectl/bridgetest/traffic"
	"github.com/bridgectl/bridgectl/testcontent"
	"github.com/bridgectl/bridgectl/transport"
)

// DefaultWindow stays under the 1,000 messages that brokers queue by default.
const DefaultWindow = 800

// A Test sends traffic into a bridge, and records what of it comes out.
type Test struct {
	ends.Patience
	traffic.Traffic
	To   transport.Sender
	From transport.Receiver
	// Checks are what the bridge has promised.
	Checks testcontent.Options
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
	w, err := folder.Create()
	if err != nil {
		return err
	}
	defer w.Close()
	run, err := test.run(ctx, w.Sent, w.Received, w.Ignored)
	if err != nil {
		return err
	}
	return w.Finish(test.Checks, run)
}

// running is the state of one run of a [Test].
type running struct {
	Test
	run      testcontent.Run
	tally    *tally
	tagger   *testcontent.Tagger
	probes   *probes
	others   *others
	sending  traffic.Sending
	recorder *record.Recorder
	closers  []func() error // of the ends that are open
}

func (test Test) run(ctx context.Context, sent, received, ignored io.Writer) (*testcontent.Run, error) {
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	t := &running{
		Test: test, tally: newTally(test.Patience, test.Window),
		tagger: testcontent.NewTagger(), probes: newProbes(), others: &others{out: ignored},
		sending: traffic.Sending{Patience: test.Patience, Traffic: test.Traffic, To: test.To, Out: sent},
	}
	t.recorder = &record.Recorder{Patience: t.Patience, From: t.From, Out: received, Sort: t.sort, Wrote: t.wrote, Fail: fail}
	defer t.Stage.End()
	defer t.closeEnds()
	if err := t.setUp(ctx, fail); err != nil {
		return nil, err
	}
	if err := t.probe(ctx); err != nil {
		return nil, err
	}
	err := t.flow(ctx)
	cutShort := cmp.Or(context.Cause(ctx), err) // before closing, which a process may not survive
	t.closeEnds()
	for _, err := range []error{cutShort, context.Cause(ctx)} {
		if _, unwritten := errors.AsType[ends.DumpError](err); unwritten || errors.Is(err, ErrForeign) {
			return nil, err
		}
	}
	t.conclude(cutShort)
	return &t.run, nil
}

// conclude adds the facts that are known only once the ends are closed.
func (t *running) conclude(cutShort error) {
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
	if trouble := t.recorder.Trouble(); trouble.Cause != "" {
		run.Troubles = append(run.Troubles, trouble)
	}
	run.Probes.Accepted, run.Probes.Lost = t.probes.count()
	run.Probes.Owed = t.ProbesOwed
	run.Others = t.others.count()
	run.UnusedLinks = t.Stage.Bypassed()
}

// setUp opens the ends that serve, then starts the stage, which may need them to
// become ready, and then opens the ends that connect.
func (t *running) setUp(ctx context.Context, crashed func(error)) error {
	steps := []func() error{func() error { return t.Stage.Begin(ctx, crashed) }}
	add := func(e ends.End, open func(context.Context) error, closeIt func() error) {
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
	add(t.From, t.recorder.Open, t.recorder.Close)
	add(t.To, t.sending.Open, func() error { return t.CloseEnd(t.To) })
	for _, step := range steps {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

func (t *running) closeEnds() {
	for _, closeIt := range slices.Backward(t.closers) {
		_ = closeIt() // neither has anything left to lose, and a broker may be down for good
	}
	t.closers = nil
}

// flow sends the traffic, injects the faults, and waits for what is owed.
func (t *running) flow(ctx context.Context) (err error) {
	if t.Progress != nil {
		defer t.showProgress(ctx)()
	}
	g, flowing := errgroup.WithContext(ctx)
	g.Go(func() error { return t.sending.Send(flowing, t.tagger, t.tally) })
	g.Go(func() error { return t.direct(flowing) })
	if err := g.Wait(); err != nil {
		return err
	}
	t.run.StillArriving, err = t.tally.settle(ctx, func() bool {
		_, lost := t.probes.count()
		return t.ProbesOwed && lost > 0
	})
	return err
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
