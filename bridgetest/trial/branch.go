package trial

import (
	"io"
	"slices"
	"sync/atomic"

	"github.com/bridgectl/bridgectl/bridgetest/history"
	"github.com/bridgectl/bridgectl/bridgetest/record"
	"github.com/bridgectl/bridgectl/testcontent"
	"github.com/bridgectl/bridgectl/transport"
)

// A Branch is one place at which messages come out of a bridge. It is owed all of
// them, whatever other branches get.
type Branch struct {
	// Name tells it from the others in a report.
	Name string
	From transport.Receiver
	// Checks are what the bridge has promised here.
	Checks testcontent.Options
}

// A branch is the state of a [Branch] in one run.
type branch struct {
	Branch
	test     *running
	matcher  *testcontent.Matcher
	arrivals *arrivals // its part of the tally
	probes   *probes
	others   *others
	recorder *record.Recorder

	probeLostHeader atomic.Bool          // one came with its TID only in the payload
	refusals        testcontent.Refusals // under the tally's lock
}

func (t *running) addBranch(of Branch, received, ignored io.Writer, fail func(error)) error {
	matcher, err := of.Checks.Matcher()
	if err != nil {
		return err
	}
	b := &branch{Branch: of, test: t, matcher: matcher, arrivals: t.tally.addBranch(matcher, len(t.To)), probes: newProbes(len(t.To)), others: &others{out: ignored}}
	b.recorder = &record.Recorder{Patience: t.Patience, From: b.From, Out: received, Sort: b.sort, Wrote: b.wrote, Answering: t.tally.noteAnswer, Refused: b.refused, Fail: fail}
	t.branches = append(t.branches, b)
	return nil
}

// hold is [record.Recorder.Hold] at every branch.
func (t *running) hold() (release func()) {
	var releases []func()
	for _, b := range t.branches {
		releases = append(releases, b.recorder.Hold())
	}
	return func() {
		for _, release := range releases {
			release()
		}
	}
}

// owesProbes reports whether a probe that the bridge has promised to deliver has not arrived.
func (b *branch) owesProbes() bool {
	_, lost := b.probes.count()
	return b.test.ProbesOwed && lost > 0
}

// facts adds what was seen at the branch to the facts of the whole run.
func (b *branch) facts(run testcontent.Run) history.Branch {
	t := b.test
	unfinished := t.tally.Sent() < t.Count || len(run.Faults) < len(t.Faults)
	if run.EndedEarly == "" && unfinished && len(t.branches) > 1 && b.arrivals.proven() {
		run.EndedEarly = "the run ended early: not every branch recovered from a fault in time"
	}
	run.Faults = slices.Clone(run.Faults)
	for i, at := range b.arrivals.atFaults {
		f := &run.Faults[i]
		f.InFlight, f.Settled, f.ReceivedBefore = max(f.InFlight, at.inFlight), at.settled, at.records
	}
	if trouble := b.recorder.Trouble(); trouble.Cause != "" {
		run.Troubles = append(run.Troubles, trouble)
	}
	run.Probes.Accepted, run.Probes.Lost = b.probes.count()
	b.test.tally.mu.Do(func() { run.Refusals = b.refusals })
	run.ReceivedFrom = transport.CapabilitiesOf(b.From).Address.Display
	run.Probes.Owed = b.test.ProbesOwed
	run.Others, run.StillArriving = b.others.count(), b.arrivals.stillArriving
	run.Aside = b.others.aside // the recorder has closed
	return history.Branch{Name: b.Name, Checks: b.Checks, Run: &run}
}
