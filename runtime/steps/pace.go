package steps

import (
	"context"
	"time"

	"github.com/bridgectl/bridgectl/clock"
	"github.com/bridgectl/bridgectl/internal/wait"
	"github.com/bridgectl/bridgectl/runtime"
	"github.com/bridgectl/bridgectl/transport"
)

// Delay holds each message for a while. In a stream, that holds those behind it too.
func Delay(clk clock.Clock, d time.Duration) runtime.Step {
	return func(ctx context.Context, _ *transport.Envelope) error { return clock.Wait(ctx, clk, d) }
}

// Throttle lets n messages through in each period, evenly spaced.
func Throttle(clk clock.Clock, n int, period time.Duration) runtime.Step {
	pacer := wait.NewPacer(clk, period/time.Duration(max(n, 1)))
	return func(ctx context.Context, _ *transport.Envelope) error { return pacer.Wait(ctx) }
}
