package testcontent

import (
	"math"
	"slices"
	"time"

	"github.com/bridgectl/bridgectl/testcontent/dump"
)

const never = math.MaxInt64

// An evidence is what a source's messages show of a bridge's recovery from one fault.
type evidence struct {
	source int
	// sent and arrived are the times of the first message to arrive after the
	// fault's end, of those that were sent after it began.
	sent, arrived int64
	// proof is when a message first arrived that was sent after its end, and acknowledged.
	proof int64
}

// An aftermath is one source's evidence for each fault.
type aftermath struct {
	faults []evidence
	// unrecovered and unproven are the first faults that have no such arrival yet.
	unrecovered, unproven int
}

func newAftermath(source, faults int) aftermath {
	return aftermath{faults: slices.Repeat([]evidence{{source: source, arrived: never, proof: never}}, faults)}
}

// arrive notes the first copy of a message. Calls come in the order of arrival.
func (w *watchedRun) arrive(m *message, position int, at int64) {
	a := &w.bySource[position%len(w.bySource)]
	for ; a.unrecovered < len(w.Faults); a.unrecovered++ {
		f, e := &w.Faults[a.unrecovered], &a.faults[a.unrecovered]
		if at < f.Ended.UnixNano() || position < f.SentBefore || m.time != 0 && m.time < f.Began.UnixNano() {
			break
		}
		e.sent, e.arrived = m.time, at
	}
	for m.status == dump.Acked && a.unproven < len(w.Faults) && position >= w.Faults[a.unproven].StartedByEnd {
		a.faults[a.unproven].proof = at
		a.unproven++
	}
}

// findRecoveries takes the slowest source's evidence for each fault. Otherwise a source
// that a fault spared would answer for one that it broke.
func (v *verifier) findRecoveries() {
	w := v.run
	last := slices.Repeat([]int{-1}, w.sources()) // of each source, the last position that should arrive here
	for i := range v.sent.messages() {
		position := v.sent.position(i)
		if v.sent.claim(i) != excluded {
			last[position%len(last)] = position
		}
	}
	latest := slices.Max(last)
	for i, f := range w.Faults {
		var slowest evidence
		for source, a := range w.bySource {
			if last[source] < min(f.StartedByEnd, latest) {
				continue // it had nothing to show
			}
			e := a.faults[i]
			if e.arrived >= slowest.arrived {
				slowest.source, slowest.sent, slowest.arrived = source, e.sent, e.arrived
			}
			slowest.proof = max(slowest.proof, e.proof)
		}
		w.slowest = append(w.slowest, slowest)
		if slowest.arrived != never {
			w.outages[i].Recovered, w.outages[i].Recovery = true, time.Duration(slowest.arrived-f.Ended.UnixNano())
		}
	}
}
