package bridgetest

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/bridgectl/bridgectl/internal/wait"
	"github.com/bridgectl/bridgectl/testcontent"
	"github.com/bridgectl/bridgectl/testcontent/dump"
	"github.com/bridgectl/bridgectl/transport"
)

// A Sending gives traffic to a target, and writes what became of each send. It
// tries none again, so every duplicate is the bridge's.
type Sending struct {
	Patience
	Traffic
	To  transport.Sender
	Out io.Writer
}

// Run sends until the traffic or ctx ends. Sends under way then still get their outcome.
func (s Sending) Run(ctx context.Context) (counts Counts, firstFailure, err error) {
	if err := s.open(ctx); err != nil {
		return counts, nil, err
	}
	t := newTally(s.Patience, 0)
	err = errors.Join(s.send(ctx, testcontent.NewTagger(), t), closeEnd(s.Patience, s.To))
	return t.Counts, t.firstFailure, err
}

func (s Sending) open(ctx context.Context) error {
	err := s.To.Open(ctx)
	if err == nil {
		if err = awaitSession(ctx, s.Patience, s.To); err != nil {
			err = errors.Join(err, closeEnd(s.Patience, s.To))
		}
	}
	if err != nil {
		return fmt.Errorf("cannot send: %w", err)
	}
	return nil
}

// The bounds of a batch, and of the messages that are made ahead of it.
const (
	batchSize  = 256
	batchBytes = 4 << 20
)

func (s Sending) send(ctx context.Context, tagger *testcontent.Tagger, t *tally) error {
	g, ctx := errgroup.WithContext(ctx)
	ahead := min(batchSize, batchBytes/(s.Size+1))
	if s.Rate > 0 {
		ahead = int(min(float64(ahead), s.Rate/100)) // or a pause would end in a burst
	}
	ready := make(chan transport.Envelope, ahead)
	g.Go(func() error {
		defer close(ready)
		return s.produce(ctx, tagger, ready)
	})
	g.Go(func() error { return s.consume(ctx, ready, t) })
	err := g.Wait()
	t.mu.Change(func() { t.finished = err == nil })
	return err
}

func (s Sending) produce(ctx context.Context, tagger *testcontent.Tagger, ready chan<- transport.Envelope) error {
	var pacer *wait.Pacer
	if s.Rate > 0 {
		pacer = wait.NewPacer(s.Clock, time.Duration(float64(time.Second)/s.Rate))
	}
	for e, err := range s.messages(tagger) {
		if err == nil && pacer != nil && pacer.Wait(ctx) != nil {
			return context.Cause(ctx)
		}
		if err != nil {
			return err
		}
		select {
		case ready <- e:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	return nil
}

// afterFailure keeps a target that refuses at once from using up the run in no time.
var afterFailure = wait.Backoff{Min: time.Millisecond, Max: 10 * time.Millisecond}

func (s Sending) consume(ctx context.Context, ready <-chan transport.Envelope, t *tally) error {
	var (
		batch    []transport.Envelope
		lines    []byte
		failures int
	)
	for first := range ready {
		room, err := t.admit(ctx)
		if err != nil || ctx.Err() != nil {
			return context.Cause(ctx)
		}
		batch = append(batch[:0], first)
		for range min(len(ready), room-1, s.To.Window()-1) {
			batch = append(batch, <-ready)
		}
		t.hand(len(batch))
		began := s.Clock.Now()
		errs := s.attempt(ctx, batch)
		lines = lines[:0]
		for i, e := range batch {
			lines = dump.Append(lines, e, began, statusOf(errs, i))
		}
		if _, err := s.Out.Write(lines); err != nil {
			return dumpError{err}
		}
		if err := t.sent(len(batch), errs, began); err != nil {
			return err
		}
		if failures++; statusOf(errs, len(batch)-1) != dump.Unknown {
			failures = 0
		} else if afterFailure.Wait(ctx, s.Clock, failures) != nil {
			return context.Cause(ctx)
		}
	}
	return nil
}

// attempt gives a batch the timeout or, once ctx ends, the quiet period.
func (s Sending) attempt(ctx context.Context, batch []transport.Envelope) []error {
	sending, cancel := s.Clock.WithTimeout(context.WithoutCancel(ctx), s.Timeout)
	defer cancel()
	defer context.AfterFunc(ctx, func() { s.Clock.AfterFunc(s.Quiet, cancel) })()
	return s.To.Send(sending, batch)
}
