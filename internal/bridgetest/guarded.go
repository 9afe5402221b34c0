package bridgetest

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/bridgectl/bridgectl/clock"
	"github.com/bridgectl/bridgectl/internal/wait"
)

// A guarded is some state whose changes can be waited for, up to a deadline.
type guarded struct {
	clock clock.Clock
	mu    wait.Guard
}

// errLate ends a wait at its deadline.
var errLate = errors.New("late")

// await calls check with the lock held, at each change, until it is done or the
// deadline that it last gave has passed. The zero time is no deadline.
func (g *guarded) await(ctx context.Context, check func() (done bool, deadline time.Time)) error {
	for {
		changed := g.mu.Changed.Next()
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
	if deadline.IsZero() {
		select {
		case <-changed:
		case <-ctx.Done():
		}
		return context.Cause(ctx)
	}
	left := deadline.Sub(g.clock.Now())
	if left <= 0 {
		return errLate
	}
	if err := wait.ChangeOr(ctx, g.clock, changed, left); err != nil {
		return err
	}
	// If the tester itself was held up, what arrived meanwhile has yet to be read.
	if overslept := g.clock.Now().Sub(deadline); overslept > 0 {
		return wait.ChangeOr(ctx, g.clock, g.mu.Changed.Next(), min(overslept, time.Second))
	}
	return nil
}

func latest(times ...time.Time) time.Time { return slices.MaxFunc(times, time.Time.Compare) }
