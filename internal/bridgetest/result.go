package bridgetest

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/bridgectl/bridgectl/testcontent"
)

// A Result is what a [Test] knows beyond its two dumps.
type Result struct {
	Counts
	Outages []*Outage

	cutShort     error // why the run did not reach its end
	trouble      trouble
	bypassed     []string // links
	firstFailure error    // of a send
}

// Judge takes from the report on the dumps what the tester may have caused itself,
// and ties losses and duplicates to the faults. It reports whether it added a doubt.
func (r *Result) Judge(report *testcontent.Report) (doubted bool) {
	doubt := func(cause string, excused ...testcontent.Kind) {
		report.Failed = slices.DeleteFunc(report.Failed, func(k testcontent.Kind) bool { return slices.Contains(excused, k) })
		report.Doubts, doubted = append(report.Doubts, testcontent.Doubt{Cause: cause}), true
	}
	report.LossAtTail = report.LossAtTail && r.cutShort != nil // or recording did not stop early
	if errors.Is(r.cutShort, context.Canceled) {
		doubt("the run was interrupted", testcontent.Missing)
	} else if r.cutShort != nil {
		doubt("the run ended early: "+r.cutShort.Error(), testcontent.Missing)
	}
	if slices.ContainsFunc(report.Failed, func(k testcontent.Kind) bool { return slices.Contains(r.trouble.explains, k) }) {
		doubt(r.trouble.cause, r.trouble.explains...)
	}
	if cause := r.unexplainedFailures(); cause != "" {
		doubt(fmt.Sprintf("%s; the first failure: %v", cause, r.firstFailure))
	}
	for _, link := range r.bypassed {
		doubt("nothing ever connected through the link " + link + ", so to break it tested nothing")
	}
	if doubted && len(report.Failed) == 0 {
		report.Verdict = testcontent.Inconclusive
	}
	r.blame(report)
	return doubted
}

// unexplainedFailures says why the sends that are not owed rule out a pass, if they do.
func (r *Result) unexplainedFailures() string {
	if r.Acked == r.Sent() {
		return ""
	}
	if len(r.Outages) == 0 {
		return fmt.Sprintf("with no fault injected, %d of the sends failed or had no answer", r.Sent()-r.Acked)
	}
	switch first, last := r.Outages[0].before, r.Outages[len(r.Outages)-1]; {
	case first.Acked < first.Sent():
		return fmt.Sprintf("before the first fault, %d of the sends failed or had no answer", first.Sent()-first.Acked)
	case r.Sent() > last.handed && r.Acked == last.acked:
		return "no send succeeded after " + last.Name
	case r.Acked*10 < r.Sent():
		return fmt.Sprintf("only %d of %d sends succeeded, which proves too little", r.Acked, r.Sent())
	}
	return ""
}

func (r *Result) blame(report *testcontent.Report) {
	for _, lost := range report.Offenders[testcontent.Missing] {
		// The first fault that did not end before it was sent, if it could still be on its way then.
		i := slices.IndexFunc(r.Outages, func(o *Outage) bool { return lost.Position < o.To })
		if i < 0 {
			i = len(r.Outages) - 1
		} else if lost.Position < r.Outages[i].passed {
			i--
		}
		if i >= 0 {
			r.Outages[i].Missing++
		}
	}
	for _, again := range report.Offenders[testcontent.Duplicated] {
		for _, o := range slices.Backward(r.Outages) {
			if again.Received.Line > o.before.Copies {
				o.Duplicated++
				break
			}
		}
	}
}
