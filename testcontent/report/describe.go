package report

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"golang.org/x/text/unicode/norm"

	"github.com/bridgectl/bridgectl/internal/display"
	"github.com/bridgectl/bridgectl/testcontent"
)

// This file words a report for people. All that it returns is printable.

// headline gives the counts, to stand beside the verdict.
func headline(r *testcontent.Report) string {
	sent, received := display.Number(r.Sent)+" sent", display.Number(r.Received)+" received"
	if r.NotOwed > 0 {
		sent += fmt.Sprintf(" (%s failed or unknown, so not owed)", display.Number(r.NotOwed))
	}
	if r.Excluded > 0 {
		sent += fmt.Sprintf(" (%s not to arrive)", display.Number(r.Excluded))
	}
	if r.Ignored > 0 {
		received += fmt.Sprintf(" (and %s untagged, ignored)", display.Number(r.Ignored))
	}
	counts := []string{sent, received}
	for _, kind := range testcontent.Kinds() {
		if r.Count(kind) > 0 {
			counts = append(counts, countKind(r, kind))
		}
	}
	return strings.Join(counts, ", ")
}

// branchesHeadline counts the branches that passed, and names the others.
func branchesHeadline(reports testcontent.Reports) string {
	var others []string
	for _, r := range reports {
		switch name := display.Printable(r.Branch); r.Verdict {
		case testcontent.Pass:
		case testcontent.Fail:
			others = append(others, name+" failed")
		case testcontent.Inconclusive:
			others = append(others, name+" is inconclusive")
		}
	}
	passed := fmt.Sprintf("%d of %d branches passed", len(reports)-len(others), len(reports))
	return strings.Join(append([]string{passed}, others...), "; ")
}

func countKind(r *testcontent.Report, kind testcontent.Kind) string {
	return display.Number(r.Count(kind)) + " " + string(kind)
}

// overview names the dumps with their formats, and gives the timing.
func overview(r *testcontent.Report) (lines []string) {
	side := "sent"
	for _, d := range r.Dumps {
		lines = append(lines, fmt.Sprintf("%-9s %s (%s)", side, display.Printable(d.Name), d.Format))
		side = "received"
	}
	lines = append(lines, describeChecks(r)...)
	lines = append(lines, describeRun(r.Run)...)
	t := r.Timing
	if t == nil {
		return lines
	}
	lines = append(lines, fmt.Sprintf("latency   min %s, p50 %s, p90 %s, p99 %s, max %s, over %s",
		brief(t.Min), brief(t.P50), brief(t.P90), brief(t.P99), brief(t.Max), display.Count(t.Samples, "message")))
	if t.Min < 0 {
		lines = append(lines, "          a latency below zero means that the dumps' clocks disagree")
	}
	if t.Throughput > 0 {
		lines = append(lines, "rate      "+humanize.Commaf(significant(t.Throughput))+" messages a second")
	}
	return lines
}

func brief(d time.Duration) time.Duration { return time.Duration(significant(float64(d))) }

// significant rounds to four digits.
func significant(x float64) float64 {
	x, _ = strconv.ParseFloat(strconv.FormatFloat(x, 'e', 3, 64), 64)
	return x
}

// kindTitle counts a kind, and says so if it is not what failed the run.
func kindTitle(r *testcontent.Report, kind testcontent.Kind) string {
	title := countKind(r, kind)
	if i := slices.IndexFunc(r.Checks, func(c testcontent.Check) bool { return c.Name == string(kind) && c.Allowed > 0 }); i >= 0 {
		return fmt.Sprintf("%s (the limit is %s)", title, display.Number(r.Checks[i].Allowed))
	}
	switch {
	case r.Count(kind) == 0 || slices.Contains(r.Failed, kind):
		return title
	case len(r.Doubts) > 0:
		return title + " (not a certain failure)"
	case kind == testcontent.Duplicated:
		return title + " (fails only with --no-duplicates)"
	default:
		return title + " (fails only with --ordered or --order-by)"
	}
}

