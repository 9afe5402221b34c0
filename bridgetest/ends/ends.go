// Package ends holds what a tester's sending end and its receiving end share:
// how long they wait, and how they open and close.
package ends

import (
	"context"
	"fmt"
	"time"

	"github.com/bridgectl/bridgectl/clock"
	"github.com/bridgectl/bridgectl/transport"
)

// Patience says how long to wait for what.
type Patience struct {
	Clock clock.Clock
	// Timeout is for a connection, an answer, or a message that is owed.
	Timeout time.Duration
	// Quiet is how long nothing must arrive for nothing more to be expected.
	Quiet time.Duration
}

// Default returns the patience of the commands.
func Default() Patience {
	return Patience{Clock: clock.Real{}, Timeout: 10 * time.Second, Quiet: time.Second}
}

// An End is a sender or a receiver.
type End interface{ Close(context.Context) error }

// AwaitSession waits until an open end has all that it needs, if it has a session.
func (p Patience) AwaitSession(ctx context.Context, e End) error {
	can := transport.CapabilitiesOf(e)
	s := can.Session
	if s == nil || can.OnFailure != nil { // which has all at Open, and reports its own failure
		return nil
	}
	timer := p.Clock.NewTimer(p.Timeout)
	defer timer.Stop()
	for {
		changed := s.Changed()
		switch h := s.Health(ctx); {
		case h.Subscribed:
			return nil
		case transport.IsPermanent(h.Err):
			return h.Err
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-timer.C():
			if err := s.Health(ctx).Err; err != nil {
				return fmt.Errorf("not ready after %s: %w", p.Timeout, err)
			}
			return fmt.Errorf("no answer within %s", p.Timeout)
		}
	}
}

// CloseEnd closes an end, even if the run was interrupted.
func (p Patience) CloseEnd(e End) error {
	ctx, cancel := p.Clock.WithTimeout(context.Background(), p.Timeout)
	defer cancel()
	return e.Close(ctx)
}

// OnFailure has f called if an end that is not yet open fails for good, and reports whether it can.
func OnFailure(e End, f func(error)) (canFail bool) {
	register := transport.CapabilitiesOf(e).OnFailure
	if register != nil {
		register(f)
	}
	return register != nil
}

// Consumes reports whether to receive a message there takes it from other readers.
func Consumes(r transport.Receiver) bool {
	return transport.CapabilitiesOf(r).Consumes
}

// A DumpError is a failure to write a dump, after which the dump proves nothing.
type DumpError struct{ Err error }

func (e DumpError) Error() string { return e.Err.Error() }
func (e DumpError) Unwrap() error { return e.Err }
