package testcontent

import (
	"sort"
	"time"
)

// An Outage is a fault with what the dumps show of its effects.
type Outage struct {
	Fault
	// Recovery is from its end to the next arrival of a message that was sent after it began.
	// An earlier one may have passed the bridge before the damage was done. Of several
	// sources, the slowest counts.
	Recovered bool
	Recovery  time.Duration
	// Missing and Duplicated count the messages that are tied to it by their place in the run.
	Missing, Duplicated int
}

// A watchedRun is a [Run], with what is gathered of its faults from the dumps.
type watchedRun struct {
	*Run
	outages []Outage
	// bySource has what each source showed after the faults, and slowest, for each
	// fault, the worst of that.
	bySource       []aftermath
	slowest        []evidence
	refusedForGood map[string]bool
	aside          map[string]bool
}

func watch(run *Run) *watchedRun {
	if run == nil {
		return nil
	}
	w := &watchedRun{Run: run}
	for source := range w.sources() {
		w.bySource = append(w.bySource, newAftermath(source, len(run.Faults)))
	}
	w.aside = make(map[string]bool, len(run.Aside))
	for _, tid := range run.Aside {
		w.aside[tid] = true
	}
	w.refusedForGood = make(map[string]bool, len(run.Refusals.ForGood))
	for _, tid := range run.Refusals.ForGood {
		w.refusedForGood[tid] = true
	}
	for _, f := range run.Faults {
		w.outages = append(w.outages, Outage{Fault: f})
	}
	return w
}

func (w *watchedRun) troubles() []Trouble {
	if w == nil {
		return nil
	}
	return w.Troubles
}

func (w *watchedRun) setAside(tid string) bool { return w != nil && w.aside[tid] }

// sources counts the senders that took turns.
func (w *watchedRun) sources() int {
	if w == nil {
		return 1
	}
	return max(w.Sources, 1)
}

// repeat ties a further copy to the last fault that began before it arrived.
func (w *watchedRun) repeat(line int) {
	if begun := sort.Search(len(w.Faults), func(i int) bool { return w.Faults[i].ReceivedBefore >= line }); begun > 0 {
		w.outages[begun-1].Duplicated++
	}
}

// lose ties a missing message to the first fault that had not ended when it was
// sent, if it could still be on its way then, and otherwise to the one before.
func (w *watchedRun) lose(position int) {
	i := sort.Search(len(w.Faults), func(i int) bool { return position < w.Faults[i].SentByEnd })
	if i == len(w.Faults) || position < w.Faults[i].Settled {
		i--
	}
	if i >= 0 {
		w.outages[i].Missing++
	}
}
