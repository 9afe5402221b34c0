package bridgetest

import (
	"context"
	"errors"
	"fmt"
	"io"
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
}

// Run returns a result if the traffic began to flow, however that ended.
// Without one, nothing is known of the bridge.
func (test Test) Run(ctx context.Context) (_ *Result, err error) {
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	defer test.Stage.end()
	if err := test.Stage.begin(ctx, fail); err != nil {
		return nil, err
	}
	t := &trial{Test: test, tally: newTally(test.Patience, test.Window), tagger: testcontent.NewTagger(), prober: testcontent.NewTagger()}
	t.recorder = &recorder{patience: t.Patience, from: t.From, out: t.Received, keep: t.keep, wrote: t.wrote, fail: fail}
	if err := t.recorder.open(ctx); err != nil {
		return nil, err
	}
	if err := t.open(ctx); err != nil {
		return nil, errors.Join(err, t.recorder.close())
	}
	result := new(Result)
	if err = t.probe(ctx); err == nil {
		result.Outages, result.cutShort = t.flow(ctx)
	}
	// Neither end has anything left to lose, and a broker may be down for good.
	_, _ = t.recorder.close(), closeEnd(t.Patience, t.To)
	if cause := context.Cause(ctx); errors.Is(cause, ErrForeign) {
		return nil, cause
	} else if err != nil {
		return nil, err
	} else if cause != nil {
		result.cutShort = cause
	}
	result.Counts, result.firstFailure, result.disorder = t.tally.Counts, t.tally.firstFailure, t.tally.disorder
	result.trouble = t.recorder.trouble()
	return result, nil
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
		t.tally.change(func() { t.tally.Ignored++ })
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

var betweenProbes = wait.Backoff{Min: 50 * time.Millisecond, Max: 500 * time.Millisecond}

// probe sends messages like those of the run, and under another name, until one arrives.
func (t *trial) probe(ctx context.Context) error {
	probing, cancel := t.Clock.WithTimeout(ctx, t.Timeout)
	defer cancel()
	traffic, attempts, accepted := t.Traffic, 0, 0
	traffic.Count = 1
	var refusal error
	for probing.Err() == nil && !transport.IsPermanent(refusal) {
		for e, err := range traffic.messages(t.prober) {
			if err != nil {
				return err
			}
			if err := transport.Send(probing, t.To, e); err == nil {
				accepted++
			} else if refusal == nil || probing.Err() == nil {
				refusal = err
			}
		}
		attempts++
		timer := t.Clock.NewTimer(betweenProbes.Delay(attempts))
		select {
		case <-t.probed.Done():
		case <-timer.C():
		case <-probing.Done():
		}
		if timer.Stop(); wait.Closed(t.probed.Done()) {
			return nil
		}
	}
	switch ignored := t.tally.counts().Ignored; {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case accepted == 0:
		return fmt.Errorf("the path is not live: the probe could not be sent: %w", refusal)
	case ignored > 0:
		return fmt.Errorf("the path is not live: no probe arrived within %s, though %d other messages did; does the bridge drop both the header %s and the field %s?",
			t.Timeout, ignored, testcontent.TIDHeader, testcontent.TIDField)
	}
	return fmt.Errorf("the path is not live: %d probes were accepted, and none arrived within %s; is the bridge running, and does it connect these two URLs?", accepted, t.Timeout)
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
