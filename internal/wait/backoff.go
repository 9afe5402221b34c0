package wait

import (
	"cmp"
	"context"
	"math/rand/v2"
	"time"

	"github.com/bridgectl/bridgectl/clock"
)

// The bounds of a [Backoff] that sets none.
const (
	FirstPause   = 100 * time.Millisecond
	LongestPause = 5 * time.Second
)

// A Backoff spaces out attempts: each pause is twice the last, from Min to Max,
// less a random part of up to half, so that clients do not return together.
type Backoff struct {
	Min, Max time.Duration
}

// Delay returns the pause after so many failures in a row, the first being 1.
func (b Backoff) Delay(failures int) time.Duration {
	d := cmp.Or(b.Min, FirstPause)
	limit := cmp.Or(b.Max, max(LongestPause, d))
	for ; failures > 1 && d < limit; failures-- {
		d += min(d, limit-d)
	}
	d = min(d, limit)
	return d - rand.N(d/2+1)
}

// Wait makes that pause, or returns ctx's error.
func (b Backoff) Wait(ctx context.Context, clk clock.Clock, failures int) error {
	return clock.Wait(ctx, clk, b.Delay(failures))
}
