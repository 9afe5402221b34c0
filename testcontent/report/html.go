package report

import (
	_ "embed"
	"fmt"
	"html/template"
	"io"
	"slices"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/bridgectl/bridgectl/internal/display"
	"github.com/bridgectl/bridgectl/testcontent"
)

//go:embed html.tmpl
var htmlTemplate string

// These bound the size of the page, however many faults there are.
const (
	htmlBins = 200 // bars in a plot of the run
	htmlRows = 20  // examples in a table
)

// printHTML writes a report as one page that loads nothing and runs nothing.
// It parses the template itself, so that no other command pays for that.
func printHTML(w io.Writer, r *testcontent.Report) error {
	t, err := template.New("report").Funcs(template.FuncMap{
		"text": display.Printable, "number": display.Number, "duration": duration, "tid": describeTID, "place": describePlace,
		"excerpt": describeExcerpt,
		"rate":    func(x float64) string { return humanize.Commaf(significant(x)) },
		"contrast": func(d *testcontent.Difference) []string {
			sent, received := contrast(d)
			return []string{sent, received}
		},
	}).Parse(htmlTemplate)
	if err != nil {
		return err
	}
	page, err := newHTMLPage(r)
	if err != nil {
		return err
	}
	return t.Execute(w, page)
}

// An htmlPage is a report, cut down to what the template shows.
type htmlPage struct {
	*testcontent.Report
	Headline   string
	Injected   []string
	Failures   []string
	Notes      []string
	Faults     []htmlFault
	SomeDoubts htmlTable[testcontent.Doubt]
	SomeGaps   htmlTable[testcontent.Gap]
	Plots      []htmlPlot
	Latency    htmlPlot
	Ticks      []time.Duration // for its axis
}

// An htmlFault is one kind of fault, whether or not it occurred.
type htmlFault struct {
	htmlTable[testcontent.Offender]
	Kind   testcontent.Kind
	Count  int
	Failed bool
	Help   string
}

type htmlRow interface {
	testcontent.Offender | testcontent.Gap | testcontent.Doubt
}

// An htmlTable is the start of a list, and how many more there are.
type htmlTable[T htmlRow] struct {
	Rows []T
	More int
}

func newHTMLTable[T htmlRow](first []T, count int) htmlTable[T] {
	n := min(len(first), htmlRows)
	return htmlTable[T]{first[:n], count - n}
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

func newHTMLPage(r *testcontent.Report) (htmlPage, error) {
	p := htmlPage{Report: r, Headline: headline(r), SomeDoubts: newHTMLTable(r.Doubts, r.CountDoubts()), SomeGaps: newHTMLTable(r.Gaps, r.CountGaps())}
	p.Injected, p.Failures = describeOutages(r), describeFailures(r)
	p.Notes = append(describeChecks(r), describeRun(r.Run)...)
	if len(r.Outages) > 0 && r.Sent > 0 {
		p.Plots = append(p.Plots, plotOutages(r))
	}
	for _, kind := range testcontent.Kinds() {
		table := newHTMLTable(r.Offenders[kind], r.Count(kind))
		p.Faults = append(p.Faults, htmlFault{table, kind, r.Count(kind), slices.Contains(r.Failed, kind), helpWith(r, kind)})
		plot, err := plotFaults(r, kind)
		if err != nil {
			return p, err
		}
		if len(plot.Bars) > 0 {
			p.Plots = append(p.Plots, plot)
		}
	}
	if t := r.Timing; t != nil {
		worst := plotBars("worst latency", t.Worst, duration, partOfRun(len(t.Worst), r.Sent))
		if len(worst.Bars) > 0 {
			p.Plots = append(p.Plots, worst)
		}
		p.Latency, p.Ticks = plotLatencies(t), ticks(t.Edges)
	}
	return p, nil
}

// plotFaults counts offenders by where they were sent. Those never sent have no place in it.
func plotFaults(r *testcontent.Report, kind testcontent.Kind) (htmlPlot, error) {
	counts := make([]int, min(r.Sent, htmlBins))
	err := r.EachOffender(kind, func(o testcontent.Offender) {
		if o.Position >= 0 {
			counts[o.Position*len(counts)/r.Sent]++
		}
	})
	plot := plotBars(string(kind), counts, display.Number, partOfRun(len(counts), r.Sent))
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

func duration(d time.Duration) string { return brief(d).String() }
