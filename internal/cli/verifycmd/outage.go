package verifycmd

import (
	"fmt"

	"github.com/bridgectl/bridgectl/internal/bridgetest"
	"github.com/bridgectl/bridgectl/internal/cli/app"
)

// outages are the faults that a test injected.
type outages []*bridgetest.Outage

// describe gives a line for each.
func (all outages) describe() (lines []string) {
	for _, o := range all {
		line := fmt.Sprintf("%s after %s sent, for %s; ", app.Printable(o.Name), app.Number(o.From), brief(o.Duration))
		if o.Recovered {
			line += "recovered in " + duration(o.Recovery)
		} else {
			line += "nothing new arrived afterwards"
		}
		if o.Missing > 0 {
			line += "; " + app.Number(o.Missing) + " missing"
		}
		if o.Duplicated > 0 {
			line += "; " + app.Number(o.Duplicated) + " duplicated"
		}
		lines = append(lines, line)
	}
	return lines
}

func (e jsonEncoder) outage(o *bridgetest.Outage) {
	e.text("name", o.Name)
	e.number("sent_before", o.From)
	e.number("sent_by_end", o.To)
	e.float("duration_seconds", o.Duration.Seconds())
	if o.Recovered {
		e.float("recovery_seconds", o.Recovery.Seconds())
	}
	e.number("missing", o.Missing)
	e.number("duplicated", o.Duplicated)
}

// plot marks the part of the run that each lasted.
func (all outages) plot(sent int) htmlPlot {
	plot := htmlPlot{Name: "faults", Peak: app.Number(len(all)), Bins: min(sent, htmlBins)}
	lines := all.describe()
	marked := -1
	for i, o := range all {
		binOf := func(position int) int { return min(position, sent-1) * plot.Bins / sent }
		for bin := max(binOf(o.From), marked+1); bin <= binOf(max(o.To-1, o.From)); bin++ {
			height := 30 // while it lasts
			if bin == binOf(o.From) {
				height = 100
			}
			plot.Bars, marked = append(plot.Bars, htmlBar{bin, height, lines[i]}), bin
		}
	}
	return plot
}
