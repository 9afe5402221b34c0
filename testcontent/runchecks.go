package testcontent

import (
	"fmt"
	"strings"
	"time"

	"github.com/bridgectl/bridgectl/testcontent/dump"
)

// These checks are in force only where a tester has watched the traffic.

// outcome returns a check that passes if there is no cause, and else has the verdict.
func outcome(name, demand string, verdict Verdict, cause string) Check {
	if cause == "" {
		verdict = Pass
	}
	return Check{Name: name, Demand: demand, Verdict: verdict, Cause: cause}
}

func checkCompleted(v *verifier) (Check, bool) {
	if v.run == nil {
		return Check{}, false
	}
	return outcome("completed", "the run reaches its end", Inconclusive, v.run.EndedEarly), true
}

// checkAccepted keeps a bridge from passing by refusing what it would lose.
func checkAccepted(v *verifier) (Check, bool) {
	if v.run == nil {
		return Check{}, false
	}
	cause := v.unexcusedSends()
	if sent, acked := v.report.Sent, v.report.Sent-v.report.NotOwed; cause == "" && acked*LeastAccepted < sent {
		cause = fmt.Sprintf("only %d of %d sends succeeded, which proves too little", acked, sent)
	}
	if cause != "" {
		cause += "; the first failure: " + v.run.FirstFailure
	}
	return outcome("accepted", "a send fails only between a fault and the recovery from it", Inconclusive, cause), true
}

// LeastAccepted is the number of sends of which a run needs one to succeed.
const LeastAccepted = 10

// unexcusedSends describes the failed sends that no fault excuses, if there are any.
func (v *verifier) unexcusedSends() string {
	faults := v.run.Faults
	unexcused, first := 0, 0 // first is how many faults came before the first of them
	begun := 0
	for i, m := range v.sent.messages() {
		for begun < len(faults) && faults[begun].SentBefore <= v.sent.position(i) {
			begun++
		}
		if m.status == dump.Acked || begun > 0 && m.time <= v.run.slowest[begun-1].proof {
			continue
		}
		if unexcused == 0 {
			first = begun
		}
		unexcused++
	}
	when := "with no fault injected"
	switch {
	case unexcused == 0:
		return ""
	case first > 0:
		when = "after the recovery from " + faults[first-1].Name
	case len(faults) > 0:
		when = "before the first fault"
	}
	return fmt.Sprintf("%s, %d of the sends failed or had no answer", when, unexcused)
}

func checkRecovered(v *verifier) (Check, bool) {
	if v.run == nil || len(v.run.Faults) == 0 {
		return Check{}, false
	}
	cause := ""
	for i, f := range v.run.Faults {
		if v.run.slowest[i].proof == never {
			cause = "no message that was sent after " + f.Name + " was both accepted and received"
			break
		}
	}
	return outcome("recovered", "after each fault, a new message is accepted and received", Inconclusive, cause), true
}

func checkQuiet(v *verifier) (Check, bool) {
	if v.run == nil {
		return Check{}, false
	}
	cause := ""
	if d := v.run.StillArriving; d > 0 {
		cause = fmt.Sprintf("the run never went quiet: copies were still arriving %s after the last new message, as from a loop", d.Round(time.Millisecond))
	}
	return outcome("quiet", "the copies come to an end", Fail, cause), true
}

func checkProbes(v *verifier) (Check, bool) {
	if v.run == nil || !v.run.Probes.Owed {
		return Check{}, false
	}
	verdict, cause := Fail, ""
	if p := v.run.Probes; p.Lost > 0 {
		cause = fmt.Sprintf("%d of the %d probes that were accepted before the run never arrived", p.Lost, p.Accepted)
	}
	if v.run.EndedEarly != "" || len(v.run.Troubles) > 0 {
		verdict = Inconclusive
	}
	return outcome("probes", "every accepted probe arrives", verdict, cause), true
}

func checkLinks(v *verifier) (Check, bool) {
	if v.run == nil || len(v.run.UnusedLinks) == 0 {
		return Check{}, false
	}
	cause := "nothing ever connected through the link " + strings.Join(v.run.UnusedLinks, " or ") + ", so to break it tested nothing"
	return outcome("links", "the bridge uses each link that is broken", Inconclusive, cause), true
}

func checkAnswers(v *verifier) (Check, bool) {
	if v.run == nil {
		return Check{}, false
	}
	for _, f := range v.run.Faults {
		if f.Unmet {
			return outcome("answers", "a request meets each answer", Inconclusive, "no request came during "+f.Name+", so it tested nothing"), true
		}
	}
	return Check{}, false
}
