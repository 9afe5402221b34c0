package testcontent

import (
	"context"
	"fmt"
	"hash/maphash"

	"github.com/bridgectl/bridgectl/testcontent/dump"
)

// readSent indexes the sent dump, and doubts it where it is no standard.
func (v *verifier) readSent(ctx context.Context) error {
	v.checkFormat(v.sentDump)
	v.checkScope()
	seen := v.newSightings()
	err := v.process(ctx, v.sentDump, v.sentOpener, func(*dump.Decoder) worker {
		return &sentWorker{verifier: v, seen: v.newSightings(), allSeen: seen, parts: v.kafkaPartsOf(v.sentDump)}
	})
	if err != nil {
		return err
	}

	resends := v.newResendChecker()
	v.sent.seal(func(earlier, later int) bool {
		if err == nil {
			err = resends.check(earlier, later)
		}
		// A retry that succeeded takes the place of the attempt that did not.
		return v.sent.at(earlier).status != dump.Acked && v.sent.at(later).status == dump.Acked
	})
	owed := 0
	for i, m := range v.sent.messages() {
		v.report.Sent++
		v.chronicle.send(m.time)
		switch {
		case m.status != dump.Acked:
			v.report.NotOwed++
		case v.sent.claim(i) == excluded:
			v.report.Excluded++
		case v.sent.claim(i) == wanted:
			owed++
		}
	}
	if v.report.Sent == v.report.NotOwed {
		v.invalidate(v.place(0), "there is no acknowledged send, so nothing was owed")
		return err
	}
	if owed == 0 {
		v.doubt(v.place(0), "--expect-if holds for no acknowledged send, so nothing was owed")
	}
	for _, s := range seen {
		if !s.found {
			v.keyless = v.keyless || s.locator == v.key
			v.doubt(v.place(0), fmt.Sprintf("no sent message has the %s, so its check could not fail", s.locator))
		}
	}
	return err
}

func (v *verifier) invalidate(at Place, cause string) {
	v.void = true
	v.doubt(at, cause)
}

// A sighting says whether any sent message has something that is to be checked.
type sighting struct {
	locator *locator
	found   bool
}

func (v *verifier) newSightings() (seen []sighting) {
	for _, name := range v.Headers {
		if v.sentDump.HasHeaders() {
			seen = append(seen, sighting{locator: &locator{header: name}})
		}
	}
	if v.Subject && v.sentDump.HasSubject() {
		seen = append(seen, sighting{locator: &locator{subject: true}})
	}
	if v.key != nil {
		seen = append(seen, sighting{locator: v.key})
	}
	return seen
}

type sentWorker struct {
	*verifier
	seen, allSeen []sighting
	parts         kafkaParts

	batch []message
	tids  []byte
	keys  []uint64
	kafka []uint64
	flaws []flaw

	places []part
	claims []claim
	doubts []Doubt // of expressions

	record dump.Location // of the last message
	nth    uint32        // among that record's
	hinted bool
}

func (w *sentWorker) scan(r *dump.Record) error {
	w.nth++
	if r.Location != w.record {
		w.record, w.nth = r.Location, 0
	}
	tid := w.sentTID.identify(r)
	if len(tid) == 0 {
		f := w.sentTID.diagnose(r)
		f.excerpt = excerptRecord(r)
		if f.untagged() && !w.hinted {
			f.hint, w.hinted = suggestSteps(sentUnwrapFlag, w.sentUnwrap, &w.sentTID, r), true
		}
		w.flaws = append(w.flaws, f)
		return nil
	}
	w.tids = append(w.tids, tid...)
	w.batch = append(w.batch, message{})
	m := &w.batch[len(w.batch)-1] // filled in place, as a copy would stall on the fresh fields
	m.fingerprint, m.time, m.location, m.line = w.fingerprint(r), nanos(r.Time), r.Location, uint32(r.Line)
	m.tidEnd, m.status, m.damaged = uint32(len(w.tids)), r.Status, r.Damage != dump.Intact
	if r.ValidJSON && w.Payload != Ignore {
		m.jsonSize = uint32(len(r.Payload))
	}
	if len(w.sentUnwrap) > 0 {
		w.places = append(w.places, part{w.nth, r.InArray})
	}
	if w.expect != (expectations{}) {
		w.scanExpectations(r)
	}
	if w.key != nil {
		key := w.key.find(r)
		if w.key.key && !r.HasKey {
			key = tid // it is in order with itself alone
		}
		w.keys = append(w.keys, maphash.Bytes(seed, key))
	}
	if w.parts.any() {
		w.kafka = append(w.kafka, w.parts.fingerprint(r))
	}
	for i := range w.seen {
		w.seen[i].found = w.seen[i].found || len(w.seen[i].locator.find(r)) > 0
	}
	return nil
}

// scanExpectations leaves it to a copy's comparison to compute what should arrive,
// unless the message may pass without one.
func (w *sentWorker) scanExpectations(r *dump.Record) {
	c, err := w.expect.claimOn(r)
	if c == wanted && r.Status != dump.Acked {
		_, err = w.expect.copyOf(r)
	}
	w.claims = append(w.claims, c)
	if err != nil {
		w.doubts = append(w.doubts, Doubt{Place{Line: r.Line}, err.Error()})
	}
}

func (w *sentWorker) commit() error {
	start := uint32(0)
	for i := range w.batch {
		m := &w.batch[i]
		w.sent.add(m, w.tids[start:m.tidEnd])
		start = m.tidEnd
	}
	w.sent.keys = append(w.sent.keys, w.keys...)
	w.sent.kafka = append(w.sent.kafka, w.kafka...)
	w.sent.parts = append(w.sent.parts, w.places...)
	w.sent.claims = append(w.sent.claims, w.claims...)
	for _, d := range w.doubts {
		if err := w.doubtUnreadable(w.place(d.Line), d.Cause); err != nil {
			return err
		}
	}
	for _, f := range w.flaws {
		if err := w.commitFlaw(f); err != nil {
			return err
		}
	}
	for i, s := range w.seen {
		w.allSeen[i].found = w.allSeen[i].found || s.found
	}
	w.batch, w.tids, w.flaws = w.batch[:0], w.tids[:0], w.flaws[:0]
	w.keys, w.kafka = w.keys[:0], w.kafka[:0]
	w.places, w.claims, w.doubts = w.places[:0], w.claims[:0], w.doubts[:0]
	return nil
}

func (w *sentWorker) commitFlaw(f flaw) error {
	if !f.untagged() {
		return w.excuse(f, &w.unseenSent)
	}
	cause := fmt.Sprintf("a sent record has no TID in the %s: %s", &w.sentTID, f.excerpt)
	if f.failure != "" {
		cause = f.failure + ": " + f.excerpt
	}
	if f.hint != "" && !w.sentHinted {
		cause += "; " + f.hint
	}
	w.void, w.sentHinted = true, true
	return w.doubtUnreadable(w.place(f.line), cause)
}
