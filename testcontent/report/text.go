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

func printText(w io.Writer, r *testcontent.Report) error {
	lines := []string{verdictStyles[r.Verdict].Sprint(strings.ToUpper(string(r.Verdict))+":") + " " + headline(r)}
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
	_, err := fmt.Fprintln(w, strings.Join(lines, "\n"))
	return err
}
