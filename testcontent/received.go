package testcontent

import (
	"context"
	"slices"

	"github.com/bridgectl/bridgectl/testcontent/dump"
)

// An arrival is the first copy of a sent message.
type arrival struct{ index, line uint32 }

func (v *verifier) readReceived(ctx context.Context, r *dump.Reader) error {
	v.arrivals = slices.Grow(v.arrivals, v.report.Sent-len(v.arrivals))
	before := v.report.Received
	err := process(ctx, r, func(d *dump.Decoder) worker {
		w := &receivedWorker{verifier: v, source: r, comparer: v.newComparer()}
		d.Known = w.known
		return w
	})
	if v.report.Received > before {
		v.checkFormat(r)
	}
	v.dumpEnds = append(v.dumpEnds, len(v.arrivals))
	return err
}

type receivedWorker struct {
	*verifier
	source   *dump.Reader
	comparer *comparer

	guess  int // the index of the next record, if they come in order
	copies []receivedCopy
	flaws  []flaw

	// The last payload of this chunk that known found, and where it starts.
	lastKnown   *message
	lastPayload *byte
}

// A receivedCopy is a received record that has a TID.
type receivedCopy struct {
	index, line int
	time        int64
	stranger    string // its TID, if that was not sent
	finding
}

// known is a [dump.Decoder.Known] for the sent payloads.
func (w *receivedWorker) known(r *dump.Record) int {
	index := w.sent.find(w.tid.find(r), w.guess)
	if index < 0 {
		return 0
	}
	w.guess = index
	size := w.knownSize(w.sent.at(index), r)
	if size > 0 {
		w.lastKnown, w.lastPayload = w.sent.at(index), &r.Payload[0]
	}
	return size
}

func (w *receivedWorker) scan(r *dump.Record) (err error) {
	tid := w.identify(r)
	if len(tid) == 0 {
		w.flaws = append(w.flaws, w.diagnose(r))
		return nil
	}
	w.copies = append(w.copies, receivedCopy{})
	c := &w.copies[len(w.copies)-1]
	c.index, c.line, c.time = w.sent.find(tid, w.guess), r.Line, nanos(r.Time)
	if c.index < 0 {
		c.stranger = string(tid)
		return nil
	}
	w.guess = c.index + 1
	if m := w.sent.at(c.index); !w.recognised(m, r) {
		c.finding, err = w.comparer.compareWith(m, r, w.source)
	}
	return err
}

// recognised reports whether known has already found r to be a true copy of m.
func (w *receivedWorker) recognised(m *message, r *dump.Record) bool {
	samePayload := m == w.lastKnown && len(r.Payload) == int(m.jsonSize) && &r.Payload[0] == w.lastPayload
	// Headers and the subject may stand after the payload, where known has not seen them.
	return samePayload && len(w.Headers) == 0 && !w.Subject && !m.damaged && r.Damage == dump.Intact
}

func (w *receivedWorker) commit() {
	w.report.Received += len(w.copies)
	for i := range w.copies {
		if c := &w.copies[i]; c.index < 0 {
			w.commitStranger(c)
		} else {
			w.commitCopy(c)
		}
	}
	for _, f := range w.flaws {
		switch {
		case w.excuse(f, &w.unseenReceived):
		case w.IgnoreUntagged:
			w.report.Ignored++
		default:
			w.report.Received++
			w.offend(Untagged, Offender{Position: -1, Received: w.place(f.line)})
		}
	}
	w.copies, w.flaws, w.lastKnown = w.copies[:0], w.flaws[:0], nil
}

func (v *verifier) commitStranger(c *receivedCopy) {
	kind := Unexpected
	if v.strangers[c.stranger] {
		kind = Duplicated
	}
	v.strangers[c.stranger] = true
	v.offend(kind, Offender{TID: c.stranger, Position: -1, Received: v.place(c.line)})
}

func (v *verifier) commitCopy(c *receivedCopy) {
	if m := v.sent.at(c.index); m.arrived {
		v.offend(Duplicated, v.offender(c.index, v.place(c.line)))
		if v.run != nil {
			v.run.repeat(c.line)
		}
	} else {
		m.arrived = true
		v.arrivals = append(v.arrivals, arrival{uint32(c.index), uint32(c.line)})
		v.clock.add(m.time, c.time, v.sent.position(c.index), v.report.Sent)
		if v.run != nil {
			v.run.arrive(m, v.sent.position(c.index), c.time)
		}
	}
	if c.difference != nil {
		o := v.offender(c.index, v.place(c.line))
		o.Difference = c.difference
		v.offend(Corrupted, o)
	} else if c.doubt != "" {
		v.doubt(v.place(c.line), c.doubt)
	}
}
