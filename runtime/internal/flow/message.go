package flow

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"sync"
	"sync/atomic"

	"github.com/bridgectl/bridgectl/internal/urltext"
	"github.com/bridgectl/bridgectl/runtime/store"
	"github.com/bridgectl/bridgectl/transport"
)

// A Message is a delivery in flight. It comes from a stream, which is told
// nothing but an acknowledgement, or from a caller, who is told any error.
type Message struct {
	transport.Delivery
	Key  store.Key // see [Sink.Key]
	size int

	lane   *lane      // of a stream's message
	answer chan error // of a caller's

	pending atomic.Int32 // the outlets that have yet to conclude
	mu      sync.Mutex
	errs    []error
}

// step runs the steps, and reports whether the message goes on to the outlets.
func (f *Flow) step(ctx context.Context, m *Message) bool {
	m.pending.Store(1)
	if m.Err != nil {
		f.conclude(ctx, m, store.Unreadable, transport.Permanent(m.Err))
		return false
	}
	e, err := m.Envelope, error(nil)
	if f.Steps != nil {
		e, err = f.Steps(ctx, e)
	}
	switch {
	case err == nil:
		if f.Sink.Key != nil {
			m.Key = f.Sink.Key(m.Envelope)
		}
		m.Envelope = e
		m.pending.Store(int32(len(f.Sink.Outlets)))
		return true
	case errors.Is(err, ErrStop):
		f.conclude(ctx, m, "", nil)
	case ctx.Err() != nil:
		f.conclude(ctx, m, "", context.Cause(ctx))
	default:
		f.conclude(ctx, m, "", transport.Permanent(err))
	}
	return false
}

// conclude takes the outcome of a message at a target or, with none, in the
// steps. What a caller would be refused becomes a dead letter for a stream.
func (f *Flow) conclude(ctx context.Context, m *Message, target string, err error) {
	if m.answer == nil && transport.IsPermanent(err) && f.DeadLetter(ctx, target, m.Envelope, err) {
		err = nil
	}
	if err != nil {
		if target != "" {
			err = fmt.Errorf("%s: %w", urltext.Display(target), err)
		}
		m.mu.Lock()
		m.errs = append(m.errs, err)
		m.mu.Unlock()
	}
	if m.pending.Add(-1) == 0 {
		f.settle(m, m.outcome())
	}
}

// outcome is permanent only if every target that did not accept the message refused it.
func (m *Message) outcome() error {
	for _, err := range m.errs {
		if !transport.IsPermanent(err) {
			return err
		}
	}
	return errors.Join(m.errs...)
}

// settle ends a message's flight. After an error, its source keeps it.
func (f *Flow) settle(m *Message, err error) {
	defer f.Release(m.size)
	if err == nil {
		f.Intake.Acknowledged.Add(1)
	}
	if m.answer != nil {
		if transport.IsPermanent(err) {
			f.Log.Warn("refused a message", "id", m.ID, "error", err)
		}
		m.answer <- err
		return
	}
	if err == nil {
		m.Ack()
	}
	m.lane.load.Add(-1)
}

// DeadLetter stores a message, trying for as long as it takes, and reports
// whether it did before ctx ended.
func (r *Route) DeadLetter(ctx context.Context, target string, e transport.Envelope, reason error) bool {
	for range r.Backoff.Attempts(ctx, r.Clock) {
		ids, err := r.DeadLetters.Swap(ctx, nil, r.Letter(target, e, reason))
		if err == nil {
			r.DeadLettered.Add(1)
			r.Log.Warn("dead-lettered a message", "letter", ids[0], "id", e.ID, "target", urltext.Display(target), "error", reason)
			return true
		}
		r.Log.Error("cannot write a dead letter; the message stays unacknowledged", "id", e.ID, "error", err)
	}
	return false
}

// An answered error has what the target said, which is for a dead letter and not for the log.
type answered interface {
	error
	Answer() string
}

// Letter returns the dead letter for a message.
func (r *Route) Letter(target string, e transport.Envelope, reason error) store.Letter {
	text := reason.Error()
	if a, ok := errors.AsType[answered](reason); ok && a.Answer() != "" {
		text += ": " + a.Answer()
	}
	return store.Letter{Route: r.ID, Target: target, Envelope: e, Reason: text, Time: r.Clock.Now()}
}

// Protect calls a user's code, and turns its panic into an error.
func (r *Route) Protect(f func() error) (err error) {
	defer func() {
		if value := recover(); value != nil {
			err = fmt.Errorf("%w: %v", ErrPanic, value)
			r.Log.Error("recovered from a panic", "error", err, "stack", string(debug.Stack()))
		}
	}()
	return f()
}
