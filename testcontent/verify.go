// Package testcontent proves that a bridge lost, invented and damaged nothing.
//
// [Tag] gives each test message a unique ID, its TID. [Verify] compares a dump
// of what was sent with dumps of what was received, and the Assert functions do
// the same for envelopes in a test.
package testcontent

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/bridgectl/bridgectl/testcontent/dump"
)

// Verify compares what was sent with what was received. Several received dumps
// are read as one, in the order given.
//
// It keeps about a hundred bytes for each sent message, and no payloads.
// An error means that a dump could not be read at all.
func Verify(ctx context.Context, sent Source, received []Source, opts Options) (*Report, error) {
	return History{Sent: sent, Received: received, Options: opts}.Verify(ctx)
}

// Verify reads the history and puts every check to it. The same history always
// gives the same report.
func (h History) Verify(ctx context.Context) (*Report, error) {
	rules, err := h.Options.parse()
	if err != nil {
		return nil, err
	}
	v := &verifier{rules: rules, run: watch(h.Run), report: &Report{Offenders: map[Kind][]Offender{}}, strangers: map[string]bool{}}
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
	v.doubtBlanks(v.unseenReceived, Missing)
	v.doubtBlanks(v.unseenSent, Unexpected)
	if v.run != nil {
		v.report.Run, v.report.Outages = h.Run, v.run.outages
	}
	v.judge()
	return v.report, nil
}

// A verifier holds the state of one verification.
type verifier struct {
	*rules
	run      *watchedRun // nil for dumps alone
	report   *Report
	sentDump *dump.Reader

	sent      sentIndex
	arrivals  []arrival       // first arrivals of sent messages, in order
	dumpEnds  []int           // for each received dump, the arrivals up to its end
	strangers map[string]bool // the unexpected TIDs
	clock     stopwatch

	// void says that the sent dump cannot be the standard for any verdict.
	void bool
	// keyless says that no sent message has the key that order is to be kept within.
	keyless bool

	unseenSent, unseenReceived unseen
}

func (v *verifier) open(src Source, reread bool) (*dump.Reader, error) {
	r, err := dump.NewReader(src.Name, src.Reader, dump.Options{
		Format: src.Format, MaxRecord: v.MaxRecord, Progress: v.Progress, Reread: reread,
		Tagged: func(r *dump.Record) bool { return len(v.tid.find(r)) > 0 }, TagNames: v.tid.names(),
	})
	if err == nil {
		v.report.Dumps = append(v.report.Dumps, Dump{src.Name, r.Format()})
	}
	return r, err
}

// place is a line of the dump that is being read.
func (v *verifier) place(line int) Place {
	return Place{v.report.Dumps[len(v.report.Dumps)-1].Name, line}
}

func (v *verifier) doubt(at Place, cause string) {
	v.report.Doubts = append(v.report.Doubts, Doubt{at, cause})
}

// checkFormat doubts a dump whose format has no room for what must be compared.
func (v *verifier) checkFormat(r *dump.Reader) {
	if len(v.Headers) > 0 && !r.HasHeaders() {
		v.doubt(v.place(0), fmt.Sprintf("the format %s has no headers to compare", r.Format()))
	}
	if v.Subject && !r.HasSubject() {
		v.doubt(v.place(0), fmt.Sprintf("the format %s has no subject to compare", r.Format()))
	}
}

func (v *verifier) offend(kind Kind, o Offender) {
	v.report.Offenders[kind] = append(v.report.Offenders[kind], o)
}

func (v *verifier) count(kind Kind) int { return len(v.report.Offenders[kind]) }

// offender describes the sent message at an index, as received at a place.
func (v *verifier) offender(index int, received Place) Offender {
	return Offender{
		TID: string(v.sent.tid(index)), Position: v.sent.position(index),
		Sent: Place{v.report.Dumps[0].Name, int(v.sent.at(index).line)}, Received: received,
	}
}

func (v *verifier) findMissing() {
	r, inGap := v.report, false
	for i, m := range v.sent.messages() {
		switch {
		case m.arrived:
			inGap = false
		case m.status == dump.Acked:
			o := v.offender(i, Place{})
			v.offend(Missing, o)
			if v.run != nil {
				v.run.lose(o.Position)
			}
			if !inGap {
				r.Gaps, inGap = append(r.Gaps, Gap{First: o}), true
			}
			gap := &r.Gaps[len(r.Gaps)-1]
			gap.Last, gap.Count = o, gap.Count+1
		}
	}
	mayHaveStoppedEarly := v.run == nil || v.run.EndedEarly != ""
	r.LossAtTail = inGap && len(r.Gaps) == 1 && len(v.arrivals) > 0 && mayHaveStoppedEarly
}
