package report

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/fatih/color"

	"github.com/bridgectl/bridgectl/internal/display"
	"github.com/bridgectl/bridgectl/testcontent"
)

// textExamples is how many of each kind fit a screen together.
const textExamples = 5

var verdictStyles = map[testcontent.Verdict]*color.Color{
	testcontent.Pass: display.Good, testcontent.Fail: display.Bad, testcontent.Inconclusive: display.Warn,
}

func verdictLine(v testcontent.Verdict, text string) string {
	return verdictStyles[v].Sprint(strings.ToUpper(string(v))+":") + " " + text
}

// printText indents the branches of a fan-out, so that only the whole's verdict starts a line.
func printText(w io.Writer, reports testcontent.Reports) error {
	lines := textLines(reports[0])
	if len(reports) > 1 {
		lines = []string{verdictLine(reports.Verdict(), branchesHeadline(reports))}
		for _, r := range reports {
			lines = append(lines, "", display.Bold.Sprint("branch "+display.Printable(r.Branch)))
			for _, line := range textLines(r) {
				if line != "" {
					line = "  " + line
				}
				lines = append(lines, line)
			}
		}
	}
	_, err := fmt.Fprintln(w, strings.Join(lines, "\n"))
	return err
}

func textLines(r *testcontent.Report) []string {
	lines := []string{verdictLine(r.Verdict, headline(r))}
	lines = append(lines, overview(r)...)
	section := func(style *color.Color, title string, body []string) {
		if len(body) == 0 {
			return
		}
		lines = append(lines, "", style.Sprint(title))
		for _, line := range body {
			lines = append(lines, "  "+line)
		}
	}
	section(display.Bold, display.Count(len(r.Outages), "fault"), describeOutages(r))
	failures := describeFailures(r)
	section(display.Bad, display.Count(len(failures), "failed check"), failures)
	section(display.Warn, display.Count(r.CountDoubts(), "doubt"), describeDoubts(r, textExamples))
	for _, kind := range testcontent.Kinds() {
		style := display.Warn
		if slices.Contains(r.Failed, kind) {
			style = display.Bad
		}
		section(style, kindTitle(r, kind), describeKind(r, kind, textExamples))
	}
	return lines
}
