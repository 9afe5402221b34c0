package trial

import (
	"context"
	"fmt"
	"time"

	"github.com/bridgectl/bridgectl/bridgetest/traffic"
	"github.com/bridgectl/bridgectl/clock"
	"github.com/bridgectl/bridgectl/internal/wait"
	"github.com/bridgectl/bridgectl/testcontent"
)

// A Fault breaks something once the run has come so far, and mends it again.
type Fault struct {
	Name string
	// After is how many messages are sent first. With Arrived, the fault waits for
	// those to arrive. Otherwise it begins with some more in flight.
	After   int
	Arrived bool
	// It lasts Until so many are sent, and For so long. With neither it is mended at once.
	// Until is given up once a send has had no answer for the timeout.
	Until int
	For   time.Duration

	// Break does the damage, and Mend, if set, returns once that is undone.
	Break, Mend func(context.Context) error
	// Answer, if set, takes their place.
	Answer *Answer
}

// adjoins reports whether the next fault begins where f ends, with no traffic between.
func (f Fault) adjoins(next Fault) bool { return next.After <= max(f.After, f.Until) }

// direct lets the traffic flow, and injects the faults one after another.
func (t *running) direct(ctx context.Context) error {
	defer t.tally.mu.Change(func() { t.tally.over = true })
	for i, f := range t.Faults {
		last := i == len(t.Faults)-1
		next := Fault{After: t.Count}
		if !last {
			next = t.Faults[i+1]
		}
		if err := t.tally.sendUpTo(ctx, f.After); err != nil {
			return err
		}
		fresh := f.After > 0 && (i == 0 || !t.Faults[i-1].adjoins(f))
		if err := t.inject(ctx, f, fresh, next.After); err != nil {
			return fmt.Errorf("%s: %w", f.Name, err)
		}
		if err := t.tally.sendUpTo(ctx, next.After); err != nil {
			return err
		}
		// What one fault leaves broken, a later one may be there to mend.
		if !last && (f.Mend == nil || f.adjoins(next)) {
			continue
		}
		if recovered, err := t.awaitRecovery(ctx); !recovered {
			return err
		}
	}
	return t.tally.sendUpTo(ctx, t.Count)
}

// inject runs one fault, during which the traffic may flow up to a limit. Unless
// it is fresh, the run has just begun or something is broken already.
func (t *running) inject(ctx context.Context, f Fault, fresh bool, limit int) error {
	tally := t.tally
	if f.Until > 0 {
		limit = f.Until
	}
	record := testcontent.Fault{Name: f.Name, SentBefore: tally.counts().Sent()}
	release := func() {}
	var err error
	switch {
	case f.Arrived:
		_, err = tally.await(ctx, func() (bool, time.Time) { return tally.delivered(), tally.stalled() })
	case fresh:
		release = t.hold()
		defer release()
		record.InFlight, err = tally.putInFlight(ctx, limit)
	}
	if err != nil {
		return err
	}

	tally.beginFault(&record)
	defer func() {
		tally.endFault(&record)
		t.run.Faults = append(t.run.Faults, record)
	}()
	// A command that stops the bridge may wait for the answers that are held back.
	defer t.Clock.AfterFunc(longestHold, release).Stop()
	if err := f.Break(ctx); err != nil {
		return err
	}
	release()

	tally.allow(limit)
	if f.Until > 0 {
		if err := tally.mu.Until(ctx, func() bool { return tally.Sent() >= f.Until || tally.blocked }); err != nil {
			return err
		}
	}
	if clock.Wait(ctx, t.Clock, f.For-t.Clock.Now().Sub(record.Began)) != nil {
		return context.Cause(ctx)
	}
	if f.Answer != nil {
		met, err := t.awaitCaller(ctx, *f.Answer)
		if err != nil {
			return err
		}
		record.Unmet = !met
	}
	if f.Mend == nil {
		return nil
	}
	return f.Mend(ctx)
}

// These bound the burst that precedes a fault.
const (
	leastBurst, mostBurst = 8, 64
	// burstStall is how long a burst may make no progress, as when the bridge waits
	// for the recorder's answer.
	burstStall  = 50 * time.Millisecond
	longestHold = 250 * time.Millisecond
)

