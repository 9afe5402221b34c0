package wait

import (
	"context"
	"iter"
	"time"

	"github.com/bridgectl/bridgectl/clock"
)

// An Attempt is one turn of a retry loop. Unless the loop's body says otherwise,
// it counts as failed, and a pause follows.
type Attempt struct {
	// Number is one more than the failures in a row before it.
	Number int
	// Wake, if the body sets it, ends the pause early by closing.
	Wake <-chan struct{}

	backoff   Backoff
	pause     time.Duration // 0 until it is chosen
	succeeded bool
}

// Attempts yields attempts until ctx ends, with the backoff's pauses between them.
func (b Backoff) Attempts(ctx context.Context, clk clock.Clock) iter.Seq[*Attempt] {
	return func(yield func(*Attempt) bool) {
		a := &Attempt{Number: 1, backoff: b}
		for ctx.Err() == nil && yield(a) {
			if a.succeeded {
				*a = Attempt{Number: 1, backoff: b}
				continue
			}
			_ = ChangeOr(ctx, clk, a.Wake, a.Pause()) // the loop's condition sees why it ended
			*a = Attempt{Number: a.Number + 1, backoff: b}
		}
	}
}

// Succeed has the next attempt follow at once, as the first of a new series.
func (a *Attempt) Succeed() { a.succeeded = true }

// Restart makes this failure the first of a new series, as after some progress.
func (a *Attempt) Restart() { a.Number, a.pause = 1, 0 }

// Pause returns how long the loop will wait after this attempt.
func (a *Attempt) Pause() time.Duration {
	if a.pause == 0 {
		a.pause = a.backoff.Delay(a.Number)
	}
	return a.pause
}

// PauseFor sets the pause after this attempt.
func (a *Attempt) PauseFor(d time.Duration) { a.pause = max(d, 1) }
