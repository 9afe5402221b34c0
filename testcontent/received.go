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
	m := w.sent.at(index)
	if m.jsonSize == 0 || int(m.jsonSize) > len(r.Payload) {
		return 0
	}
	if r.Payload = r.Payload[:m.jsonSize]; w.fingerprint(r) != m.fingerprint {
		return 0
	}
	return len(r.Payload)
}

func (w *receivedWorker) scan(r *dump.Record) (err error) {
	tid, flaw := w.identify(r)
	if tid == nil {
		w.flaws = append(w.flaws, flaw)
		return nil
	}
	c := receivedCopy{index: w.sent.find(tid, w.guess), line: r.Line, time: nanos(r.Time)}
	if c.index < 0 {
		c.stranger = string(tid)
	} else {
		w.guess = c.index + 1
		c.finding, err = w.comparer.compareWith(w.sent.at(c.index), r, w.source)
	}
	w.copies = append(w.copies, c)
	return err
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
	w.copies, w.flaws = w.copies[:0], w.flaws[:0]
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
	} else {
		m.arrived = true
		v.arrivals = append(v.arrivals, arrival{uint32(c.index), uint32(c.line)})
		v.clock.add(m.time, c.time, v.sent.position(c.index), v.report.Sent)
	}
	if c.difference != nil {
		o := v.offender(c.index, v.place(c.line))
		o.Difference = c.difference
		v.offend(Corrupted, o)
	} else if c.doubt != "" {
		v.doubt(v.place(c.line), c.doubt)
	}
}
