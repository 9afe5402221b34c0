package explore

import (
	"fmt"
	"iter"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/bridgectl/bridgectl/bridgetest/scenario"
	"github.com/bridgectl/bridgectl/internal/display"
)

// A schedule is what one run sends and breaks.
type schedule struct {
	count  int
	faults []fault // in the order of their beginnings
}

// A fault is an entry of a scenario's faults.
type fault struct {
	scenario.Entry
	// kind is nil for one of the scenario's own.
	kind *kind
}

func (s schedule) String() string {
	const shown = 6
	var parts []string
	for _, f := range s.faults[:min(len(s.faults), shown)] {
		parts = append(parts, fmt.Sprintf("%s after %s", display.Printable(f.Name), display.Number(f.After)))
	}
	if len(s.faults) > shown {
		parts = append(parts, fmt.Sprintf("%d more faults", len(s.faults)-shown))
	}
	if len(parts) == 0 {
		parts = []string{"no fault"}
	}
	return "count " + display.Number(s.count) + ", " + strings.Join(parts, ", ")
}

func (s schedule) size() int { return s.count + len(s.faults) }

func (s schedule) without(from, to int) schedule {
	s.faults = slices.Concat(s.faults[:from], s.faults[to:])
	return s
}

// scaled moves each fault to its place in a shorter run. Places that differ stay apart,
// so the count may be higher than was asked for.
func (s schedule) scaled(count int) schedule {
	from, to := 0, 0 // the last place, before and after
	move := func(place int) int {
		if place > from {
			from, to = place, max(to+1, place*count/s.count)
		}
		return to
	}
	small := schedule{faults: slices.Clone(s.faults)}
	for i := range small.faults {
		f := &small.faults[i]
		f.After = move(f.After)
		if f.Until > 0 {
			f.Until = move(f.Until)
		}
	}
	small.count = max(count, to)
	return small
}

const (
	// The first run with a kind of fault has so many messages, and the fault lasts so long.
	firstCount, firstLength = 100, 300 * time.Millisecond
	// A random schedule has up to mostFaults, which last up to longestFault.
	mostFaults, longestFault = 6, 1200 * time.Millisecond
)

// schedules yields the scenario as it is written, each kind of fault alone, and then random ones without end.
func (c cast) schedules(random *rand.Rand) iter.Seq[schedule] {
	return func(yield func(schedule) bool) {
		if !yield(c.written) {
			return
		}
		count := min(c.mostMessages, firstCount)
		for _, k := range c.kinds {
			if !yield(schedule{count, []fault{c.place(k, max(count/2, 1), firstLength)}}) {
				return
			}
		}
		for {
			if !yield(c.random(random)) {
				return
			}
		}
	}
}

func (c cast) random(random *rand.Rand) schedule {
	s := schedule{count: c.mostMessages - random.IntN(c.mostMessages*3/4+1)}
	for range 1 + random.IntN(mostFaults) {
		after := 1 + random.IntN(s.count)
		if n := len(s.faults); n > 0 && random.IntN(4) == 0 {
			after = s.faults[n-1].After // so that it meets the recovery from that one
		}
		// Most are short, since it is their beginnings and ends that find mistakes.
		length := time.Duration(random.Float64() * random.Float64() * float64(longestFault))
		s.faults = append(s.faults, c.place(c.kinds[random.IntN(len(c.kinds))], after, length))
	}
	slices.SortStableFunc(s.faults, func(a, b fault) int { return a.After - b.After })
	return s
}

// place makes a fault that is over well within the scenario's timeout.
func (c cast) place(k *kind, after int, length time.Duration) fault {
	f := fault{Entry: scenario.Entry{Action: k.action}, kind: k}
	f.Name, f.After = k.name, after
	f.For = min(length, c.timeout/4).Truncate(10*time.Millisecond) + 10*time.Millisecond
	return f
}
