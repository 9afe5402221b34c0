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
	receivedBefore, taggedBefore := v.report.Received, v.tagged
	parts := v.kafkaPartsOf(r)
	untagged := taglessDump{Dump: v.report.Dumps[len(v.report.Dumps)-1], reader: r}
	err := v.process(ctx, r, v.receivedOpener, func(d *dump.Decoder) worker {
		w := &receivedWorker{verifier: v, source: r, comparer: v.newComparer(), parts: parts, untagged: &untagged}
		if len(v.unwrap) == 0 && !v.expect.reshape() && !parts.any() {
			d.Known = w.known
		}
		return w
	})
	if v.report.Received > receivedBefore {
		v.checkFormat(r)
	}
	if v.tagged == taggedBefore && untagged.records > 0 {
		v.tagless = append(v.tagless, untagged)
	}
	v.kafkaCompared = append(v.kafkaCompared, parts)
	v.dumpEnds = append(v.dumpEnds, len(v.arrivals))
	return err
}

type receivedWorker struct {
	*verifier
	source   *dump.Reader
	comparer *comparer
	parts    kafkaParts
	untagged *taglessDump // shared by the dump's workers
	sampled  bool         // this worker has met an untagged record
	hinted   bool         // and a corrupted copy

	guess  int // the index of the next record, if they come in order
	copies []receivedCopy
	flaws  []flaw

	hint string // for that copy

	lastKnown knownPayload // of this chunk
}

// A knownPayload is one that [receivedWorker.known] has found to be a sent message's.
type knownPayload struct {
	index   int
	start   *byte
	size    int
	headers int // how many the record had before its payload
}

// A receivedCopy is a received record that has a TID.
type receivedCopy struct {
	index, line int
	time        int64
	stranger    string // its TID, if that was not sent
	altered     *alteredTID
	failed      *flaw // if a step could not unwrap it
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
		w.lastKnown = knownPayload{index, &r.Payload[0], size, len(r.Headers)}
	}
	return size
}

func (w *receivedWorker) scan(r *dump.Record) (err error) {
	if w.recognised(r) {
		w.copies = append(w.copies, receivedCopy{})
		c := &w.copies[len(w.copies)-1] // filled in place, as a copy would stall on the fresh fields
		c.index, c.line, c.time = w.lastKnown.index, r.Line, nanos(r.Time)
		w.guess = c.index + 1
		return nil
	}
	tid := w.tid.identify(r)
	if len(tid) == 0 {
		w.scanFlawed(r)
		return nil
	}
	w.copies = append(w.copies, receivedCopy{})
	c := &w.copies[len(w.copies)-1]
	c.index, c.line, c.time = w.sent.find(tid, w.guess), r.Line, nanos(r.Time)
	if c.index < 0 {
		c.stranger = string(tid)
		c.altered, err = w.findAlteredTID(r, tid)
		return err
	}
	w.guess = c.index + 1
	c.finding, err = w.comparer.compareWith(c.index, r, w.source)
	if err == nil && c.difference == nil && w.parts.any() {
		c.difference, err = w.compareKafkaParts(c.index, r)
	}
	if err == nil && c.difference != nil {
		w.hintOnce(r)
		c.altered, err = w.findAlteredTID(r, tid)
	}
	return err
}

// hintOnce looks for steps in the worker's first corrupted copy, which may only be wrapped.
func (w *receivedWorker) hintOnce(r *dump.Record) {
	if !w.hinted && w.expect.payload == nil && w.Payload != Ignore {
		w.hint = suggestSteps(unwrapFlag, w.unwrap, &w.tid, r)
	}
	w.hinted = true
}

func (w *receivedWorker) scanFlawed(r *dump.Record) {
	f := w.tid.diagnose(r)
	if f.failure != "" && w.scanUnopened(r, f) {
		return
	}
	if f.untagged() && (!w.sampled || !w.IgnoreUntagged) {
		f.excerpt = excerptRecord(r)
	}
	if f.untagged() && !w.sampled {
		f.sample(r)
		f.hint = suggestSteps(unwrapFlag, w.unwrap, &w.tid, r)
		w.sampled = true
	}
	w.flaws = append(w.flaws, f)
}

