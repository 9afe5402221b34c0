package testcontent

import (
	"errors"
	"fmt"
	"time"
)

// A gate is a check with a limit that the user sets. One that could not fail does not pass.

func (o Options) validateGates() error {
	switch {
	case o.MaxP99 < 0, o.MaxRecovery < 0, o.MaxDuplicates != nil && *o.MaxDuplicates < 0:
		return errors.New("a limit cannot be below zero")
	case o.NoDuplicates && o.MaxDuplicates != nil && *o.MaxDuplicates > 0:
		return errors.New("duplicates are either forbidden or limited, not both")
	}
	return nil
}

func (v *verifier) limitDuplicates(most int) Check {
	c := v.forbid(Duplicated, fmt.Sprintf("copies beyond the first number at most %d", most), most)
	c.Allowed = most
	if !v.void && v.count(Duplicated) <= most {
		c.Verdict = Pass
	}
	return c
}

// rounding is how far below zero a latency can be because a tool wrote whole milliseconds.
const rounding = time.Millisecond

func checkP99(v *verifier) (Check, bool) {
	verdict, cause := Inconclusive, ""
	switch t := v.report.Timing; {
	case v.MaxP99 == 0:
		return Check{}, false
	case t == nil:
		cause = "no message has a time on both sides, so the limit on the p99 latency could not fail"
	case t.Samples < len(v.arrivals):
		cause = fmt.Sprintf("only %d of the %d messages that arrived have a time on both sides, so the p99 latency is not known", t.Samples, len(v.arrivals))
	case t.P99 > v.MaxP99:
		verdict, cause = v.blame(fmt.Sprintf("the p99 latency is %s, over the limit of %s", t.P99, v.MaxP99))
	case t.Min < -rounding:
		cause = fmt.Sprintf("a latency is %s, so the dumps' clocks disagree and the p99 latency is not known", t.Min)
	case t.Min == 0 && t.Max == 0 && v.run == nil:
		cause = "each message has the same time on both sides, as when a bridge copies it, so the limit on the p99 latency could not fail"
	}
	return outcome("p99", fmt.Sprintf("the p99 latency is at most %s", v.MaxP99), verdict, cause), true
}

func checkRecovery(v *verifier) (Check, bool) {
	if v.MaxRecovery == 0 {
		return Check{}, false
	}
	verdict, cause := v.slowRecovery()
	return outcome("recovery", fmt.Sprintf("each recovery takes at most %s", v.MaxRecovery), verdict, cause), true
}

// slowRecovery gives a cause unless each recovery is known to have been within the limit.
func (v *verifier) slowRecovery() (verdict Verdict, cause string) {
	outages := v.report.Outages
	if len(outages) == 0 {
		return Inconclusive, "no test injected a fault, so the limit on recovery could not fail"
	}
	for i, o := range outages {
		took := o.Recovery
		if !o.Recovered {
			took = v.run.Ended.Sub(o.Ended)
		}
		switch {
		case i+1 < len(outages) && outages[i+1].Began.Before(o.Ended.Add(took)):
			// The next fault came first, and may be there to mend this one. Its recovery stands for both.
		case took > v.MaxRecovery && o.Recovered && took-v.idleAfter(i) <= v.MaxRecovery:
			cause = fmt.Sprintf("the tester sent nothing for %s after %s, so it is not known if the recovery was within the limit", v.idleAfter(i).Round(time.Microsecond), o.Name)
		case took > v.MaxRecovery && o.Recovered:
			return v.blame(fmt.Sprintf("the recovery from %s took %s, over the limit of %s", o.Name, took.Round(time.Microsecond), v.MaxRecovery))
		case took > v.MaxRecovery:
			return v.blame(fmt.Sprintf("there was no recovery from %s in %s, and the limit is %s", o.Name, took.Round(time.Millisecond), v.MaxRecovery))
		case !o.Recovered:
			cause = "the run ended before the recovery from " + o.Name + ", and before its limit"
		}
	}
	return Inconclusive, cause
}

// idleAfter returns how much of the recovery from a fault passed before the tester sent
// anything that could show it. That is none if an earlier message showed the recovery.
func (v *verifier) idleAfter(fault int) time.Duration {
	ended, slowest := v.run.Faults[fault].Ended.UnixNano(), v.run.slowest[fault]
	if slowest.sent < ended {
		return 0
	}
	for i, m := range v.sent.messages() {
		if m.time >= ended && v.sent.position(i)%v.run.sources() == slowest.source && v.sent.claim(i) != excluded {
			return time.Duration(m.time - ended)
		}
	}
	return 0
}

// blame fails the bridge for a delay, unless the dumps or the tester may have caused it.
func (v *verifier) blame(delay string) (verdict Verdict, cause string) {
	if troubles := v.run.troubles(); len(troubles) > 0 {
		return Inconclusive, delay + ", but " + troubles[0].Cause
	}
	if v.void {
		return Inconclusive, delay
	}
	return Fail, delay
}
