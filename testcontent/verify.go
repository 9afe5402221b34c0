package testcontent

import (
	"context"
	"errors"
	"fmt"
	"math"
	"sync"

	"github.com/bridgectl/bridgectl/testcontent/dump"
	"github.com/bridgectl/bridgectl/testcontent/internal/spool"
)

// Verify compares what was sent with what was received. Several received dumps
// are read as one, in the order given.
//
// It keeps about a hundred bytes for each sent message, no payloads, and every
// fault; [History.Verify] needs no memory for faults. An error means that a dump
// could not be read, or was misread.
func Verify(ctx context.Context, sent Source, received []Source, opts Options) (*Report, error) {
	return History{Sent: sent, Received: received, Options: opts}.verify(ctx, math.MaxInt)
}

// Verify reads the history and puts every check to it. The same history always
// gives the same report.
//
// The report's fields hold the first [InMemory] entries of each list. The rest
// are in a temporary file, which lasts as long as the report and is read by
// [Report.EachOffender] and its like.
func (h History) Verify(ctx context.Context) (*Report, error) {
	return h.verify(ctx, InMemory)
}

func (h History) verify(ctx context.Context, inMemory int) (*Report, error) {
	rules, err := h.Options.parse()
	if err != nil {
		return nil, err
	}
	file := &spool.File{Started: h.Options.ManyFaults}
	v := &verifier{rules: rules, run: watch(h.Run), report: newReport(file), inMemory: inMemory, strangers: newStrangers(file)}
	v.unseenSent.blanks = spool.NewList[Place](file)
	v.unseenReceived.blanks = spool.NewList[Place](file)
	if v.sentDump, err = v.open(h.Sent, true); err != nil {
		return nil, err
	}
	defer v.sentDump.Close()
	if err := v.readSent(ctx); err != nil {
		return nil, err
	}
	for _, src := range h.Received {
		r, err := v.open(src, false)
		if err != nil {
			return nil, err
		}
		if err := errors.Join(v.readReceived(ctx, r), r.Close()); err != nil {
			return nil, err
		}
	}
	var timed sync.WaitGroup
	timed.Go(func() { v.report.Timing = v.clock.timing() })
	v.findMissing()
	v.findReordered()
	timed.Wait()
	if err := v.settleStrangers(); err != nil {
		return nil, err
	}
	err = errors.Join(v.doubtTagless(), v.doubtBlanks(v.unseenReceived, Missing), v.doubtBlanks(v.unseenSent, Unexpected))
	if err != nil {
		return nil, err
	}
	if v.run != nil {
		v.findRecoveries()
		v.report.Run, v.report.Outages = h.Run, v.run.outages
	}
	v.report.Timeline = v.chronicle.timeline(h.Run)
	v.report.Branch = h.Branch
	v.judge()
	return v.report, nil
}

// A verifier holds the state of one verification.
type verifier struct {
	*rules
	run      *watchedRun // nil for dumps alone
	report   *Report
	inMemory int // how long a list in its fields may grow
	sentDump *dump.Reader
	readers  []*dump.Reader // for each of the report's Dumps

	sent      sentIndex
	arrivals  []arrival // first arrivals of sent messages, in order
	dumpEnds  []int     // for each received dump, the arrivals up to its end
	strangers *strangers
	clock     stopwatch
	chronicle chronicle

	kafkaCompared []kafkaParts // for each received dump

	tagged  int // received records that have a TID
	tagless []taglessDump
	misread int // untagged records of the tagless dumps that are in doubt

	unreadable      int
	firstUnreadable Doubt

	// void says that the sent dump cannot be the standard for any verdict.
	void bool
	// keyless says that no sent message has the key that order is to be kept within.
	keyless bool
	// sentHinted says that the first sent record with no TID, which alone gets a hint, is past.
	sentHinted bool

	unseenSent, unseenReceived unseen
}

