package testcontent

import (
	"fmt"
	"slices"
	"strings"
)

// A Check is one question that was put to the history, with its answer.
type Check struct {
	// Name is a [Kind], "dumps", "p99", "recovery", or one of the names that only a run has:
	// "completed", "accepted", "recovered", "quiet", "probes", "links" and "answers".
	Name string
	// Demand says what must hold.
	Demand  string
	Verdict Verdict
	// Cause says why it did not pass, where no offender does.
	Cause string
	// Allowed is how many faults of its kind may occur.
	Allowed int
}

// checks are independent. Each reads what the verifier has gathered, changes
// nothing, and returns false if it is not in force.
var checks = []func(*verifier) (Check, bool){
	checkDumps, checkMissing, checkCorrupted, checkUnexpected, checkUntagged, checkDuplicated, checkReordered,
	checkCompleted, checkAccepted, checkRecovered, checkQuiet, checkProbes, checkLinks, checkAnswers,
	checkP99, checkRecovery,
}

// judge runs the checks. The worst of their verdicts is the report's.
func (v *verifier) judge() {
	r := v.report
	r.Verdict, r.Filtered = Pass, v.expect.condition != nil
	for _, check := range checks {
		c, inForce := check(v)
		if !inForce {
			continue
		}
		r.Checks = append(r.Checks, c)
		r.Verdict = worse(r.Verdict, c.Verdict)
		if c.Verdict == Fail && slices.Contains(Kinds(), Kind(c.Name)) {
			r.Failed = append(r.Failed, Kind(c.Name))
		}
	}
	var causes []string
	for _, c := range r.Checks {
		if c.Verdict == Inconclusive && c.Cause != "" && !slices.Contains(causes, c.Cause) {
			causes = append(causes, c.Cause)
			v.doubt(Place{}, c.Cause)
		}
	}
}

func worse(a, b Verdict) Verdict {
	order := []Verdict{Pass, Inconclusive, Fail}
	return order[max(slices.Index(order, a), slices.Index(order, b))]
}

func checkDumps(v *verifier) (Check, bool) {
	c := Check{Name: "dumps", Demand: "the dumps are whole, and hold what the checks need", Verdict: Pass}
	if len(v.report.Doubts) > 0 {
		c.Verdict = Inconclusive
	}
	return c, true
}

func checkMissing(v *verifier) (Check, bool) {
	c := v.forbid(Missing, "every acknowledged message arrives", v.unseenReceived.total())
	if c.Verdict == Fail && v.run != nil && v.run.EndedEarly != "" {
		c.Verdict = Inconclusive // the rest may have been on its way
	}
	return c, true
}

func checkCorrupted(v *verifier) (Check, bool) {
	compared := v.compared()
	if len(compared) == 0 && v.count(Corrupted) > 0 {
		compared = []string{"one TID in its header and its payload"}
	}
	demand := "each copy has " + strings.Join(compared, ", ")
	if len(v.Unwrap) > 0 {
		demand += ", once unwrapped by " + strings.Join(v.Unwrap, ", ")
	}
	return v.forbid(Corrupted, demand, 0), len(compared) > 0
}

// compared says what of a copy must be as it was sent.
func (v *verifier) compared() (parts []string) {
	switch {
	case v.expect.payload != nil:
		parts = append(parts, v.describeExpectedPayload())
	case v.Payload == Exact:
		parts = append(parts, "the payload's bytes")
	case v.Payload == ByValue && len(v.IgnoreFields) > 0:
		parts = append(parts, fmt.Sprintf("the payload's value (less %s)", strings.Join(v.IgnoreFields, " and ")))
	case v.Payload == ByValue:
		parts = append(parts, "the payload's value")
	}
	parts = append(parts, v.demandWhere("the Kafka key", func(p kafkaParts) bool { return p.key })...)
	parts = append(parts, v.demandWhere("a tombstone just where one was sent", func(p kafkaParts) bool { return p.tombstone })...)
	if v.Subject {
		parts = append(parts, "the subject")
	}
	if v.expect.subject != nil {
		parts = append(parts, "the subject "+v.ExpectSubject)
	}
	for _, name := range v.Headers {
		parts = append(parts, "the header "+name)
	}
	return parts
}

func checkUnexpected(v *verifier) (Check, bool) {
	demand := "nothing arrives that was not sent"
	if v.expect.condition != nil {
		demand = "a message arrives if and only if " + v.ExpectIf
		if v.report.Excluded == 0 {
			demand += ", which excludes none, so no filter was tested"
		}
	}
	return v.forbid(Unexpected, demand, v.unseenSent.total()), true
}

func checkUntagged(v *verifier) (Check, bool) {
	return v.forbid(Untagged, "every record has a TID", v.misread), !v.IgnoreUntagged
}

func checkDuplicated(v *verifier) (Check, bool) {
	if v.MaxDuplicates != nil && *v.MaxDuplicates > 0 {
		return v.limitDuplicates(*v.MaxDuplicates), true
	}
	return v.forbid(Duplicated, "nothing arrives twice", 0), v.NoDuplicates || v.MaxDuplicates != nil
}

func checkReordered(v *verifier) (Check, bool) {
	demand := "messages arrive in order"
	if v.key != nil {
		demand += " within each " + v.key.String()
	}
	if v.run.sources() > 1 {
		demand += ", from each source"
	}
	unseen := 0
	if v.count(Duplicated) > 0 {
		unseen = v.unseenReceived.hidden // a late copy may not have been the first
	}
	return v.forbid(Reordered, demand, unseen), v.Ordered || v.key != nil && !v.keyless
}

// forbid judges one kind of fault. It is certain once there are more of them
// than the records that could not be read can explain, unless the tester may
// have caused it.
func (v *verifier) forbid(kind Kind, demand string, explained int) Check {
	c := Check{Name: string(kind), Demand: demand, Verdict: Inconclusive}
	switch n := v.count(kind); {
	case v.void:
	case n == 0:
		c.Verdict = Pass
	case n > explained:
		c.Verdict = Fail
		for _, trouble := range v.run.troubles() {
			if slices.Contains(trouble.Explains, kind) {
				c.Verdict, c.Cause = Inconclusive, trouble.Cause
			}
		}
	}
	return c
}
