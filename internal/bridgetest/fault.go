package bridgetest

import (
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/bridgectl/bridgectl/clock"
)

// A Fault breaks something once the run has come so far, and mends it again.
type Fault struct {
	Name string
	// After is how many messages are sent first. With Arrived, the fault also waits
	// for those to arrive.
	After   int
	Arrived bool
	// It lasts Until so many are sent, and For so long. With neither it is mended at once.
	// Until is given up once a send has had no answer for the timeout.
	Until int
	For   time.Duration

	// Break does the damage, and Mend, if set, returns once that is undone.
	Break, Mend func(context.Context) error
}

// An Outage is a fault as it happened.
type Outage struct {
	Name string
	// From and To are how many messages had been sent at its beginning and its end.
	From, To int
	Duration time.Duration
	// Recovery is from its end to the next arrival of a message that was sent after it began.
	Recovered bool
	Recovery  time.Duration
	// Missing and Duplicated count the messages that [Result.Judge] ties to it.
	Missing, Duplicated int

	ended         time.Time
	blocking      bool   // a send had no answer for the timeout
	before        Counts // at its beginning
	passed        int    // by then, the messages up to this one were past it or lost
	handed, acked int    // at its end
}

// holdFor keeps the traffic from passing the first of some faults.
func (t *tally) holdFor(faults []Fault) {
	t.mu.Change(func() {
		if t.holdAt = math.MaxInt; len(faults) > 0 {
			t.holdAt = faults[0].After
		}
	})
}

// inject runs the faults, one after another.
func (t *trial) inject(ctx context.Context) (outages []*Outage, err error) {
	for i, f := range t.Faults {
		if err := t.tally.awaitTrigger(ctx, f); err != nil {
			return outages, err
		}
		o := &Outage{Name: f.Name}
		outages = append(outages, o)
		if err := t.suffer(ctx, f, o, t.Faults[i+1:]); err != nil {
			return outages, fmt.Errorf("%s: %w", f.Name, err)
		}
	}
	return outages, nil
}

func (t *tally) awaitTrigger(ctx context.Context, f Fault) (short error) {
	err := t.await(ctx, func() (bool, time.Time) {
		if t.Sent() < f.After {
			if t.finished {
				short = fmt.Errorf("%s never began, since only %d messages were sent", f.Name, t.Sent())
			}
			return t.finished, time.Time{}
		}
		return !f.Arrived || t.owed == 0, latest(t.lastNews, t.lastChange).Add(t.patience.Timeout)
	})
	if err != nil && !errors.Is(err, errLate) {
		return err
	}
	return short
}

func (t *trial) suffer(ctx context.Context, f Fault, o *Outage, later []Fault) error {
	tally, began := t.tally, t.Clock.Now()
	tally.mu.Change(func() {
		tally.outage, o.From, o.passed, o.before = o, tally.Sent(), tally.highest-tally.disorder, tally.Counts
	})
	defer tally.mu.Change(func() {
		o.To, o.ended = tally.Sent(), t.Clock.Now()
		o.Duration, o.handed, o.acked = o.ended.Sub(began), len(tally.marks), tally.Acked
		tally.outage, tally.healed = nil, append(tally.healed, o)
		tally.lastChange, tally.lastCopy, tally.failingSince = o.ended, o.ended, time.Time{}
	})
	if err := f.Break(ctx); err != nil {
		return err
	}
	if f.Until > 0 {
		tally.mu.Change(func() { tally.holdAt = f.Until })
		over := func() (bool, time.Time) { return tally.Sent() >= f.Until || tally.finished || o.blocking, time.Time{} }
		if err := tally.await(ctx, over); err != nil {
			return err
		}
	} else {
		tally.holdFor(later)
	}
	if err := clock.Wait(ctx, t.Clock, f.For-t.Clock.Now().Sub(began)); err != nil {
		return context.Cause(ctx)
	}
	defer tally.holdFor(later)
	if f.Mend == nil {
		return nil
	}
	return f.Mend(ctx)
}