// putInFlight sends a burst, and returns as soon as enough of it is on its way.
// A fault that meets no message would prove nothing of what the bridge does with one.
func (t *tally) putInFlight(ctx context.Context, limit int) (inFlight int, err error) {
	var from, size int
	t.mu.Change(func() {
		from = t.Sent()
		size = min(max((limit-from)/2, leastBurst), mostBurst)
		t.limit, t.hurryUntil, t.lastChange = from+size, from+size, t.Clock.Now()
	})
	_, err = t.await(ctx, func() (bool, time.Time) {
		inFlight = t.inFlight()
		begun := t.Sent() > from || t.least(func(a *arrivals) int { return a.highest }) > from
		enough := begun && inFlight >= leastBurst || t.Sent() >= from+size/2 && inFlight > 0
		return enough || t.Sent() >= from+size, t.lastChange.Add(burstStall)
	})
	return inFlight, err
}

func (t *tally) beginFault(f *testcontent.Fault) {
	t.mu.Change(func() {
		t.faulty, t.blocked, t.answered = true, false, false
		f.Began = t.Clock.Now()
		for _, a := range t.branches {
			a.atFaults = append(a.atFaults, standing{a.inFlight(t.Sent()), a.highest - a.disorder, a.records})
		}
	})
}

func (t *tally) endFault(f *testcontent.Fault) {
	t.mu.Change(func() {
		f.Ended, f.SentByEnd, f.StartedByEnd = t.Clock.Now(), t.Sent(), t.begun
		t.faulty, t.recovery = false, recovery{from: t.begun}
		t.faultEnd, t.lastChange = f.Ended, f.Ended
		for _, a := range t.branches {
			clear(a.sources)
			a.lastCopy = f.Ended
		}
	})
}

// convincing is how many sends in a row a bridge must accept after a fault.
const convincing = 10

// mostExtras is after how many it is given up that one which is owed will come.
const mostExtras = 10_000

var betweenExtras = wait.Backoff{Min: 10 * time.Millisecond, Max: 250 * time.Millisecond}

// awaitRecovery reports whether the bridge has worked since the last fault. If
// the fault has used up the traffic, it sends more.
func (t *running) awaitRecovery(ctx context.Context) (bool, error) {
	tally := t.tally
	// A backlog that is about to move may fill a queue, which would then drop what is added.
	// A bridge that answers for itself can refuse instead.
	moving := func() (bool, time.Time) {
		return t.ProbesOwed || tally.everywhere(func(a *arrivals) bool { return a.owed == 0 || a.lastNews.After(tally.faultEnd) }), tally.stalled()
	}
	if _, err := tally.await(ctx, moving); err != nil {
		return false, err
	}
	// A bridge that accepts nothing makes the sender give up. This is for one that accepts some.
	ackedAtFirst, giveUp := tally.counts().Acked, t.Clock.Now().Add(t.Timeout)
	for failures := 0; ; {
		var (
			before traffic.Outcomes
			enough bool
		)
		tally.mu.Do(func() {
			before = tally.Outcomes
			convinced := tally.recovery.streak >= max(convincing, len(t.To)) && tally.Acked*testcontent.LeastAccepted >= tally.Sent()
			// A branch that is owed only some messages needs one of those.
			promised := tally.everywhere((*arrivals).promised)
			convinced = convinced && (promised || tally.recovery.streak >= mostExtras || t.Clock.Now().After(giveUp))
			wavering := tally.Acked > ackedAtFirst && t.Clock.Now().After(giveUp)
			enough = convinced || tally.unexcused != nil || failures > 0 && wavering
		})
		if enough {
			break
		}
		if err := tally.sendUpTo(ctx, before.Sent()+1); err != nil {
			return false, err
		}
		if tally.counts().Acked > before.Acked {
			continue
		}
		failures++
		if betweenExtras.Wait(ctx, t.Clock, failures) != nil {
			return false, context.Cause(ctx)
		}
	}
	return tally.await(ctx, func() (bool, time.Time) { return tally.proven(), tally.stalled() })
}
