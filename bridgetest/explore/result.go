package explore

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/bridgectl/bridgectl/internal/display"
	"github.com/bridgectl/bridgectl/testcontent"
	"github.com/bridgectl/bridgectl/testcontent/report"
)

// A Result is what an exploration has tried and found.
type Result struct {
	// Verdict is the worst of the runs'. It is no pass unless a fault was tried.
	Verdict testcontent.Verdict
	// Doubt says why it is inconclusive.
	Doubt string
	Seed  uint64

	// Runs leaves out those that shrank and repeated a failure.
	Runs, Inconclusive int
	Tried              []Tried
	// Spared are the processes and links that no fault was chosen for.
	Spared []string

	// Finding is the run that failed, or else the first inconclusive one, or nil.
	Finding *Finding
	// Reports are the finding's, or else those of the last run. Format is the one that was asked for.
	Reports testcontent.Reports
	Format  report.Format
	// Variables are those of the environment that the scenario needs.
	Variables []string
	// Sensitive are the flags whose values are in the written scenario, and may hold secrets.
	Sensitive []string
}

// Tried counts the runs that had a kind of fault.
type Tried struct {
	Kind string
	Runs int
}

// A Finding is a run that did not pass.
type Finding struct {
	// Schedule describes its messages and faults.
	Schedule string
	// Scenario is the path of a file that runs it again, and History that of its folder.
	Scenario, History string
	// It was run Repeats more times, of which Failures failed.
	Repeats, Failures int
}

func (r *Result) count(s schedule, verdict testcontent.Verdict) {
	r.Runs++
	if verdict == testcontent.Inconclusive {
		r.Inconclusive++
	}
	for i, t := range r.Tried {
		if slices.ContainsFunc(s.faults, func(f fault) bool { return f.Name == t.Kind }) {
			r.Tried[i].Runs++
		}
	}
}

func (r *Result) doubt(cause string) {
	r.Verdict = testcontent.Inconclusive
	if r.Doubt == "" {
		r.Doubt = cause
	}
}

// WriteSummary writes the verdict, what was tried, and where the finding is.
func (r *Result) WriteSummary(w io.Writer) error {
	var text strings.Builder
	line := func(label, format string, args ...any) {
		fmt.Fprintf(&text, "  %-10s%s\n", label, display.Printable(fmt.Sprintf(format, args...)))
	}
	fmt.Fprintf(&text, "%s: explored %s with --seed %d\n", strings.ToUpper(string(r.Verdict)), display.Count(r.Runs, "run"), r.Seed)
	if r.Doubt != "" {
		line("doubt", "%s", r.Doubt)
	}
	var untried []string
	label := "tried"
	for _, t := range r.Tried {
		if t.Runs == 0 {
			untried = append(untried, t.Kind)
			continue
		}
		line(label, "%s, in %s", t.Kind, display.Count(t.Runs, "run"))
		label = ""
	}
	if untried != nil {
		line("not tried", "%s", strings.Join(untried, ", "))
	}
	if r.Spared != nil {
		line("spared", "%s", strings.Join(r.Spared, ", "))
	}
	if r.Inconclusive > 0 {
		line("unsure", "%s had no verdict", display.Count(r.Inconclusive, "run"))
	}
	if f := r.Finding; f != nil {
		line("found", "%s", f.Schedule)
		if f.Repeats > 0 {
			line("repeated", "it failed %d of %s", f.Failures, display.Count(f.Repeats, "run"))
		}
		line("scenario", "%s", f.Scenario)
		if r.Variables != nil {
			line("", "it takes %s from the environment", strings.Join(r.Variables, ", "))
		}
		if r.Sensitive != nil {
			line("", "it %s", describeSensitive(r.Sensitive))
		}
		line("history", "%s", f.History)
	}
	_, err := io.WriteString(w, text.String())
	return err
}
