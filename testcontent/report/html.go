package report

import (
	_ "embed"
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

// printHTML writes the reports of a run as one page that loads nothing and runs nothing.
// It parses the template itself, so that no other command pays for that.
func printHTML(w io.Writer, reports testcontent.Reports) error {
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
	document := htmlDocument{Verdict: reports.Verdict()}
	if len(reports) > 1 {
		document.Branches = branchesHeadline(reports)
	}
	for _, r := range reports {
		page, err := newHTMLPage(r)
		if err != nil {
			return err
		}
		document.Pages = append(document.Pages, page)
	}
	return t.Execute(w, document)
}

// An htmlDocument has a page for each branch of a run.
type htmlDocument struct {
	Verdict  testcontent.Verdict
	Branches string // how they fared, if there are several
	Pages    []htmlPage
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
	Course     htmlCourse
	Latency    htmlPlot
	Ticks      []time.Duration // for its axis
}

// An htmlFault is one kind of fault, whether or not it occurred.
type htmlFault struct {
	htmlTable[testcontent.Offender]
	Kind            testcontent.Kind
	Count           int
	Failed, Allowed bool
	Help            string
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

func newHTMLPage(r *testcontent.Report) (htmlPage, error) {
	p := htmlPage{Report: r, Headline: headline(r), SomeDoubts: newHTMLTable(r.Doubts, r.CountDoubts()), SomeGaps: newHTMLTable(r.Gaps, r.CountGaps())}
	p.Injected, p.Failures = describeOutages(r), describeFailures(r)
	p.Notes = describeRun(r.Run)
	for _, kind := range testcontent.Kinds() {
		table := newHTMLTable(r.Offenders[kind], r.Count(kind))
		p.Faults = append(p.Faults, htmlFault{table, kind, r.Count(kind), slices.Contains(r.Failed, kind), isAllowed(r, kind), helpWith(r, kind)})
	}
	if t := r.Timing; t != nil {
		p.Latency, p.Ticks = plotLatencies(t), ticks(t.Edges)
	}
	var err error
	p.Course, err = plotCourse(r)
	return p, err
}

// isAllowed reports whether a kind of fault is one that no check forbids.
func isAllowed(r *testcontent.Report, kind testcontent.Kind) bool {
	isChecked := slices.ContainsFunc(r.Checks, func(c testcontent.Check) bool { return c.Name == string(kind) })
	return !isChecked && (kind == testcontent.Duplicated || kind == testcontent.Reordered)
}

func duration(d time.Duration) string { return brief(d).String() }