func (v *verifier) open(src Source, reread bool) (*dump.Reader, error) {
	s := &scout{like: *v.receivedOpener(), flag: unwrapFlag}
	if reread {
		s = &scout{like: *v.sentOpener(), flag: sentUnwrapFlag}
	}
	like, err := v.samplePayload()
	if err != nil {
		return nil, err
	}
	r, err := src.open(dump.Options{
		Format: src.Format, MaxRecord: v.MaxRecord, Progress: v.Progress, Reread: reread,
		Tagged: s.tagged, TagNames: s.tagNames(), Log: s.like.steps.ReadText(), Like: like, Ignored: v.ignoredKeys(),
	})
	if err == nil {
		v.report.Dumps = append(v.report.Dumps, Dump{src.Name, r.Format()})
		v.readers = append(v.readers, r)
	}
	return r, s.explain(err)
}

// samplePayload returns a sent payload, once there is one, if payloads compare by value.
func (v *verifier) samplePayload() ([]byte, error) {
	if v.sent.count == 0 || v.Payload != ByValue {
		return nil, nil
	}
	first, err := v.newComparer().reread(0)
	if err != nil {
		return nil, err
	}
	return first.Payload, nil
}

// ignoredKeys returns those of a payload's own keys that are not compared.
func (r *rules) ignoredKeys() (keys []string) {
	for _, path := range r.ignore {
		if len(path) == 1 && path[0].Index < 0 && !path[0].Any {
			keys = append(keys, path[0].Key)
		}
	}
	return keys
}

// place is a line of the dump that is being read.
func (v *verifier) place(line int) Place {
	return placeIn(v.readers[len(v.readers)-1], line)
}

// placeIn finds a record's line in the dump's file, or in one of its files.
func placeIn(r *dump.Reader, line int) Place {
	name, line := r.Place(line)
	return Place{name, line}
}

func (s Source) open(opts dump.Options) (*dump.Reader, error) {
	if s.Reader == nil {
		return dump.NewFilesReader(s.Name, s.Files, opts)
	}
	return dump.NewReader(s.Name, s.Reader, opts)
}

// checkFormat doubts a dump whose format has no room for what must be compared.
func (v *verifier) checkFormat(r *dump.Reader) {
	if len(v.Headers) > 0 && !r.HasHeaders() {
		v.doubt(v.place(0), fmt.Sprintf("the format %s has no headers to compare", r.Format()))
	}
	if (v.Subject || v.expect.subject != nil && r != v.sentDump) && !r.HasSubject() {
		v.doubt(v.place(0), fmt.Sprintf("the format %s has no subject to compare", r.Format()))
	}
}

// offender describes the sent message at an index, as received at a place.
func (v *verifier) offender(index int, received Place) Offender {
	return Offender{
		TID: string(v.sent.tid(index)), Position: v.sent.position(index), Elapsed: v.chronicle.elapsed(v.sent.at(index).time),
		Sent: placeIn(v.sentDump, int(v.sent.at(index).line)), Received: received,
	}
}

func (v *verifier) findMissing() {
	var gap Gap // the one that is still open
	for i, m := range v.sent.messages() {
		switch {
		case m.arrived && gap.Count > 0:
			v.addGap(gap)
			gap = Gap{}
		case !m.arrived && v.run != nil && v.run.refusedForGood[string(v.sent.tid(i))]:
		case !m.arrived && v.sent.owed(i):
			o := v.offender(i, Place{})
			v.offend(Missing, o)
			if v.run != nil {
				v.run.lose(o.Position)
			}
			if gap.Count == 0 {
				gap.First = o
			}
			gap.Last = o
			gap.Count++
		}
	}
	if gap.Count == 0 {
		return
	}
	v.addGap(gap)
	mayHaveStoppedEarly := v.run == nil || v.run.EndedEarly != ""
	v.report.LossAtTail = v.report.CountGaps() == 1 && len(v.arrivals) > 0 && mayHaveStoppedEarly
}
