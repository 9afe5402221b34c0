package trial

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/bridgectl/bridgectl/bridgetest/ends"
	"github.com/bridgectl/bridgectl/bridgetest/traffic"
	"github.com/bridgectl/bridgectl/internal/wait"
	"github.com/bridgectl/bridgectl/testcontent"
	"github.com/bridgectl/bridgectl/testcontent/dump"
)

// Counts are how far a run has come.
type Counts struct {
	traffic.Outcomes
	Arrived int // different messages, at the branch that has the fewest
}

// A tally follows the messages of a run by their numbers, the first being 1.
// As the [traffic.Director], it lets them go up to a limit that the run sets.
type tally struct {
	ends.Patience
	window int // the most that may be outstanding; 0 for any number

	mu wait.Guard
	traffic.Outcomes
	begun    int
	branches []*arrivals

	limit      int  // how many may be begun
	hurryUntil int  // up to this one, the rate does not hold
	over       bool // nothing more will be sent

	faulty    bool // a fault is going on
	blocked   bool // and a send has had no answer for the timeout
	answered  bool // and a caller has met an [Answer]
	faultEnd  time.Time
	recovery  recovery // from the last fault
	unexcused error    // the first failure outside a fault

	lastChange time.Time // a send, or a fault's end
}

// recovery is the evidence that a bridge works after a fault.
type recovery struct {
	from   int // the messages above this one were begun after the fault
	streak int // how many of them were accepted since one was not
}

func newTally(p ends.Patience, window int) *tally { return &tally{Patience: p, window: window} }

// addBranch is for before the run.
func (t *tally) addBranch(m *testcontent.Matcher, sources int) *arrivals {
	a := &arrivals{matcher: m, lastCopy: t.Clock.Now(), sources: slices.Repeat([]proof{proven}, sources)}
	t.branches = append(t.branches, a)
	return a
}

func (t *tally) counts() Counts {
	t.mu.Lock()
	defer t.mu.Unlock()
	return Counts{t.Outcomes, t.least(func(a *arrivals) int { return a.arrived })}
}

// least returns the lowest count of any branch.
func (t *tally) least(count func(*arrivals) int) int {
	n := count(t.branches[0])
	for _, a := range t.branches[1:] {
		n = min(n, count(a))
	}
	return n
}

// everywhere reports whether something holds at each branch.
func (t *tally) everywhere(holds func(*arrivals) bool) bool {
	return !slices.ContainsFunc(t.branches, func(a *arrivals) bool { return !holds(a) })
}

// delivered reports whether no branch is owed a message.
func (t *tally) delivered() bool { return t.everywhere(func(a *arrivals) bool { return a.owed == 0 }) }

// proven reports whether each branch has worked since the last fault.
func (t *tally) proven() bool { return t.everywhere((*arrivals).proven) }

// await waits until a condition holds or its deadline has passed, and reports which.
func (t *tally) await(ctx context.Context, check func() (holds bool, deadline time.Time)) (held bool, err error) {
	err = t.mu.Await(ctx, t.Clock, check)
	if errors.Is(err, wait.ErrLate) {
		return false, nil
	}
	return err == nil, err
}

// stalled is when to stop waiting for a message that is owed.
func (t *tally) stalled() time.Time {
	last := t.lastChange
	for _, a := range t.branches {
		last = wait.Latest(last, a.lastNews)
	}
	return last.Add(t.Timeout)
}

// inFlight counts the messages on their way to the branch that has the fewest.
func (t *tally) inFlight() int { return t.least(func(a *arrivals) int { return a.inFlight(t.Sent()) }) }

// faultPatience is the silence after which a fault is taken to have stopped a branch.
const faultPatience = 100 * time.Millisecond

