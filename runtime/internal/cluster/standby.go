package cluster

import (
	"context"
	"errors"

	"github.com/bridgectl/bridgectl/clock"
	"github.com/bridgectl/bridgectl/transport"
)

const forwardAttempts = 3

// Deliver implements [transport.Intake]. A standby opens no source that would call it.
func (*Supervisor) Deliver(context.Context, transport.Delivery) error { return errors.ErrUnsupported }

// Serve implements [transport.Intake].
func (s *Supervisor) Serve(caller context.Context, read func() (transport.Envelope, error)) error {
	if f := s.Owned(); f != nil {
		return f.Serve(caller, read)
	}
	e, err := s.gate.Admit(caller, s.MaxInFlight, read)
	if err != nil {
		return err
	}
	defer s.gate.Release(len(e.Payload))
	ctx, cancel := context.WithCancel(caller)
	defer cancel()
	defer context.AfterFunc(s.work, cancel)()
	err = context.Canceled // if there is no attempt
	for attempt := range s.route.Backoff.Attempts(ctx, s.route.Clock) {
		err = s.passOn(ctx, e)
		if err == nil || transport.IsPermanent(err) || attempt.Number == forwardAttempts {
			break
		}
		s.locator.Forget()
	}
	return err
}

// passOn gives a message to the owner, which this instance may have become.
func (s *Supervisor) passOn(ctx context.Context, e transport.Envelope) error {
	if f := s.Owned(); f != nil {
		return f.Serve(ctx, func() (transport.Envelope, error) { return e, nil })
	}
	owner, err := s.locator.Owner(ctx)
	if err != nil {
		return err
	}
	if owner == s.Lease.Holder {
		return errNoOwner // it is about to be this one, or just was
	}
	// An owner may hold a message for long, so only its loss of the lease ends the wait.
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	go func() {
		for clock.Wait(ctx, s.route.Clock, s.locator.CacheTTL) == nil {
			if now, _ := s.locator.Owner(ctx); now != owner {
				cancel(errNoOwner)
			}
		}
	}()
	err = Forward(ctx, s.client, owner, s.route.ID, e)
	if err == nil {
		s.Forwarded.Add(1)
	}
	return err
}
