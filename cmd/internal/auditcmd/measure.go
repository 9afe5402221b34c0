package auditcmd

import (
	"context"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/bridgectl/bridgectl/audit"
	"github.com/bridgectl/bridgectl/audit/measure"
	"github.com/bridgectl/bridgectl/cmd/internal/app"
	"github.com/bridgectl/bridgectl/internal/display"
)

// measureSleeps runs the tests, and says if some of them failed.
func measureSleeps(ctx context.Context, stderr io.Writer, r *audit.Result) (*measure.Costs, error) {
	ctx, _, stop := app.Signals(ctx)
	defer stop()
	display.ShowProgress(stderr, "running the tests")
	costs, err := measure.Run(ctx, r)
	display.ClearProgress(stderr)
	if err != nil {
		return nil, err
	}
	for _, output := range costs.Failures {
		fmt.Fprintln(stderr, "Some tests failed or did not run, so their sleeps may cost more than is shown:")
		for line := range strings.Lines(output) {
			fmt.Fprintln(stderr, " ", display.Printable(strings.ReplaceAll(strings.TrimRight(line, "\r\n"), "\t", "  ")))
		}
	}
	return costs, nil
}

func printCosts(w io.Writer, costs *measure.Costs, local func(string) string) {
	const shown = 3
	fmt.Fprintln(w, display.Bold.Sprintf("%9s  %7s  %s", "Slept", "Calls", "Sleep"))
	var total time.Duration
	for _, s := range costs.Sleeps {
		total += s.Total
		note := strings.Join(s.Tests[:min(len(s.Tests), shown)], ", ")
		switch {
		case !s.Measured:
			note = "not measured: no test program that ran has this file"
		case s.Calls == 0:
			note = "never reached"
		case len(s.Tests) > shown:
			note += fmt.Sprintf(" and %d more", len(s.Tests)-shown)
		}
		if s.Unfinished > 0 {
			note = strings.TrimSpace(fmt.Sprintf("%s (%s still waiting at the end)", note, display.Number(s.Unfinished)))
		}
		fmt.Fprintf(w, "%8.2fs  %7s  %s:%d:%d  %s\n", s.Total.Seconds(), display.Number(s.Calls), display.Printable(local(s.File)), s.Line, s.Column, display.Faint.Sprint(display.Printable(note)))
	}
	fmt.Fprintf(w, "%8.2fs  in %s, in one run of the tests\n\n", total.Seconds(), display.Count(len(costs.Sleeps), "sleep"))
}

type jsonCost struct {
	File       string   `json:"file"`
	Line       int      `json:"line"`
	Column     int      `json:"column"`
	Measured   bool     `json:"measured"`
	Calls      int      `json:"calls"`
	Unfinished int      `json:"unfinished"`
	Seconds    float64  `json:"seconds"`
	Tests      []string `json:"tests"`
}

func newJSONCosts(costs *measure.Costs) []jsonCost {
	if costs == nil {
		return nil
	}
	return each(costs.Sleeps, func(s measure.Sleep) jsonCost {
		return jsonCost{s.File, s.Line, s.Column, s.Measured, s.Calls, s.Unfinished, s.Total.Seconds(), append([]string{}, s.Tests...)}
	})
}