// Admit bounds what is outstanding, so that no queue on the way overflows for
// the tester's sake. During a fault, or once nothing arrives, to hold back would
// only hide what the bridge does. But a fault may spare some branch of a fan-out,
// so the one that is least behind keeps its window while messages arrive there.
func (t *tally) Admit(ctx context.Context) (n int, hurry bool, err error) {
	_, err = t.await(ctx, func() (bool, time.Time) {
		n = max(0, t.limit-t.begun)
		hurry = t.begun < t.hurryUntil
		if hurry {
			n = min(n, t.hurryUntil-t.begun)
		}
		if n == 0 || t.window == 0 || t.faulty && len(t.branches) == 1 {
			return n > 0 || t.over, time.Time{}
		}
		heeded, patience := t.branches, t.Quiet
		if t.faulty {
			leader := slices.MinFunc(t.branches, func(a, b *arrivals) int { return a.ahead - b.ahead })
			heeded, patience = []*arrivals{leader}, min(t.Quiet, faultPatience)
		}
		var fullUntil time.Time
		for _, a := range heeded {
			if room := t.window - a.ahead; room > 0 {
				n = min(n, room)
			} else {
				fullUntil = wait.Latest(fullUntil, a.lastCopy.Add(patience))
			}
		}
		return fullUntil.IsZero(), fullUntil
	})
	return n, hurry, err
}

// Begin implements [traffic.Director].
func (t *tally) Begin(n int) {
	t.mu.Change(func() {
		t.begun += n
		for _, a := range t.branches {
			if a.ahead == 0 {
				a.lastCopy = t.Clock.Now() // a silence with nothing outstanding says nothing
			}
			a.marks = append(a.marks, make([]mark, n)...)
		}
	})
}

// End implements [traffic.Director].
func (t *tally) End(b traffic.Batch) (excusedUntil time.Time) {
	excluded := make([][]bool, len(t.branches))
	for i, a := range t.branches {
		excluded[i] = a.excludes(b.Messages)
	}
	t.mu.Lock()
	defer t.mu.Changed.Notify()
	defer t.mu.Unlock()

	for i := range b.Len {
		if b.Status(i) == dump.Acked {
			t.accept(t.Sent()+i+1, func(branch int) bool { return excluded[branch] == nil || !excluded[branch][i] })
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

func (t *tally) accept(n int, owed func(branch int) bool) {
	if n > t.recovery.from {
		t.recovery.streak++
	}
	for i, a := range t.branches {
		if owed(i) {
			a.accept(n, t.recovery.from)
		}
	}
}

func (t *tally) refuse(n int, err error) {
	t.recovery.streak = 0
	recovering := t.everywhere(func(a *arrivals) bool { return *a.sourceOf(n) != proven }) // this source, if no other
	if !t.faulty && t.proven() && !recovering && n > t.recovery.from && t.unexcused == nil {
		t.unexcused = err
	}
}

// arrive notes the records that a branch has written, by their messages' numbers.
// What is not of this run has 0, and does not keep it from going quiet.
func (t *tally) arrive(a *arrivals, records int, numbers []int) {
	t.mu.Change(func() {
		now := t.Clock.Now()
		a.records += records
		for _, n := range numbers {
			if n != 0 {
				a.arrive(n, t.recovery.from, now)
			}
		}
	})
}

// sendUpTo lets messages go until so many have an outcome.
func (t *tally) sendUpTo(ctx context.Context, n int) error {
	t.allow(n)
	return t.mu.Until(ctx, func() bool { return t.Sent() >= t.limit })
}

func (t *tally) allow(n int) {
	t.mu.Change(func() { t.limit = max(t.limit, n) })
}

// settle waits until all that a branch is owed has arrived and the quiet period
// has passed, or until nothing new has arrived there for the timeout.
func (t *tally) settle(ctx context.Context, a *arrivals, owesProbes func() bool) error {
	_, err := t.await(ctx, func() (bool, time.Time) {
		news := wait.Latest(a.lastNews, t.lastChange)
		if a.lastCopy.Sub(news) >= max(t.Timeout, t.Quiet) {
			a.stillArriving = a.lastCopy.Sub(news)
			return true, time.Time{}
		}
		quiet := wait.Latest(a.lastCopy, t.lastChange).Add(t.Quiet)
		if a.owed == 0 && !owesProbes() {
			return false, quiet
		}
		return false, wait.Latest(quiet, news.Add(t.Timeout))
	})
	return err
}