// describeKind gives the lines for up to limit faults of a kind.
func describeKind(r *testcontent.Report, kind testcontent.Kind, limit int) []string {
	if kind != testcontent.Missing {
		lines := describeSome(r.Offenders[kind], r.Count(kind), limit, "more record", describeOffender)
		if help := helpWith(r, kind); help != "" {
			lines = append(lines, "help: "+help)
		}
		return lines
	}
	lines := describeSome(r.Gaps, r.CountGaps(), limit, "more range", describeGap)
	if r.LossAtTail {
		lines = append(lines, "all of the loss is at the tail, which may only mean that recording stopped early")
	}
	return lines
}

// helpWith names the flag that allows a kind of fault which may not be the bridge's.
func helpWith(r *testcontent.Report, kind testcontent.Kind) string {
	if kind == testcontent.Corrupted && r.Count(kind) > 0 {
		return display.Printable(r.Hint)
	}
	if kind != testcontent.Untagged || r.Count(kind) == 0 {
		return ""
	}
	return "if these are other traffic on a shared topic, --ignore-untagged skips them"
}

func describeDoubts(r *testcontent.Report, limit int) []string {
	return describeSome(r.Doubts, r.CountDoubts(), limit, "more doubt", func(d testcontent.Doubt) []string {
		if d.Dump == "" {
			return []string{display.Printable(d.Cause)}
		}
		return []string{describePlace(d.Place) + ": " + display.Printable(d.Cause)}
	})
}

// describeSome describes up to limit of the first entries of a list, and counts the others.
func describeSome[T any](first []T, count, limit int, noun string, describe func(T) []string) (lines []string) {
	for _, one := range first[:min(limit, len(first))] {
		lines = append(lines, describe(one)...)
	}
	if count > limit {
		lines = append(lines, "and "+display.Count(count-limit, noun)+"; --format json lists all")
	}
	return lines
}

func describeGap(g testcontent.Gap) []string {
	if g.Count == 1 {
		return describeOffender(g.First)
	}
	return []string{fmt.Sprintf("%s to %s (%s)  %s-%d",
		describeTID(g.First.TID), describeTID(g.Last.TID), display.Count(g.Count, "message"), describePlace(g.First.Sent), g.Last.Sent.Line)}
}

func describeOffender(o testcontent.Offender) []string {
	var places []string
	for _, p := range []testcontent.Place{o.Sent, o.Received} {
		if p != (testcontent.Place{}) {
			places = append(places, describePlace(p))
		}
	}
	line := strings.Join(places, " -> ")
	switch cause := display.Printable(o.Cause); {
	case cause != "" && o.Excerpt != "":
		line += "  " + cause + ": " + describeExcerpt(o.Excerpt)
	case cause != "":
		line += "  " + cause
	case o.TID == "":
		line += "  " + describeExcerpt(o.Excerpt)
	}
	if o.TID == "" {
		return []string{line}
	}
	line = describeTID(o.TID) + "  " + line
	d := o.Difference
	if d == nil {
		return []string{line}
	}
	sent, received := contrast(d)
	label := "  sent      "
	if o.Computed {
		label = "  expected  "
	}
	return []string{line + "  at " + display.Printable(d.Where), label + sent, "  received  " + received}
}

// contrast spells out two values that would otherwise look alike.
func contrast(d *testcontent.Difference) (sent, received string) {
	sent, received = display.Printable(d.Sent), display.Printable(d.Received)
	if norm.NFKC.String(sent) == norm.NFKC.String(received) || hasHiddenEnd(sent) || hasHiddenEnd(received) {
		return strconv.QuoteToASCII(d.Sent), strconv.QuoteToASCII(d.Received)
	}
	return sent, received
}

// describeTID keeps a TID to a line, whatever field it was taken from.
func describeTID(tid string) string {
	const most = 100
	if short := fmt.Sprintf("%.*s", most, tid); short != tid {
		tid = short + "…"
	}
	return describeExcerpt(tid)
}

func describeExcerpt(excerpt string) string {
	if hasHiddenEnd(excerpt) {
		return strconv.Quote(excerpt)
	}
	return display.Printable(excerpt)
}

// hasHiddenEnd reports whether only quotes would show where a text starts and ends.
func hasHiddenEnd(text string) bool { return text == "" || text != strings.TrimSpace(text) }

func describePlace(p testcontent.Place) string {
	if p.Line == 0 {
		return display.Printable(p.Dump)
	}
	return display.Printable(p.Dump) + ":" + strconv.Itoa(p.Line)
}
