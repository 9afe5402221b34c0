package trial

import (
	"slices"
	"time"

	"github.com/bridgectl/bridgectl/testcontent"
	"github.com/bridgectl/bridgectl/transport"
)

// arrivals are one branch's part of the [tally], whose lock guards them.
type arrivals struct {
	matcher *testcontent.Matcher

	marks    []mark // of each message that was begun
	arrived  int    // different messages
	records  int    // all that is in the received dump
	owed     int    // acknowledged and not arrived
	ahead    int    // acknowledged, and above the highest
	highest  int    // the highest number that has arrived
	disorder int    // the furthest that a message has come behind it

	// sources says what each has shown here since the last fault.
	sources []proof

	lastNews, lastCopy time.Time // a first copy; any copy
	// stillArriving is for how long copies had been arriving, if the run gave up waiting for their end.
	stillArriving time.Duration
	atFaults      []standing
}

// A standing is where a branch stood when a fault began.
type standing struct{ inFlight, settled, records int }

// A proof is how far the messages that were begun after a fault have come.
type proof uint8

const (
	unproven proof = iota
	promised       // one that is owed was accepted
	proven         // and has arrived
)

func (a *arrivals) sourceOf(n int) *proof { return &a.sources[(n-1)%len(a.sources)] }

// promised reports whether a message that is owed here was accepted since the last fault.
func (a *arrivals) promised() bool { return slices.Max(a.sources) >= promised }

// proven reports whether one has arrived, and one from each source that has promised any.
func (a *arrivals) proven() bool { return a.promised() && !slices.Contains(a.sources, promised) }

type mark uint8

const (
	acked mark = 1 << iota
	arrived
	rejected // refused for good, and so not owed
)

// inFlight counts the messages that have not arrived, and were accepted or are
// being sent, given how many have an outcome.
func (a *arrivals) inFlight(sent int) int {
	n := a.owed
	for _, m := range a.marks[sent:] {
		if m&(arrived|rejected) == 0 {
			n++
		}
	}
	return n
}

// excludes says of each message whether it is not owed here. It is nil if all are, and needs no lock.
func (a *arrivals) excludes(messages []transport.Envelope) (excluded []bool) {
	if !a.matcher.Filters() {
		return nil
	}
	for _, e := range messages {
		owed, _ := a.matcher.Owes(e) // the verifier reports an expression that fails
		excluded = append(excluded, !owed)
	}
	return excluded
}

// accept notes that a message which is owed here was acknowledged. Those above lastFault were begun after it.
func (a *arrivals) accept(n, lastFault int) {
	if a.marks[n-1]&(arrived|rejected) == 0 {
		a.owed++
	}
	if n > a.highest {
		a.ahead++
	}
	if n > lastFault {
		*a.sourceOf(n) = max(*a.sourceOf(n), promised)
	}
	a.mark(n, acked, lastFault)
}

// arrive notes a copy of a message.
func (a *arrivals) arrive(n, lastFault int, now time.Time) {
	a.lastCopy = now
	if n < 0 || n > len(a.marks) || a.marks[n-1]&arrived != 0 {
		return
	}
	a.lastNews = now
	a.arrived++
	if a.marks[n-1] == acked {
		a.owed--
	}
	a.mark(n, arrived, lastFault)
	a.disorder = max(a.disorder, a.highest-n)
	for ; a.highest < n; a.highest++ {
		if a.marks[a.highest]&acked != 0 {
			a.ahead--
		}
	}
}

// reject notes that a message was refused for good, and reports whether that is news.
func (a *arrivals) reject(n int, now time.Time) bool {
	if n < 1 || n > len(a.marks) || a.marks[n-1]&(arrived|rejected) != 0 {
		return false
	}
	if a.marks[n-1] == acked {
		a.owed--
	}
	a.marks[n-1] |= rejected
	a.lastNews = now
	return true
}

func (a *arrivals) mark(n int, m mark, lastFault int) {
	a.marks[n-1] |= m
	if a.marks[n-1]&^rejected == acked|arrived && n > lastFault {
		*a.sourceOf(n) = proven
	}
}
