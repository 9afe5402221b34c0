package trial

import (
	"context"
	"errors"
	"time"

	"github.com/bridgectl/bridgectl/bridgetest/ends"
	"github.com/bridgectl/bridgectl/bridgetest/traffic"
	"github.com/bridgectl/bridgectl/internal/wait"
	"github.com/bridgectl/bridgectl/testcontent/dump"
)

// Counts are how far a run has come.
type Counts struct {
	traffic.Outcomes
	Arrived int // different messages
	Records int // all that is in the received dump
}

// A tally follows the messages of a run by their numbers, the first being 1.
// As the [traffic.Director], it lets them go up to a limit that the run sets.
type tally struct {
	ends.Patience
	window int // the most that may be outstanding; 0 for any number

	mu wait.Guard
	Counts
	marks    []mark // of each message that was begun
	owed     int    // acknowledged and not arrived
	ahead    int    // acknowledged, and above the highest
	highest  int    // the highest number that has arrived
	disorder int    // the furthest that a message has come behind it

	limit      int  // how many may be begun
	hurryUntil int  // up to this one, the rate does not hold
	over       bool // nothing more will be sent

	faulty    bool // a fault is going on
	blocked   bool // and a send has had no answer for the timeout
	faultEnd  time.Time
	recovery  recovery // from the last fault
	unexcused error    // the first failure outside a fault

	lastNews, lastCopy, lastChange time.Time // a first copy; any copy; a send or a fault's end
}

// recovery is the evidence that a bridge works after a fault.
type recovery struct {
	from   int  // the messages above this one were begun after the fault
	proven bool // one of those was accepted and has arrived
	streak int  // how many of them were accepted since one was not
}

type mark uint8

const (
	acked mark = 1 << iota
	arrived
)

func newTally(p ends.Patience, window int) *tally {
	return &tally{Patience: p, window: window, lastCopy: p.Clock.Now(), recovery: recovery{proven: true}}
}

func (t *tally) counts() Counts {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.Counts
}

// await waits until a condition holds or its deadline has passed, and reports which.
func (t *tally) await(ctx context.Context, check func() (holds bool, deadline time.Time)) (held bool, err error) {
	err = t.mu.Await(ctx, t.Clock, check)
	if errors.Is(err, wait.ErrLate) {
		return false, nil
	}
	return err == nil, err
}

// stalled is when to stop waiting for a message that is owed.
func (t *tally) stalled() time.Time { return wait.Latest(t.lastNews, t.lastChange).Add(t.Timeout) }

// inFlight counts the messages that have not arrived, and are being sent or were accepted.
func (t *tally) inFlight() int {
	n := t.owed
	for _, m := range t.marks[t.Sent():] {
		if m&arrived == 0 {
			n++
		}
	}
	return n
}

// Admit bounds what is outstanding, so that no queue on the way overflows for
// the tester's sake. During a fault, or once nothing arrives, to hold back would
// only hide what the bridge does.
func (t *tally) Admit(ctx context.Context) (n int, hurry bool, err error) {
	_, err = t.await(ctx, func() (bool, time.Time) {
		n = max(0, t.limit-len(t.marks))
		hurry = len(t.marks) < t.hurryUntil
		if hurry {
			n = min(n, t.hurryUntil-len(t.marks))
		}
		if n == 0 || t.window == 0 || t.faulty {
			return n > 0 || t.over, time.Time{}
		}
		if room := t.window - t.ahead; room > 0 {
			n = min(n, room)
			return true, time.Time{}
		}
		return false, t.lastCopy.Add(t.Quiet)
	})
	return n, hurry, err
}

// Begin implements [traffic.Director].
func (t *tally) Begin(n int) {
	t.mu.Change(func() {
		if t.ahead == 0 {
			t.lastCopy = t.Clock.Now() // a silence with nothing outstanding says nothing
		}
		t.marks = append(t.marks, make([]mark, n)...)
	})
}

// End implements [traffic.Director].
func (t *tally) End(b traffic.Batch) (excusedUntil time.Time) {
	t.mu.Lock()
	defer t.mu.Changed.Notify()
	defer t.mu.Unlock()

	for i := range b.Len {
		if b.Status(i) == dump.Acked {
			t.accept(t.Sent() + i + 1)
		} else {
			t.refuse(t.Sent()+i+1, b.Errors[i])
		}
	}
	t.Add(b)
	t.lastChange = t.Clock.Now()
	if !t.faulty {
		return t.faultEnd
	}
	t.blocked = t.blocked || t.lastChange.Sub(b.Began) >= t.Timeout
	return t.lastChange
}

func (t *tally) accept(n int) {
	if t.marks[n-1]&arrived == 0 {
		t.owed++
	}
	if n > t.highest {
		t.ahead++
	}
	if n > t.recovery.from {
		t.recovery.streak++
	}
	t.mark(n, acked)
}

func (t *tally) refuse(n int, err error) {
	t.recovery.streak = 0
	if !t.faulty && t.recovery.proven && n > t.recovery.from && t.unexcused == nil {
		t.unexcused = err
	}
}

func (t *tally) mark(n int, m mark) {
	t.marks[n-1] |= m
	if t.marks[n-1] == acked|arrived && n > t.recovery.from {
		t.recovery.proven = true
	}
}

// arrive notes the records that were written, by their messages' numbers. What
// is not of this run has 0, and does not keep it from going quiet.
func (t *tally) arrive(numbers []int) {
	t.mu.Lock()
	defer t.mu.Changed.Notify()
	defer t.mu.Unlock()

	now := t.Clock.Now()
	t.Records += len(numbers)
	for _, n := range numbers {
		if n == 0 {
			continue
		}
		t.lastCopy = now
		if n < 0 || n > len(t.marks) || t.marks[n-1]&arrived != 0 {
			continue
		}
		t.lastNews = now
		t.Arrived++
		if t.marks[n-1] == acked {
			t.owed--
		}
		t.mark(n, arrived)
		t.disorder = max(t.disorder, t.highest-n)
		for ; t.highest < n; t.highest++ {
			if t.marks[t.highest]&acked != 0 {
				t.ahead--
			}
		}
	}
}

// sendUpTo lets messages go until so many have an outcome.
func (t *tally) sendUpTo(ctx context.Context, n int) error {
	t.allow(n)
	return t.mu.Until(ctx, func() bool { return t.Sent() >= t.limit })
}

func (t *tally) allow(n int) {
	t.mu.Change(func() { t.limit = max(t.limit, n) })
}

// settle waits until all that is owed has arrived and the quiet period has
// passed, or until nothing new has arrived for the timeout. If copies were still
// arriving then, it returns for how long they had been.
func (t *tally) settle(ctx context.Context, owesProbes func() bool) (stillArriving time.Duration, err error) {
	_, err = t.await(ctx, func() (bool, time.Time) {
		news := wait.Latest(t.lastNews, t.lastChange)
		if t.lastCopy.Sub(news) >= max(t.Timeout, t.Quiet) {
			stillArriving = t.lastCopy.Sub(news)
			return true, time.Time{}
		}
		quiet := wait.Latest(t.lastCopy, t.lastChange).Add(t.Quiet)
		if t.owed == 0 && !owesProbes() {
			return false, quiet
		}
		return false, wait.Latest(quiet, news.Add(t.Timeout))
	})
	return stillArriving, err
}
