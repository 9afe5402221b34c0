package wait

import (
	"context"
	"time"

	"github.com/bridgectl/bridgectl/clock"
)

// A Pacer spaces events out evenly. It is safe for concurrent use.
type Pacer struct {
	clock    clock.Clock
	interval time.Duration
	next     chan time.Time // holds the time of the next event; whoever takes it has the turn
}

// catchUp is how far behind a pacer may fall and still make up for it, since
// timers are too coarse for a high rate.
const catchUp = 10 * time.Millisecond

// NewPacer returns a pacer whose first event may be at once.
func NewPacer(clk clock.Clock, interval time.Duration) *Pacer {
	p := &Pacer{clock: clk, interval: interval, next: make(chan time.Time, 1)}
	p.next <- time.Time{}
	return p
}

// Wait returns when the next event is due. A wait that ctx ends uses up no event.
func (p *Pacer) Wait(ctx context.Context) error {
	_, err := p.WaitForSome(ctx, 1)
	return err
}

// WaitForSome is Wait for as many events as are due by then, up to most.
func (p *Pacer) WaitForSome(ctx context.Context, most int) (int, error) {
	select {
	case due := <-p.next:
		defer func() { p.next <- due }()
		now := p.clock.Now()
		if now.Sub(due) > catchUp {
			due = now
		}
		if err := clock.Wait(ctx, p.clock, due.Sub(now)); err != nil {
			return 0, err
		}
		behind := min(p.clock.Now().Sub(due), catchUp)
		n := min(most, 1+int(behind/max(p.interval, 1)))
		due = due.Add(time.Duration(n) * p.interval)
		return n, nil
	case <-ctx.Done():
		return 0, ctx.Err()
	}
}
