package clock

import (
	"context"
	"time"
)

// Wait is the cancellable sleep. It blocks until d has passed on clk or ctx
// ends, and returns ctx.Err(). An ended context wins even when the time is up
// too, so a retry loop stops however short its delay. No timer outlives Wait.
func Wait(ctx context.Context, clk Clock, d time.Duration) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	timer := clk.NewTimer(d)
	defer timer.Stop()
	select {
	case <-timer.C():
	case <-ctx.Done():
	}
	return ctx.Err()
}
