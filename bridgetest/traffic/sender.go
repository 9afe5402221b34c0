package traffic

import (
	"context"
	"fmt"
	"time"

	"github.com/bridgectl/bridgectl/bridgetest/ends"
	"github.com/bridgectl/bridgectl/internal/wait"
	"github.com/bridgectl/bridgectl/testcontent/dump"
	"github.com/bridgectl/bridgectl/transport"
)

// A sender is the loop that turns messages into batches, and those into a dump.
type sender struct {
	Sending
	director Director
	ready    <-chan transport.Envelope

	pacer    *wait.Pacer // nil for no limit
	messages []transport.Envelope
	lines    []byte

	failures     int         // batches in a row that had no answer
	failingSince []time.Time // of each source; zero if its last batch had a success
}

// afterFailure keeps a target that refuses at once from using up the run in no time.
var afterFailure = wait.Backoff{Min: time.Millisecond, Max: 10 * time.Millisecond}

func (s *sender) run(ctx context.Context) error {
	sources, _ := s.To.(Sources)
	s.failingSince = make([]time.Time, max(len(sources), 1))
	if s.Rate > 0 {
		s.pacer = wait.NewPacer(s.Clock, time.Duration(float64(time.Second)/s.Rate))
	}
	for {
		if err := s.gather(ctx); err != nil || len(s.messages) == 0 {
			return err
		}
		batch, err := s.send(ctx)
		if err != nil {
			return err
		}
		if err := s.giveUp(batch, s.director.End(batch)); err != nil {
			return err
		}
		if batch.Status(batch.Len-1) != dump.Unknown {
			s.failures = 0
			continue
		}
		s.failures++
		if afterFailure.Wait(ctx, s.Clock, s.failures) != nil {
			return context.Cause(ctx)
		}
	}
}

// gather takes the messages of the next batch: none at the end.
func (s *sender) gather(ctx context.Context) error {
	s.messages = s.messages[:0]
	n, hurry, err := s.director.Admit(ctx)
	if err != nil || n == 0 {
		return err
	}
	select {
	case first := <-s.ready:
		s.messages = append(s.messages, first)
	case <-ctx.Done():
	}
	n = min(n, 1+len(s.ready), s.To.Window())
	if s.pacer != nil && !hurry {
		n, _ = s.pacer.WaitForSome(ctx, n) // it fails only if ctx has ended
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	for range n - 1 {
		s.messages = append(s.messages, <-s.ready)
	}
	return nil
}

// send gives the messages the timeout or, once ctx ends, the quiet period.
func (s *sender) send(ctx context.Context) (Batch, error) {
	sending, cancel := s.Clock.WithTimeout(context.WithoutCancel(ctx), s.Timeout)
	defer cancel()
	defer context.AfterFunc(ctx, func() { s.Clock.AfterFunc(s.Quiet, cancel) })()

	s.director.Begin(len(s.messages))
	batch := Batch{Len: len(s.messages), Began: s.Clock.Now(), Messages: s.messages}
	batch.Errors = s.To.Send(sending, s.messages)

	s.lines = s.lines[:0]
	for i, e := range s.messages {
		s.lines = dump.Append(s.lines, e, batch.Began, batch.Status(i))
	}
	if _, err := s.Out.Write(s.lines); err != nil {
		return batch, ends.DumpError{Err: err}
	}
	return batch, nil
}

// giveUp fails once no send of some source has succeeded for the timeout.
func (s *sender) giveUp(b Batch, excusedUntil time.Time) error {
	sources := len(s.failingSince)
	// Sources take turns, so every so many messages of a batch are one's.
	for first := range min(sources, b.Len) {
		source := SourceOf(s.messages[first].ID, sources)
		var failure error
		for i := first; i < b.Len; i += sources {
			if b.Status(i) == dump.Acked {
				failure = nil
				break
			}
			failure = b.Errors[i]
		}
		since := &s.failingSince[source]
		if failure == nil {
			*since = time.Time{}
			continue
		}
		if since.IsZero() {
			*since = b.Began
		}
		if s.Clock.Now().Sub(wait.Latest(*since, excusedUntil)) < s.Timeout {
			continue
		}
		if sources > 1 {
			return fmt.Errorf("no send of source %d has succeeded for %s: %w", source+1, s.Timeout, failure)
		}
		return fmt.Errorf("no send has succeeded for %s: %w", s.Timeout, failure)
	}
	return nil
}
