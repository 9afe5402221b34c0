package allowlist

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

// classes returns the class of each site's entry, or "-".
func classes(l *List, sites []Site) string {
	var all []string
	for _, e := range l.Match("a.go", sites) {
		if e == nil {
			all = append(all, "-")
		} else {
			all = append(all, e.Class)
		}
	}
	return strings.Join(all, " ")
}

func twinsAt(lines ...int) (sites []Site) {
	for _, line := range lines {
		sites = append(sites, Site{Line: line, Code: "f()"})
	}
	return sites
}

func TestMatch(t *testing.T) {
	const (
		timerCase = "case <-after(d):"
		cases     = "select { case <-work: case <-after(d): }"
	)
	for name, tt := range map[string]struct {
		list  string
		sites []Site
		want  string
	}{
		"other code shows which twin went": {
			"a.go:90:g() // G: x\na.go:100:f() // A: x\na.go:200:f() // B: x",
			[]Site{{Line: 180, Code: "g()"}, {Line: 190, Code: "f()"}},
			"G A",
		},
		"other code shows which twin is new": {
			"a.go:100:f() // A: x\na.go:110:g() // G: x",
			append(twinsAt(105, 150), Site{Line: 160, Code: "g()"}),
			"- A G",
		},
		"an entry on its own line stays there": {
			"a.go:10:g() // G: x\na.go:100:f() // A: x",
			append([]Site{{Line: 60, Code: "g()"}}, twinsAt(100, 150)...),
			"G A -",
		},
		"a case's entry does not allow its select": {
			"a.go:5:" + timerCase + " // A: x",
			[]Site{{Line: 5, Code: timerCase}, {Line: 5, Code: cases, Select: true}},
			"A -",
		},
		"two sites on one line": {
			"a.go:5:" + cases + " // B: x\na.go:5:" + timerCase + " // A: x",
			[]Site{{Line: 7, Code: timerCase}, {Line: 7, Code: cases, Select: true}},
			"A B",
		},
		"one code is a whole site and a first line": {
			"a.go:5:" + timerCase + " // A: x\na.go:20:" + timerCase + " // B: x",
			[]Site{{Line: 5, Code: cases, FirstLine: timerCase, Select: true}, {Line: 20, Code: timerCase}},
			"A B",
		},
	} {
		if got := classes(parse(t, tt.list), tt.sites); got != tt.want {
			t.Errorf("%s: matched %q, want %q", name, got, tt.want)
		}
	}
}

func TestNumber(t *testing.T) {
	l := parse(t, "a.go:10:f() // A: x\na.go:20:f() // B: x\na.go:30:f() // C: x")
	for name, tt := range map[string]struct {
		sites []Site
		added int
		want  int
		exact bool
	}{
		"the true line, where it is in order":  {twinsAt(110, 120, 130, 145), 3, 145, true},
		"between twins that have shifted":      {twinsAt(110, 115, 120, 130), 1, 15, true},
		"above twins that have shifted":        {twinsAt(104, 110, 120, 130), 0, 4, true},
		"the true line would go to a twin":     {twinsAt(110, 120, 130, 145, 245), 3, 45, true},
		"nearer to the twin below":             {twinsAt(110, 150, 197, 200, 210), 2, 17, true},
		"far from both, beside a new twin too": {twinsAt(110, 143, 160, 200, 210), 2, 19, false},
	} {
		lines, exact := l.Number("a.go", tt.sites, []int{tt.added})
		if lines[0] != tt.want || exact != tt.exact {
			t.Errorf("%s: line %d, exact %t; want %d, %t", name, lines[0], exact, tt.want, tt.exact)
		}
	}
}

func BenchmarkMatch50000Twins(b *testing.B) {
	for _, size := range []struct{ entries, sites int }{{50_000, 50_000}, {45_000, 50_000}, {25_000, 50_000}, {50_000, 25_000}} {
		b.Run(fmt.Sprintf("%d entries %d lines", size.entries, size.sites), func(b *testing.B) {
			random := rand.New(rand.NewPCG(1, 2))
			someLines := func(n int) []int { return slices.Sorted(slices.Values(random.Perm(100_000)[:n])) }
			var entries []*Entry
			for _, line := range someLines(size.entries) {
				entries = append(entries, &Entry{Line: line, Code: "f()"})
			}
			sites := twinsAt(someLines(size.sites)...)
			b.ReportAllocs()
			for b.Loop() {
				Match(entries, sites)
			}
		})
	}
}
