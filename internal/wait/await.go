package wait

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/bridgectl/bridgectl/clock"
)

// ErrLate ends a wait at its deadline.
var ErrLate = errors.New("late")

// Await calls check with the lock held, at each change, until it is done or the
// deadline that it last gave has passed. The zero time is no deadline.
func (g *Guard) Await(ctx context.Context, clk clock.Clock, check func() (done bool, deadline time.Time)) error {
	for {
		changed := g.Changed.Next()
		g.Lock()
		done, deadline := check()
		g.Unlock()
		if done {
			return nil
		}
		if err := g.sleep(ctx, clk, changed, deadline); err != nil {
			return err
		}
	}
}

func (g *Guard) sleep(ctx context.Context, clk clock.Clock, changed <-chan struct{}, deadline time.Time) error {
	if deadline.IsZero() {
		select {
		case <-changed:
		case <-ctx.Done():
		}
		return context.Cause(ctx)
	}
	left := deadline.Sub(clk.Now())
	if left <= 0 {
		return ErrLate
	}
	if err := ChangeOr(ctx, clk, changed, left); err != nil {
		return err
	}
	// If the whole process was held up, what arrived meanwhile has yet to be read.
	if overslept := clk.Now().Sub(deadline); overslept > 0 {
		return ChangeOr(ctx, clk, g.Changed.Next(), min(overslept, time.Second))
	}
	return nil
}

// Latest returns the last of some times.
func Latest(times ...time.Time) time.Time { return slices.MaxFunc(times, time.Time.Compare) }
