package wait

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/bridgectl/bridgectl/clock"
)

// ErrLost is wrapped by a renewal's error if the lock is gone, and to try again is no use.
var ErrLost = errors.New("lost")

// KeepAlive renews a lock that lasts for ttl, counted from since and then from the
// start of each renewal that succeeds. It returns nil when ctx ends. It returns an
// error once the lock is lost or, if renewals keep failing, while a fifth of ttl is left.
func KeepAlive(ctx context.Context, clk clock.Clock, since time.Time, ttl time.Duration, renew func(context.Context) error) error {
	for clock.Wait(ctx, clk, since.Add(ttl/3).Sub(clk.Now())) == nil {
		renewing, cancel := clk.WithDeadline(ctx, since.Add(ttl-ttl/5))
		began, err := renewOnce(renewing, clk, ttl, renew)
		cancel()
		if err != nil && ctx.Err() == nil {
			return err
		}
		since = began
	}
	return nil
}

// renewOnce tries until an attempt succeeds, and returns when that began.
func renewOnce(ctx context.Context, clk clock.Clock, ttl time.Duration, renew func(context.Context) error) (began time.Time, err error) {
	backoff := Backoff{Min: ttl / 100, Max: ttl / 10}
	for range backoff.Attempts(ctx, clk) {
		began = clk.Now()
		err = within(ctx, clk, ttl/4, renew) // one that hangs must leave time for another
		if err == nil || errors.Is(err, ErrLost) {
			return began, err
		}
	}
	return began, fmt.Errorf("not renewed in time: %w", cmp.Or(err, ctx.Err()))
}

// within gives up on f at a deadline, whether f heeds it or not. After a cancellation
// it waits, so that a renewal does not cross with the release that comes next.
func within(ctx context.Context, clk clock.Clock, d time.Duration, f func(context.Context) error) error {
	ctx, cancel := clk.WithTimeout(ctx, d)
	defer cancel()
	done := make(chan error, 1)
	go func() { done <- f(ctx) }()
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
	}
	if errors.Is(ctx.Err(), context.Canceled) {
		return <-done
	}
	return ctx.Err()
}
