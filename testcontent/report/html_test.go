package report

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/bridgectl/bridgectl/testcontent"
	"github.com/bridgectl/bridgectl/testcontent/dump"
)

func htmlOf(t *testing.T, r ...*testcontent.Report) string {
	t.Helper()
	var page strings.Builder
	if err := printHTML(&page, r); err != nil {
		t.Fatal(err)
	}
	return page.String()
}

func htmlOfDumps(t *testing.T, name, sent, received string) string {
	t.Helper()
	source := func(text string) testcontent.Source {
		return testcontent.Source{Name: name, Reader: strings.NewReader(text), Format: dump.JSONL}
	}
	r, err := testcontent.Verify(t.Context(), source(sent), []testcontent.Source{source(received)}, testcontent.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return htmlOf(t, r)
}

func TestHTMLShowsWhatWasFound(t *testing.T) {
	// Each pair is a TID and the second at which it was seen.
	records := func(pairs ...[2]int) (text string) {
		for _, p := range pairs {
			text += fmt.Sprintf(`{"payload":{"_tid":"m%d"},"time":"2026-01-01T00:00:%02dZ"}`+"\n", p[0], p[1])
		}
		return text
	}
	three := records([2]int{1, 10}, [2]int{2, 10}, [2]int{3, 10})
	for name, c := range map[string]struct {
		sent, received string
		want           []string
	}{
		"nothing sent":     {"", three, []string{`<h1 class="inconclusive">`, "no acknowledged send", "unexpected: 3"}},
		"nothing received": {three, "", []string{`<h1 class="fail">`, "missing: 3", "<code>m1</code></td><td><code>m3</code>"}},
		"no latency":       {three, three, []string{`<h1 class="pass">`, "0s to 0s: 3"}},
		"loss at the tail": {three, records([2]int{1, 11}, [2]int{2, 15}), []string{"at the tail", "message 3: 1<"}},
		"over time":        {records([2]int{1, 10}, [2]int{2, 20}), records([2]int{1, 11}), []string{"2026-01-01 00:00:10 UTC", "at 0s: 1s<", "at 9.999s: 1<"}},
		"allowed":          {three, three + three, []string{"<summary>duplicated: 3, which the checks allow"}},
		"look-alikes":      {`{"payload":{"_tid":"m","s":"\u00e9"}}`, `{"payload":{"_tid":"m","s":"e\u0301"}}`, []string{`\u00e9`, `e\u0301`}},
		"clocks disagree":  {three, records([2]int{1, 8}, [2]int{2, 9}, [2]int{3, 9}), []string{"clocks disagree", "-2s to -1s: 1<"}},
	} {
		t.Run(name, func(t *testing.T) {
			page := htmlOfDumps(t, "dump", c.sent, c.received)
			for _, want := range c.want {
				if !strings.Contains(page, want) {
					t.Errorf("no %q in\n%s", want, page)
				}
			}
		})
	}
}

func TestHTMLKeepsTextAsText(t *testing.T) {
	const markup = `<em>\u001b\u202e`
	line := func(tid, value string) string {
		return `{"payload":{"_tid":"` + markup + tid + `","` + markup + `":"` + markup + value + `"}}` + "\n"
	}
	page := htmlOfDumps(t, "<em>\xff", line("1", "a")+line("2", "a"), line("1", "b")+line("3", "a")+line("4", "a")+`{"time":"<em>"}`)
	for _, raw := range []string{"<em>", "\x1b", "\u202e", "\xff", "<script"} {
		if strings.Contains(page, raw) {
			t.Errorf("the page holds %q", raw)
		}
	}
	for _, want := range []string{`&lt;em&gt;\x1b\u202e1`, `&lt;em&gt;\x1b\u202e2`, `&lt;em&gt;\xff:1`, "corrupted: 1", "could not be judged"} {
		if !strings.Contains(page, want) {
			t.Errorf("no %q in\n%s", want, page)
		}
	}
}

func TestHTMLStaysSmall(t *testing.T) {
	const sent = 250_000
	offenders, gaps := make([]testcontent.Offender, sent), make([]testcontent.Gap, sent/2)
	for i := range offenders {
		offenders[i].Position = i
	}
	page := htmlOf(t, &testcontent.Report{
		Verdict: testcontent.Fail, Sent: sent, Gaps: gaps, Doubts: make([]testcontent.Doubt, sent),
		Offenders: map[testcontent.Kind][]testcontent.Offender{
			testcontent.Missing: offenders, testcontent.Corrupted: offenders, testcontent.Duplicated: offenders, testcontent.Reordered: offenders,
		},
	})
	if len(page) > 150<<10 {
		t.Errorf("a million faults take %d bytes", len(page))
	}
	for _, want := range []string{"messages 248,751 to 250,000: 1,250<", "And 249,980 more", "And 124,980 more"} {
		if !strings.Contains(page, want) {
			t.Errorf("no %q", want)
		}
	}
}

func barsOf(t *testing.T, offenders []testcontent.Offender, sent int) []htmlBar {
	t.Helper()
	r := &testcontent.Report{Sent: sent, Offenders: map[testcontent.Kind][]testcontent.Offender{testcontent.Missing: offenders}}
	plot, err := plotFaults(r, testcontent.Missing, byPosition(sent))
	if err != nil {
		t.Fatal(err)
	}
	return plot.Bars
}

func TestHTMLBarsNameTheirMessages(t *testing.T) {
	const sent = 333 // bins of one message and of two
	for position := range sent {
		tooltip := barsOf(t, []testcontent.Offender{{Position: position}}, sent)[0].Tooltip
		if n := position + 1; !strings.Contains(tooltip, fmt.Sprintf(" %d:", n)) && !strings.Contains(tooltip, fmt.Sprintf(" %d to", n)) {
			t.Errorf("message %d is in the bar %q", n, tooltip)
		}
	}
}

func TestHTMLShowsOneFaultBesideMany(t *testing.T) {
	offenders := append(make([]testcontent.Offender, 10_000), testcontent.Offender{Position: 1})
	bars := barsOf(t, offenders, 2)
	if len(bars) != 2 || bars[0].Height != 100 || bars[1].Height < 5 {
		t.Errorf("got %+v", bars)
	}
}

func TestHTMLDrawsEachFaultAsABand(t *testing.T) {
	start := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	fault := testcontent.Fault{Name: "cut <uplink>", Began: start.Add(time.Second), Ended: start.Add(3 * time.Second)}
	page := htmlOf(t, &testcontent.Report{
		Sent: 4, Outages: []testcontent.Outage{{Fault: fault}},
		Run:      &testcontent.Run{Scenario: "outage.yaml", SentTo: []string{"mqtt://edge/in"}, ReceivedFrom: "mqtt://cloud/in"},
		Timeline: &testcontent.Timeline{Start: start, Step: time.Second, Worst: make([]time.Duration, 4), Arrived: []int{1, 0, 0, 3}},
	})
	for _, want := range []string{"left: 25%; width: 50.00%", ">1. cut &lt;uplink&gt;<", "at 3s: 3/s", "outage.yaml", "mqtt://edge/in", "mqtt://cloud/in"} {
		if !strings.Contains(page, want) {
			t.Errorf("no %q in\n%s", want, page)
		}
	}
}

func TestHTMLIsOnePageForAllBranches(t *testing.T) {
	page := htmlOf(t, &testcontent.Report{Branch: "audit", Verdict: testcontent.Pass}, &testcontent.Report{Branch: "billing", Verdict: testcontent.Fail})
	for _, once := range []string{"<html", `<h1 class="fail">`, "1 of 2 branches passed", "pass: audit", "fail: billing"} {
		if strings.Count(page, once) != 1 {
			t.Errorf("not one %q in\n%s", once, page)
		}
	}
}
