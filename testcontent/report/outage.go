package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/bridgectl/bridgectl/internal/display"
	"github.com/bridgectl/bridgectl/testcontent"
)

// This file words what only a test's run has, and the checks.

// describeOutages gives a line for each fault that a test injected.
func describeOutages(r *testcontent.Report) (lines []string) {
	for _, o := range r.Outages {
		line := fmt.Sprintf("%s after %s sent, for %s; %s in flight; ",
			display.Printable(o.Name), display.Number(o.SentBefore), brief(o.Ended.Sub(o.Began)), display.Number(o.InFlight))
		if o.Recovered {
			line += "recovered in " + duration(o.Recovery)
		} else {
			line += "nothing new arrived afterwards"
		}
		if o.Missing > 0 {
			line += "; " + display.Number(o.Missing) + " missing"
		}
		if o.Duplicated > 0 {
			line += "; " + display.Number(o.Duplicated) + " duplicated"
		}
		lines = append(lines, line)
	}
	return lines
}

// describeRun gives the lines of the overview for traffic that is in no dump.
func describeRun(run *testcontent.Run) (lines []string) {
	if run == nil {
		return nil
	}
	if p := run.Probes; p.Lost > 0 {
		line := fmt.Sprintf("probes    %s lost of %s accepted", display.Number(p.Lost), display.Number(p.Accepted))
		if !p.Owed {
			line += ", as happens until a bridge has subscribed"
		}
		lines = append(lines, line)
	}
	if refused := run.Refusals; refused.Requests > 0 {
		line := "refused   " + display.Count(refused.Requests, "request")
		if n := len(refused.ForGood); n > 0 {
			line += "; " + display.Count(n, "message") + " for good, so not owed"
		}
		lines = append(lines, line)
	}
	if run.MixedOnlyJSON {
		lines = append(lines, "traffic   had no binary or empty payloads, since the TID header does not arrive, or a check reads payloads")
	}
	if run.Others > 0 {
		lines = append(lines, "ignored   "+display.Count(run.Others, "message")+" of other runs")
	}
	return lines
}

func isKind(c testcontent.Check) bool {
	return slices.Contains(testcontent.Kinds(), testcontent.Kind(c.Name))
}

// isGate reports whether a check has a limit that the user has set.
func isGate(c testcontent.Check) bool {
	return c.Allowed > 0 || c.Name == "p99" || c.Name == "recovery"
}

// demands avoid the names of the faults, so that a search of a report for one finds only a fault.
var demands = map[testcontent.Kind]string{
	testcontent.Missing: "all arrive", testcontent.Corrupted: "intact", testcontent.Unexpected: "nothing extra",
	testcontent.Untagged: "all tagged", testcontent.Duplicated: "once each", testcontent.Reordered: "in order",
}

// describeChecks says what was demanded of the bridge.
func describeChecks(r *testcontent.Report) []string {
	var kinds, details, others []string
	for _, c := range r.Checks {
		switch {
		case isGate(c):
			details = append(details, c.Demand)
		case isKind(c):
			kinds = append(kinds, demands[testcontent.Kind(c.Name)])
		case c.Name != "dumps":
			others = append(others, c.Name)
		}
		if c.Name == string(testcontent.Corrupted) || c.Name == string(testcontent.Reordered) || c.Name == string(testcontent.Unexpected) && r.Filtered {
			details = append(details, display.Printable(c.Demand))
		}
	}
	lines := []string{"checks    " + strings.Join(kinds, ", ")}
	if others != nil {
		details = append(details, "of the run: "+strings.Join(others, ", "))
	}
	for _, detail := range details {
		lines = append(lines, "          "+detail)
	}
	return lines
}

// describeFailures gives the causes of the failures that have no offenders.
func describeFailures(r *testcontent.Report) (lines []string) {
	for _, c := range r.Checks {
		if c.Verdict == testcontent.Fail && c.Cause != "" {
			lines = append(lines, display.Printable(c.Cause))
		}
	}
	return lines
}

func (e jsonEncoder) check(c testcontent.Check) {
	e.text("name", c.Name)
	e.text("demand", c.Demand)
	e.text("verdict", string(c.Verdict))
	if c.Allowed > 0 {
		e.number("allowed", c.Allowed)
	}
	if c.Cause != "" {
		e.text("cause", display.Printable(c.Cause))
	}
}

func (e jsonEncoder) run(run *testcontent.Run) {
	e.object("probes", func() {
		e.number("accepted", run.Probes.Accepted)
		e.number("lost", run.Probes.Lost)
	})
	e.number("other_runs", run.Others)
	if run.Refusals.Requests > 0 {
		e.object("refused", func() {
			e.number("requests", run.Refusals.Requests)
			e.number("for_good", len(run.Refusals.ForGood))
		})
	}
}

func (e jsonEncoder) outage(o *testcontent.Outage) {
	e.text("name", o.Name)
	e.number("sent_before", o.SentBefore)
	e.number("in_flight", o.InFlight)
	e.number("sent_by_end", o.SentByEnd)
	e.float("duration_seconds", o.Ended.Sub(o.Began).Seconds())
	if o.Recovered {
		e.float("recovery_seconds", o.Recovery.Seconds())
	}
	e.number("missing", o.Missing)
	e.number("duplicated", o.Duplicated)
}
