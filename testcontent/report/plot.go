package report

import (
	"fmt"
	"slices"
	"time"

	"github.com/bridgectl/bridgectl/internal/display"
	"github.com/bridgectl/bridgectl/testcontent"
)

// An htmlCourse is the plots of a run, one above the other along one axis.
type htmlCourse struct {
	Plots  []htmlPlot
	Bands  []htmlBand
	Ticks  []string
	ByTime bool
}

// An htmlPlot is a bar chart with a scale of its own, Bins wide and 100 high.
type htmlPlot struct {
	Name, Peak string
	Bins       int
	Bars       []htmlBar
}

type htmlBar struct {
	Bin, Height int
	Tooltip     string
}

// An htmlBand is the time that an injected fault lasted, in percent of the axis.
type htmlBand struct {
	From, Width float64
	Label       string
	Tooltip     string
	Row         int // of its label, so that those of neighbours do not meet
}

// An axis cuts a run into bins.
type axis struct {
	bins     int
	binOf    func(testcontent.Offender) int
	describe func(bin int) string
}

// byPosition is the axis for dumps that have no times.
func byPosition(sent int) axis {
	bins := min(sent, htmlBins)
	return axis{bins, func(o testcontent.Offender) int { return o.Position * bins / sent }, partOfRun(bins, sent)}
}

func byTime(t *testcontent.Timeline) axis {
	return axis{
		len(t.Worst),
		func(o testcontent.Offender) int { return int(o.Elapsed / t.Step) },
		func(bin int) string { return "at " + duration(time.Duration(bin)*t.Step) },
	}
}

func plotCourse(r *testcontent.Report) (c htmlCourse, err error) {
	along, t := byPosition(r.Sent), r.Timeline
	c.Ticks = []string{"message 1", "message " + display.Number(r.Sent)}
	add := func(plot htmlPlot) {
		if len(plot.Bars) > 0 {
			c.Plots = append(c.Plots, plot)
		}
	}
	if t != nil {
		along = byTime(t)
		span := time.Duration(along.bins) * t.Step
		c.ByTime, c.Bands, c.Ticks = true, bands(r, span), []string{"0s", duration(span / 2), duration(span)}
		perSecond := func(n int) string { return display.Number(int(float64(n)/t.Step.Seconds())) + "/s" }
		add(plotBars("arrivals", t.Arrived, perSecond, along.describe))
	}
	for _, kind := range testcontent.Kinds() {
		plot, err := plotFaults(r, kind, along)
		if err != nil {
			return c, err
		}
		add(plot)
	}
	if t != nil {
		add(plotBars("worst latency", t.Worst, duration, along.describe))
	}
	return c, nil
}

// Up to labelRows faults have their names on the plot, one to a row. More have only their numbers.
const labelRows = 4

func bands(r *testcontent.Report, span time.Duration) (all []htmlBand) {
	percent := func(d time.Duration) float64 { return significant(100 * float64(max(d, 0)) / float64(span)) }
	for i, line := range describeOutages(r) {
		o := r.Outages[i]
		from := percent(o.Began.Sub(r.Timeline.Start))
		b := htmlBand{From: from, Width: percent(o.Ended.Sub(r.Timeline.Start)) - from, Label: fmt.Sprint(i + 1), Tooltip: line, Row: i % labelRows}
		if len(r.Outages) <= labelRows {
			b.Label += ". " + display.Printable(o.Name)
		}
		all = append(all, b)
	}
	return all
}

// LabelRows returns how many rows the labels of the bands take.
func (c htmlCourse) LabelRows() int { return min(len(c.Bands), labelRows) }

// plotFaults counts offenders by where they were sent. Those never sent have no place in it.
func plotFaults(r *testcontent.Report, kind testcontent.Kind, along axis) (htmlPlot, error) {
	counts := make([]int, along.bins)
	err := r.EachOffender(kind, func(o testcontent.Offender) {
		if o.Position >= 0 {
			counts[along.binOf(o)]++
		}
	})
	plot := plotBars(string(kind), counts, display.Number, along.describe)
	for i, bar := range plot.Bars {
		const plainToSee = 10 // one lost message matters, even beside thousands
		plot.Bars[i].Height = max(bar.Height, plainToSee)
	}
	return plot, err
}

// partOfRun names the messages, counted from 1, in each of the equal parts of a run.
func partOfRun(parts, sent int) func(int) string {
	before := func(part int) int { return (part*sent + parts - 1) / parts }
	return func(part int) string {
		first, last := before(part)+1, before(part+1)
		if first == last {
			return "message " + display.Number(first)
		}
		return fmt.Sprintf("messages %s to %s", display.Number(first), display.Number(last))
	}
}

func plotLatencies(t *testcontent.Timing) htmlPlot {
	return plotBars("messages", t.Histogram, display.Number, func(bin int) string {
		return duration(t.Edges[bin]) + " to " + duration(t.Edges[bin+1])
	})
}

// ticks labels the bins between the outer two, which may be of any width.
func ticks(edges []time.Duration) []time.Duration {
	last := len(edges) - 1
	if last < 3 {
		return edges
	}
	return []time.Duration{edges[1], edges[last/2], edges[last-1]}
}

// plotBars draws a bar for each value above zero.
func plotBars[V int | time.Duration](name string, values []V, format func(V) string, describe func(bin int) string) htmlPlot {
	if len(values) == 0 {
		return htmlPlot{}
	}
	peak := slices.Max(values)
	plot := htmlPlot{Name: name, Peak: format(peak), Bins: len(values)}
	for bin, v := range values {
		if v > 0 {
			height := max(1, int(float64(v)/float64(peak)*100))
			plot.Bars = append(plot.Bars, htmlBar{bin, height, describe(bin) + ": " + format(v)})
		}
	}
	return plot
}