// scanUnopened takes a message that a step failed on for a corrupted copy, if it has a sent one's TID.
func (w *receivedWorker) scanUnopened(r *dump.Record, f flaw) bool {
	index := w.sent.find(w.tid.find(r), w.guess)
	if index >= 0 {
		w.hintOnce(r)
		f.excerpt = excerpt(r.Payload, 0)
		w.copies = append(w.copies, receivedCopy{index: index, line: r.Line, time: nanos(r.Time), failed: &f})
	}
	return index >= 0
}

func (w *receivedWorker) compareKafkaParts(index int, r *dump.Record) (*Difference, error) {
	if w.sent.kafka[index] == w.parts.fingerprint(r) {
		return nil, nil
	}
	sent, err := w.comparer.reread(index)
	if err != nil {
		return nil, err
	}
	return w.parts.compare(sent, r), nil
}

// recognised reports whether known has already found r to be a true copy of a sent message.
func (w *receivedWorker) recognised(r *dump.Record) bool {
	k := &w.lastKnown
	size := k.size
	k.size = 0 // the next record may be put in the same memory
	if len(r.Payload) == 0 || len(r.Payload) != size || &r.Payload[0] != k.start {
		return false
	}
	// Headers and the subject may stand after the payload, where known has not seen them.
	sawAll := len(r.Headers) == k.headers && !w.Subject
	return sawAll && r.Err == nil && r.Damage == dump.Intact && !w.sent.at(k.index).damaged
}

func (w *receivedWorker) commit() error {
	if w.count(Corrupted) == 0 {
		w.report.Hint = w.hint
	}
	w.report.Received += len(w.copies)
	w.tagged += len(w.copies)
	for i := range w.copies {
		c := &w.copies[i]
		if c.altered != nil {
			w.preferPayloadTID(c)
		}
		switch {
		case c.index >= 0:
			w.commitCopy(c)
		case w.run.setAside(c.stranger):
			w.report.Received--
		default:
			w.meetStranger(c.stranger, w.place(c.line))
		}
	}
	for _, f := range w.flaws {
		if f.untagged() {
			w.commitUntagged(f)
		} else if err := w.excuse(f, &w.unseenReceived); err != nil {
			return err
		}
	}
	w.copies, w.flaws = w.copies[:0], w.flaws[:0]
	w.lastKnown = knownPayload{}
	return nil
}

func (w *receivedWorker) commitUntagged(f flaw) {
	if w.untagged.records == 0 {
		w.untagged.first = f
	}
	w.untagged.records++
	if w.IgnoreUntagged {
		w.report.Ignored++
		return
	}
	w.report.Received++
	w.offend(Untagged, Offender{Position: -1, Received: w.place(f.line), Excerpt: f.excerpt, Cause: f.failure})
}

func (v *verifier) commitCopy(c *receivedCopy) {
	if m := v.sent.at(c.index); m.arrived {
		v.offend(Duplicated, v.offender(c.index, v.place(c.line)))
		if v.run != nil {
			v.run.repeat(c.line)
		}
	} else if v.sent.claim(c.index) == excluded {
		m.arrived = true
		o := v.offender(c.index, v.place(c.line))
		o.Cause = "--expect-if is false for it"
		v.offend(Unexpected, o)
	} else {
		m.arrived = true
		v.arrivals = append(v.arrivals, arrival{uint32(c.index), uint32(c.line)})
		v.chronicle.arrive(m.time, c.time, v.run != nil)
		v.clock.add(m.time, c.time, v.sent.position(c.index), v.report.Sent)
		if v.run != nil {
			v.run.arrive(m, v.sent.position(c.index), c.time)
		}
	}
	switch {
	case c.failed != nil:
		o := v.offender(c.index, v.place(c.line))
		o.Cause, o.Excerpt = c.failed.failure, c.failed.excerpt
		v.offend(Corrupted, o)
	case c.difference != nil:
		o := v.offender(c.index, v.place(c.line))
		o.Difference, o.Computed = c.difference, c.computed
		v.offend(Corrupted, o)
	case c.doubt != "":
		v.doubt(v.place(c.line), c.doubt)
	}
}
