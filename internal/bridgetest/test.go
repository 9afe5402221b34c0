package bridgetest

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/bridgectl/bridgectl/internal/wait"
	"github.com/bridgectl/bridgectl/testcontent"
	"github.com/bridgectl/bridgectl/transport"
)

// DefaultWindow stays under the 1,000 messages that brokers queue by default.
const DefaultWindow = 800

// A Test sends traffic into a bridge, and records what of it comes out.
type Test struct {
	Sending
	From     transport.Receiver
	Received io.Writer
	// Window bounds the messages that are sent and have not arrived.
	Window int
	// Stage is what the faults act on. Run starts and ends it.
	Stage  *Stage
	Faults []Fault
	// Progress, if set, is called every ProgressEvery while the traffic flows.
	Progress      func(Counts)
	ProgressEvery time.Duration
}

// ErrForeign ends a test that would consume what is not its own.
var ErrForeign = errors.New("the queue holds a message that is not test traffic, or the bridge removed a TID; it was released. Receive from a queue of its own")

// trial is the state of one run of a [Test].
type trial struct {
	Test
	tally          *tally
	tagger, prober *testcontent.Tagger
	probed         wait.Latch
	recorder       *recorder
	closers        []func() error // of the ends that are open
}

// Run returns a result if the traffic began to flow, however that ended.
// Without one, nothing is known of the bridge.
func (test Test) Run(ctx context.Context) (*Result, error) {
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	t := &trial{Test: test, tally: newTally(test.Patience, test.Window), tagger: testcontent.NewTagger(), prober: testcontent.NewTagger()}
	t.recorder = &recorder{patience: t.Patience, from: t.From, out: t.Received, keep: t.keep, wrote: t.wrote, fail: fail}
	defer t.Stage.end()
	defer t.closeEnds()
	if err := t.setUp(ctx, fail); err != nil {
		return nil, err
	}
	if err := t.probe(ctx); err != nil {
		return nil, err
	}
	outages, err := t.flow(ctx)
	cutShort := cmp.Or(context.Cause(ctx), err) // before closing, which a process may not survive
	t.closeEnds()
	if _, unwritten := errors.AsType[dumpError](cutShort); unwritten || errors.Is(cutShort, ErrForeign) {
		return nil, cutShort
	}
	if t.recorder.unwritten != nil {
		return nil, t.recorder.unwritten
	}
	return &Result{
		Counts: t.tally.counts(), Outages: outages, cutShort: cutShort, trouble: t.recorder.trouble(),
		firstFailure: t.tally.firstFailure, bypassed: t.Stage.bypassed(),
	}, nil
}

// setUp opens the ends that serve, then starts the stage, which may need them to
// become ready, and then opens the ends that connect.
func (t *trial) setUp(ctx context.Context, crashed func(error)) error {
	steps := []func() error{func() error { return t.Stage.begin(ctx, crashed) }}
	add := func(e end, open func(context.Context) error, closeIt func() error) {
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
	add(t.From, t.recorder.open, t.recorder.close)
	add(t.To, t.open, func() error { return closeEnd(t.Patience, t.To) })
	for _, step := range steps {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

func (t *trial) closeEnds() {
	for _, closeIt := range slices.Backward(t.closers) {
		_ = closeIt() // neither has anything left to lose, and a broker may be down for good
	}
	t.closers = nil
}

func (t *trial) keep(tid string) (bool, error) {
	switch {
	case strings.HasPrefix(tid, t.tagger.Run()):
		return true, nil
	case t.prober.Owns(tid):
		t.probed.Set(true)
	case tid == "" && Consumes(t.From):
		return false, ErrForeign
	default:
		t.tally.mu.Change(func() { t.tally.Ignored++ })
	}
	return false, nil
}

func (t *trial) wrote(tids []string) {
	numbers := make([]int, len(tids))
	for i, tid := range tids {
		numbers[i], _ = strconv.Atoi(strings.TrimPrefix(tid, t.tagger.Run()+"-")) // 0 is no message's
	}
	t.tally.arrive(numbers)
}

// flow sends the traffic, injects the faults, and waits for what is owed.
func (t *trial) flow(ctx context.Context) (outages []*Outage, err error) {
	if t.Progress != nil {
		defer t.showProgress(ctx)()
	}
	t.tally.holdFor(t.Faults)
	g, flowing := errgroup.WithContext(ctx)
	g.Go(func() error { return t.send(flowing, t.tagger, t.tally) })
	g.Go(func() (err error) {
		outages, err = t.inject(flowing)
		return err
	})
	if err := g.Wait(); err != nil {
		return outages, err
	}
	return outages, t.tally.settle(ctx)
}

func (t *trial) showProgress(ctx context.Context) (stop func()) {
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
