package wait

import (
	"context"
	"time"

	"github.com/bridgectl/bridgectl/clock"
)

// Push puts an event in a buffered channel, in place of the oldest if nobody has read those.
func Push[E any](events chan E, e E) {
	for {
		select {
		case events <- e:
			return
		default:
		}
		select {
		case <-events:
		default: // the reader has just made room
		}
	}
}

// ChangeOr waits for a channel to close, or for d at most. It fails if ctx ends.
func ChangeOr(ctx context.Context, clk clock.Clock, changed <-chan struct{}, d time.Duration) error {
	timer := clk.NewTimer(d)
	defer timer.Stop()
	select {
	case <-changed:
	case <-timer.C():
	case <-ctx.Done():
	}
	return context.Cause(ctx)
}
