package traffic

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/bridgectl/bridgectl/bridgetest/ends"
	"github.com/bridgectl/bridgectl/testcontent"
	"github.com/bridgectl/bridgectl/testcontent/dump"
	"github.com/bridgectl/bridgectl/transport"
)

// A Sending gives traffic to a target, and writes what became of each send. It
// tries none again, so every duplicate is the bridge's.
type Sending struct {
	ends.Patience
	Traffic
	To  transport.Sender
	Out io.Writer
}

// A Director decides how much of the traffic is sent, and when.
type Director interface {
	// Admit waits until more may be sent, and says how many: none at the end.
	// With hurry, those are sent whatever the rate.
	Admit(ctx context.Context) (n int, hurry bool, err error)
	// Begin is told that n messages are about to be sent.
	Begin(n int)
	// End is told what became of them. It returns the time up to which a fault
	// excuses failures.
	End(b Batch) (excusedUntil time.Time)
}

// A Batch is messages that were sent together.
type Batch struct {
	Len   int
	Began time.Time
	// Messages are only to be read, and only until the next batch.
	Messages []transport.Envelope
	// Errors is nil if the target accepted them all.
	Errors []error
}

// Status says what became of one of the messages.
func (b Batch) Status(i int) dump.Status {
	switch {
	case b.Errors == nil || b.Errors[i] == nil:
		return dump.Acked
	case transport.IsPermanent(b.Errors[i]):
		return dump.Failed
	}
	return dump.Unknown
}

// Outcomes count sends.
type Outcomes struct {
	Acked, Failed, Unknown int
	FirstFailure           error
}

// Sent counts every send that has an outcome.
func (o Outcomes) Sent() int { return o.Acked + o.Failed + o.Unknown }

// Add counts a batch.
func (o *Outcomes) Add(b Batch) {
	for i := range b.Len {
		switch b.Status(i) {
		case dump.Acked:
			o.Acked++
			continue
		case dump.Failed:
			o.Failed++
		case dump.Unknown:
			o.Unknown++
		}
		if o.FirstFailure == nil {
			o.FirstFailure = b.Errors[i]
		}
	}
}

// counter is the director that sends so many.
type counter struct {
	Outcomes
	count int
}

func (c *counter) Admit(context.Context) (int, bool, error) { return c.count - c.Sent(), false, nil }
func (c *counter) Begin(int)                                {}

func (c *counter) End(b Batch) time.Time {
	c.Add(b)
	return time.Time{}
}

// Run sends Count messages, unless ctx ends. Sends under way then still get their outcome.
func (s Sending) Run(ctx context.Context) (Outcomes, error) {
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	ends.OnFailure(s.To, fail)
	if err := s.Open(ctx); err != nil {
		return Outcomes{}, err
	}
	c := &counter{count: s.Count}
	err := s.Send(ctx, testcontent.NewTagger(), c)
	if closing := s.CloseEnd(s.To); !errors.Is(err, closing) {
		err = errors.Join(err, closing)
	}
	return c.Outcomes, err
}

// Open returns once the target can be sent to.
func (s Sending) Open(ctx context.Context) error {
	if err := s.To.Open(ctx); err != nil {
		return fmt.Errorf("cannot send: %w", err)
	}
	if err := s.AwaitSession(ctx, s.To); err != nil {
		return fmt.Errorf("cannot send: %w", errors.Join(err, s.CloseEnd(s.To)))
	}
	return nil
}

// The bounds of a batch, and of the messages that are made ahead of it.
const (
	batchSize  = 256
	batchBytes = 4 << 20
)

// Send sends what a director admits to a target that is open. It gives up once
// no send has succeeded for the timeout, with no fault to explain that.
func (s Sending) Send(ctx context.Context, tagger *testcontent.Tagger, d Director) error {
	g, ctx := errgroup.WithContext(ctx)
	making, enough := context.WithCancel(ctx)
	ready := make(chan transport.Envelope, min(batchSize, batchBytes/(s.Size+1)))
	g.Go(func() error { return s.makeMessages(making, tagger, ready) })
	g.Go(func() error {
		defer enough()
		return (&sender{Sending: s, director: d, ready: ready}).run(ctx)
	})
	return g.Wait()
}

func (s Sending) makeMessages(ctx context.Context, tagger *testcontent.Tagger, ready chan<- transport.Envelope) error {
	for e, err := range s.Messages(tagger) {
		if err != nil {
			return err
		}
		select {
		case ready <- e:
		case <-ctx.Done():
			return nil
		}
	}
	return nil
}
