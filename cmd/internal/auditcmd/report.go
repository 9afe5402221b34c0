package auditcmd

import (
	"bufio"
	"fmt"
	"io"
	"strings"

	"github.com/bridgectl/bridgectl/audit"
	"github.com/bridgectl/bridgectl/audit/measure"
	"github.com/bridgectl/bridgectl/internal/display"
)

func printReport(w *bufio.Writer, r *audit.Result, costs *measure.Costs) {
	debt, local := r.Debt(), localPaths(r.Root)
	heading := func(name string) {
		fmt.Fprintln(w, display.Bold.Sprintf("%7s  %7s  %7s  %s", "Total", "Failing", "Allowed", name))
	}
	row := func(t audit.Tally, name string) {
		fmt.Fprintf(w, "%7s  %7s  %7s  %s\n", display.Number(t.Total()), display.Number(t.Failing), display.Number(t.Allowed), name)
	}
	if len(debt.Classes) > 0 {
		heading("Class")
		for _, c := range debt.Classes {
			row(c.Tally, c.Class)
		}
		fmt.Fprintln(w)
		heading("Package")
		for _, p := range debt.Packages {
			var classes []string
			for _, c := range p.Classes {
				classes = append(classes, display.Number(c.Total())+" "+c.Class)
			}
			row(p.Tally, display.Printable(local(p.Dir))+display.Faint.Sprintf("  (%s)", strings.Join(classes, ", ")))
		}
		fmt.Fprintln(w)
	}
	if costs != nil {
		printCosts(w, costs, local)
	} else if len(debt.Sleeps) > 0 {
		width := max(9, len(debt.Slept.String()))
		fmt.Fprintln(w, display.Bold.Sprintf("%*s  %s", width, "Sleep", "Test"))
		for i := range debt.Sleeps {
			f := &debt.Sleeps[i]
			fmt.Fprintf(w, "%*s  %s:%d:%d\n", width, f.Sleeps, display.Printable(local(f.File)), f.Line, f.Column)
		}
		fmt.Fprintf(w, "%*s  in %s (a lower bound: each counts once, and computed lengths not at all)\n\n",
			width, debt.Slept, display.Count(len(debt.Sleeps), "constant sleep"))
	}
	printNotes(w, r)
	fmt.Fprintln(w, summary(r))
}

type jsonReport struct {
	Files int `json:"files"`
	jsonTally
	Stale    int           `json:"stale"`
	Classes  []jsonClass   `json:"classes"`
	Packages []jsonPackage `json:"packages"`
	Slept    float64       `json:"sleep_seconds_lower_bound"`
	Sleeps   []jsonSleep   `json:"sleeps"`
	Measured []jsonCost    `json:"measured,omitzero"`
	jsonNotes
	Errors []string `json:"errors,omitempty"`
}

type jsonTally struct {
	Failing int `json:"failing"`
	Allowed int `json:"allowed"`
}

type jsonClass struct {
	Class string `json:"class"`
	jsonTally
}

type jsonPackage struct {
	Package string `json:"package"`
	jsonTally
	Classes []jsonClass `json:"classes"`
}

type jsonSleep struct {
	File    string  `json:"file"`
	Line    int     `json:"line"`
	Column  int     `json:"column"`
	Seconds float64 `json:"seconds"`
	Allowed bool    `json:"allowed"`
}

func printJSONReport(w io.Writer, r *audit.Result, costs *measure.Costs) error {
	debt := r.Debt()
	return newEncoder(w).Encode(jsonReport{
		Files:     r.Files,
		jsonTally: jsonTally{len(r.Findings), len(r.Allowed)},
		Stale:     len(r.Stale),
		Classes:   each(debt.Classes, newJSONClass),
		Packages: each(debt.Packages, func(p audit.PackageDebt) jsonPackage {
			return jsonPackage{p.Dir, jsonTally(p.Tally), each(p.Classes, newJSONClass)}
		}),
		Slept: debt.Slept.Seconds(),
		Sleeps: each(debt.Sleeps, func(f audit.Finding) jsonSleep {
			return jsonSleep{f.File, f.Line, f.Column, f.Sleeps.Seconds(), f.Allowed}
		}),
		Measured:  newJSONCosts(costs),
		jsonNotes: newJSONNotes(r),
		Errors:    each(r.Errors, error.Error),
	})
}

func newJSONClass(c audit.ClassDebt) jsonClass { return jsonClass{c.Class, jsonTally(c.Tally)} }

// each converts a slice. The result is never nil, which JSON would print as null.
func each[From, To any](from []From, convert func(From) To) []To {
	to := make([]To, len(from))
	for i := range from {
		to[i] = convert(from[i])
	}
	return to
}
