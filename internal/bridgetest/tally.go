package bridgetest

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/bridgectl/bridgectl/testcontent/dump"
	"github.com/bridgectl/bridgectl/transport"
)

// Counts are how far a run has come.
type Counts struct {
	Acked, Failed, Unknown int
	Arrived                int // different messages
	Copies                 int // with their duplicates
	Ignored                int // messages that are not of this run
}

// Sent counts every send that has an outcome.
func (c Counts) Sent() int { return c.Acked + c.Failed + c.Unknown }

// A tally follows the messages of a run by their numbers, the first being 1. It
// says when more may be sent, and when the run is over.
type tally struct {
	guarded
	patience Patience
	window   int // the most that may be outstanding; 0 for any number

	Counts
	marks    []mark // of each message that was handed to the sender
	owed     int    // acknowledged and not arrived
	ahead    int    // acknowledged, and above the highest
	highest  int    // the highest number that has arrived
	disorder int    // the furthest that a message has come behind it
	finished bool   // all has been sent

	holdAt int // how many may be sent before the next fault begins
	outage *Outage
	healed []*Outage // those that have ended, and not yet recovered

	lastNews, lastCopy, lastChange time.Time // a first copy; any copy; a send or a fault's end
	failingSince                   time.Time
	firstFailure                   error
}

type mark uint8

const (
	acked mark = 1 << iota
	arrived
)

func newTally(p Patience, window int) *tally {
	return &tally{guarded: guarded{clock: p.Clock}, patience: p, window: window, holdAt: math.MaxInt, lastCopy: p.Clock.Now()}
}

func (t *tally) counts() Counts {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.Counts
}

// admit waits until more may be sent, and returns how many. It bounds what is
// outstanding, so that no queue on the way overflows for the tester's sake. During
// a fault, or once nothing arrives, to hold back would only hide what the bridge does.
func (t *tally) admit(ctx context.Context) (n int, err error) {
	err = t.await(ctx, func() (bool, time.Time) {
		if n = t.holdAt - len(t.marks); n <= 0 || t.window == 0 || t.outage != nil {
			return n > 0, time.Time{}
		}
		if room := t.window - t.ahead; room > 0 {
			n = min(n, room)
			return true, time.Time{}
		}
		return false, t.lastCopy.Add(t.patience.Quiet)
	})
	if errors.Is(err, errLate) {
		return n, nil
	}
	return n, err
}

// hand notes that n more messages are about to be sent.
func (t *tally) hand(n int) {
	t.mu.Change(func() {
		if t.ahead == 0 {
			t.lastCopy = t.clock.Now() // a silence with nothing outstanding says nothing
		}
		t.marks = append(t.marks, make([]mark, n)...)
	})
}

func statusOf(errs []error, i int) dump.Status {
	switch {
	case errs == nil || errs[i] == nil:
		return dump.Acked
	case transport.IsPermanent(errs[i]):
		return dump.Failed
	}
	return dump.Unknown
}

// sent notes the outcomes of the messages last handed over. It fails once no send
// has succeeded for the timeout, with no fault to explain that.
func (t *tally) sent(n int, errs []error, began time.Time) (err error) {
	t.mu.Change(func() {
		first, ackedBefore := t.Sent(), t.Acked
		for i := range n {
			switch statusOf(errs, i) {
			case dump.Acked:
				if t.Acked++; t.marks[first+i] == 0 {
					t.owed++
				}
				if t.marks[first+i] |= acked; first+i >= t.highest {
					t.ahead++
				}
				continue
			case dump.Failed:
				t.Failed++
			case dump.Unknown:
				t.Unknown++
			}
			if t.firstFailure == nil {
				t.firstFailure = errs[i]
			}
		}
		switch now := t.clock.Now(); {
		case t.outage != nil:
			t.failingSince = time.Time{}
			t.outage.blocking = t.outage.blocking || now.Sub(began) >= t.patience.Timeout
		case t.Acked > ackedBefore:
			t.failingSince = time.Time{}
		case t.failingSince.IsZero():
			t.failingSince = latest(began, t.lastChange)
			fallthrough
		default:
			if now.Sub(t.failingSince) >= t.patience.Timeout {
				err = fmt.Errorf("no send has succeeded for %s: %w", t.patience.Timeout, errs[n-1])
			}
		}
		t.lastChange = t.clock.Now()
	})
	return err
}

// arrive notes copies by their numbers. One that was never sent is only a copy.
func (t *tally) arrive(numbers []int) {
	t.mu.Change(func() {
		now, before := t.clock.Now(), t.Arrived
		t.Copies, t.lastCopy = t.Copies+len(numbers), now
		for _, n := range numbers {
			if n < 1 || n > len(t.marks) || t.marks[n-1]&arrived != 0 {
				continue
			}
			if t.Arrived++; t.marks[n-1] == acked {
				t.owed--
			}
			t.marks[n-1] |= arrived
			t.disorder = max(t.disorder, t.highest-n)
			for ; t.highest < n; t.highest++ {
				if t.marks[t.highest]&acked != 0 {
					t.ahead--
				}
			}
		}
		if t.Arrived == before {
			return
		}
		t.lastNews = now
		t.healed = slices.DeleteFunc(t.healed, func(o *Outage) bool {
			// An earlier message may have been past the fault already.
			if o.Recovered = t.highest > o.From || t.finished && o.From == t.Sent(); o.Recovered {
				o.Recovery = now.Sub(o.ended)
			}
			return o.Recovered
		})
	})
}

// settle waits until all that is owed has arrived and the quiet period has passed,
// or until nothing new has arrived for the timeout.
func (t *tally) settle(ctx context.Context) error {
	err := t.await(ctx, func() (bool, time.Time) {
		giveUp := latest(t.lastNews, t.lastChange).Add(max(t.patience.Timeout, t.patience.Quiet))
		if quiet := latest(t.lastCopy, t.lastChange).Add(t.patience.Quiet); t.owed == 0 && quiet.Before(giveUp) {
			return false, quiet
		}
		return false, giveUp
	})
	if errors.Is(err, errLate) {
		return nil
	}
	return err
}
