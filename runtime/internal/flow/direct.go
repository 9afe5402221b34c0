package flow

import (
	"context"
	"errors"
	"fmt"

	"github.com/bridgectl/bridgectl/transport"
)

// Direct returns the sink that sends each message to every target.
func (r *Route) Direct(targets ...Target) (sink Sink) {
	for _, t := range targets {
		sink.Outlets = append(sink.Outlets, r.Sender(t).Outlet())
	}
	return sink
}

// A Sender sends a route's messages to one target.
type Sender struct {
	*Route
	Record *Record
	// Impatient refuses a message for good once the target has refused it a few
	// times. It is for messages that are dead letters already.
	Impatient bool

	target Target
	can    transport.Capabilities
	window int
}

// Sender returns the route's sender to a target.
func (r *Route) Sender(t Target) *Sender {
	return &Sender{Route: r, Record: r.Record(t.Name), target: t, can: transport.CapabilitiesOf(t.Sender), window: t.Sender.Window()}
}

// Outlet returns the outlet that holds each message until the target has it.
func (s *Sender) Outlet() Outlet {
	put := func(ctx, abort context.Context, b *Batch) { b.ConcludeAll(s.Try(ctx, abort, b)) }
	return Outlet{Target: s.target.Name, Window: s.window, Linger: s.can.Linger, Put: put}
}

// attempt sends a batch once. After ctx has ended, it waits for an answer that is
// on its way, and not for a connection.
func (s *Sender) attempt(ctx, abort context.Context, batch []transport.Envelope) []error {
	if session := s.can.Session; session != nil && ctx != abort {
		sending, cancel := context.WithCancel(abort)
		defer cancel()
		defer context.AfterFunc(ctx, func() {
			watch(sending, session, func(h transport.Health) bool { return h.Connected })
			cancel()
		})()
		abort = sending
	}
	return s.sendSafely(abort, batch)
}

// watch calls f with a session's health, now and at each change, until it returns false or ctx ends.
func watch(ctx context.Context, s transport.Session, f func(transport.Health) bool) {
	for changed := s.Changed(); ctx.Err() == nil && f(s.Health(ctx)); changed = s.Changed() {
		select {
		case <-changed:
		case <-ctx.Done():
		}
	}
}

// sendSafely sends the messages again one by one if the sender panics or
// miscounts, so that only the one to blame fails.
func (s *Sender) sendSafely(ctx context.Context, batch []transport.Envelope) (errs []error) {
	err := s.Protect(func() error {
		errs = s.target.Sender.Send(ctx, batch)
		if errs != nil && len(errs) != len(batch) {
			return fmt.Errorf("the sender gave %d outcomes for %d messages", len(errs), len(batch))
		}
		return nil
	})
	switch {
	case err == nil:
		return errs
	case len(batch) == 1:
		return []error{transport.Permanent(err)}
	}
	return transport.SendEach(ctx, batch, func(ctx context.Context, e transport.Envelope) error {
		return errors.Join(s.sendSafely(ctx, []transport.Envelope{e})...)
	})
}
