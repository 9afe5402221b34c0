package bridgetest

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

// An end is a sender or a receiver.
type end interface{ Close(context.Context) error }

// awaitSession waits until an open transport has all that it needs, if it has a session.
func awaitSession(ctx context.Context, p Patience, e end) error {
	s, ok := e.(transport.Session)
	if !ok {
		return nil
	}
	timer := p.Clock.NewTimer(p.Timeout)
	defer timer.Stop()
	for {
		changed := s.Changed()
		if s.Health(ctx).Subscribed {
			return nil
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

// closeEnd closes a transport, even if the run was interrupted.
func closeEnd(p Patience, e end) error {
	ctx, cancel := p.Clock.WithTimeout(context.Background(), p.Timeout)
	defer cancel()
	return e.Close(ctx)
}

// Consumes reports whether to receive a message there takes it from other readers.
func Consumes(r transport.Receiver) bool {
	c, ok := r.(transport.Consumer)
	return ok && c.Consumes()
}

// A dumpError is a failure to write a dump, after which the dump proves nothing.
type dumpError struct{ error }

func (e dumpError) Unwrap() error { return e.error }
