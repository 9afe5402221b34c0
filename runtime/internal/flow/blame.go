package flow

import (
	"fmt"
	"math"
	"math/bits"

	"github.com/bridgectl/bridgectl/transport"
)

// A suspect error may mean a bad message or a broken target. To tell which, a
// sending lets later messages overtake the one that is refused. It blames that one
// once the target has accepted others, and has refused it too often for chance.
const (
	// refusalsInPlace is how often a message is refused before others overtake it.
	refusalsInPlace = 3
	// maxProbes bounds how many others are tried between two pauses.
	maxProbes = 32
	// maxChance bounds the chance that a good message would be refused so often after
	// that, by a target which accepts only half as many as it lately has.
	maxChance = 1e-4
)

// evidence is what speaks against a message.
type evidence struct {
	refusals     int
	firstRefused int64 // the message's number at its first refusal
	lastRefused  int64
	strikes      int // the refusals since the target accepted a later message
}

// overtaken reports whether the target has accepted a message that was first sent after it refused this one.
func (e *evidence) overtaken(t tally) bool { return e.refusals > 0 && t.lastAccepted > e.firstRefused }

func (e *evidence) isEnough(t tally) bool {
	acceptedLast := t.recent&1 == 1
	share := float64(bits.OnesCount64(t.recent)+1) / float64(t.answers+2) // few answers prove little
	return acceptedLast && math.Pow(1-share/2, float64(e.strikes)) < maxChance
}

// refuse notes a suspect error, and concludes the message if it is to blame.
func (s *sending) refuse(q *queued, number int64, err error) {
	if q.refusals == 0 {
		q.evidence = s.Record.takeOver(q.Message, number)
	}
	q.refusals++
	q.lastRefused = number
	now := s.Record.count(func(t *tally) {
		if !q.overtaken(*t) {
			t.note(1, false)
		}
	})
	if q.overtaken(now) {
		q.strikes++
	}
	switch {
	case s.Impatient && q.refusals >= refusalsInPlace:
		s.conclude(q, transport.Permanent(err))
	case q.isEnough(now):
		s.conclude(q, transport.Permanent(fmt.Errorf("refused %d times, while the target accepted other messages: %w", q.refusals, err)))
	}
}

// investigate follows a refusal of the first message. It sends the other suspects
// again, and then some messages that may tell on them. It reports whether the target
// seems to be up.
func (s *sending) investigate() (up bool) {
	defer s.compact()
	start := s.Record.now()
	overtaken := s.queue[0].overtaken(start)
	if !overtaken && s.queue[0].refusals < refusalsInPlace {
		return false
	}
	for i := 1; i < len(s.queue) && s.ctx.Err() == nil; i++ {
		if s.queue[i].overtaken(start) && isOutage(s.send(s.queue[i:i+1])) {
			return false
		}
	}
	accepted, refused := 0, 0
	// The first message to overtake goes alone, in case the target has just come back.
	for accepted+refused < s.probes && (overtaken || accepted == 0) && s.ctx.Err() == nil {
		i := s.nextProbe(start)
		if i < 0 {
			break
		}
		switch err := s.send(s.queue[i : i+1]); {
		case isOutage(err):
			return false
		case err == nil:
			accepted++
		case s.queue[i].strikes == 0: // else it came with evidence against it, and is no news
			refused++
		}
	}
	s.probes = min(2*s.probes, maxProbes)
	return accepted > 0 || overtaken && refused == 0
}

// nextProbe returns the place in the queue of the message that has been refused
// least, and not since start. It returns -1 if there is none.
func (s *sending) nextProbe(start tally) int {
	best := -1
	for i := 1; i < len(s.queue); i++ {
		q := &s.queue[i]
		switch {
		case q.Message == nil || q.overtaken(start) || q.lastRefused > start.sent:
		case q.refusals == 0:
			return i
		case best < 0 || q.refusals < s.queue[best].refusals:
			best = i
		}
	}
	for more := s.batch.More(1); more != nil; more = s.batch.More(1) {
		if s.add(more[0]) {
			return len(s.queue) - 1
		}
	}
	return best
}

// A label knows a message again after it has been through the outbox.
type label struct{ id, subject string }

// handOver keeps the evidence against the messages that are left, since those that
// overtook them are gone, and cannot do so again.
func (s *sending) handOver() {
	r := s.Record
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, q := range s.queue {
		if q.ID == "" || !q.overtaken(r.tally) {
			continue
		}
		if r.handedOver == nil || len(r.handedOver) >= DefaultMaxInFlight {
			r.handedOver = map[label]evidence{}
		}
		r.handedOver[label{q.ID, q.Subject}] = q.evidence
	}
}

// takeOver returns the evidence against a message that is refused under a number.
func (r *Record) takeOver(m *Message, number int64) evidence {
	r.mu.Lock()
	defer r.mu.Unlock()
	e, ok := r.handedOver[label{m.ID, m.Subject}]
	if !ok {
		return evidence{firstRefused: number}
	}
	delete(r.handedOver, label{m.ID, m.Subject})
	return e
}
