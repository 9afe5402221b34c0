package runtime

import (
	"context"
	"errors"
	"net/http"

	"github.com/bridgectl/bridgectl/clock"
	"github.com/bridgectl/bridgectl/runtime/forward"
	"github.com/bridgectl/bridgectl/runtime/lease"
	"github.com/bridgectl/bridgectl/transport"
)

const forwardAttempts = 3

// Deliver implements [transport.Intake]. A standby opens no source that would call it.
func (candidacy) Deliver(context.Context, transport.Delivery) error { return errors.ErrUnsupported }

// Serve implements [transport.Intake].
func (c candidacy) Serve(caller context.Context, read func() (transport.Envelope, error)) error {
	if s := c.current.Load(); s != nil {
		return s.Serve(caller, read)
	}
	e, err := c.gate.admit(caller, c.route.MaxInFlight, read)
	if err != nil {
		return err
	}
	defer c.gate.release(len(e.Payload))
	ctx, cancel := context.WithCancel(caller)
	defer cancel()
	defer context.AfterFunc(c.ctx, cancel)()
	for attempt := 1; ; attempt++ {
		err := c.forward(ctx, e)
		if err == nil || transport.IsPermanent(err) || attempt == forwardAttempts {
			return err
		}
		if c.locator.Forget(); c.rt.backoff.Wait(ctx, c.rt.cfg.Clock, attempt) != nil {
			return err
		}
	}
}

func (c candidacy) forward(ctx context.Context, e transport.Envelope) error {
	if s := c.current.Load(); s != nil {
		return s.Serve(ctx, func() (transport.Envelope, error) { return e, nil })
	}
	owner, err := c.locator.Owner(ctx)
	if err != nil {
		return err
	}
	if owner == c.rt.holder {
		return lease.ErrNoOwner // it is about to be this one, or just was
	}
	// An owner may hold a message for long, so only its loss of the lease ends the wait.
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	go func() {
		for clock.Wait(ctx, c.rt.cfg.Clock, c.locator.CacheTTL) == nil {
			if now, _ := c.locator.Owner(ctx); now != owner {
				cancel(lease.ErrNoOwner)
			}
		}
	}()
	if err = forward.Send(ctx, c.rt.client, owner, c.route.ID, e); err == nil {
		c.counts.forwarded.Add(1)
	}
	return err
}

// Forwarded takes the messages that standbys forward. It must be served at
// [forward.Path] of [Config.Advertise], as package monitor does.
func (rt *Runtime) Forwarded() http.Handler {
	return forward.Handler(rt.holder.Secret, func(ctx context.Context, route string, read func() (transport.Envelope, error)) error {
		r, err := rt.Route(route)
		if err != nil {
			return err
		}
		if s := r.current.Load(); s != nil && r.route.Forwards() {
			return s.Serve(ctx, read)
		}
		return errors.New("this instance does not own the route")
	})
}
