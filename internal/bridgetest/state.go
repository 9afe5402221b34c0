package bridgetest

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/bridgectl/bridgectl/clock"
	"github.com/bridgectl/bridgectl/internal/wait"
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

// A guarded is the lock of some state whose changes can be waited for.
type guarded struct {
	clock   clock.Clock
	changed wait.Signal
	mu      sync.Mutex
}

func (g *guarded) change(f func()) {
	defer g.changed.Notify()
	g.mu.Lock()
	defer g.mu.Unlock()
	f()
}

// errLate ends a wait at its deadline.
var errLate = errors.New("late")

// await calls check with the lock held, at each change, until it is done or the
// deadline that it last gave has passed. The zero time is no deadline.
func (g *guarded) await(ctx context.Context, check func() (done bool, deadline time.Time)) error {
	for {
		changed := g.changed.Next()
		g.mu.Lock()
		done, deadline := check()
		g.mu.Unlock()
		if done {
			return nil
		}
		if err := g.sleep(ctx, changed, deadline); err != nil {
			return err
		}
	}
}

func (g *guarded) sleep(ctx context.Context, changed <-chan struct{}, deadline time.Time) error {
	var due <-chan time.Time
	if !deadline.IsZero() {
		left := deadline.Sub(g.clock.Now())
		if left <= 0 {
			return errLate
		}
		timer := g.clock.NewTimer(left)
		defer timer.Stop()
		due = timer.C()
	}
	select {
	case <-changed:
	case <-due:
	case <-ctx.Done():
	}
	return context.Cause(ctx)
}

func latest(times ...time.Time) time.Time { return slices.MaxFunc(times, time.Time.Compare) }

// awaitSession waits until an open transport has all that it needs, if it has a session.
func awaitSession(ctx context.Context, p Patience, end interface{ Close(context.Context) error }) error {
	s, ok := end.(transport.Session)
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
func closeEnd(p Patience, end interface{ Close(context.Context) error }) error {
	ctx, cancel := p.Clock.WithTimeout(context.Background(), p.Timeout)
	defer cancel()
	return end.Close(ctx)
}
