package scenario

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const cast = "processes: [{name: p, run: x}]\nlinks: [{name: l, listen: 1, to: 2}]\nfaults:\n"

func load(t *testing.T, text string) (s *Scenario, work string, err error) {
	t.Helper()
	path, work := filepath.Join(t.TempDir(), "s.yaml"), t.TempDir()
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	s, err = Load(path, Options{Work: work, Settings: map[string]Setting{"count": {Set: func(string) error { return nil }}}})
	return s, work, err
}

func TestMistakesHaveTheirLines(t *testing.T) {
	for text, want := range map[string]string{
		"\ncuont: 1":                            `2: unknown key "cuont"`,
		"count:":                                "1: count has no value",
		"count: [1, 2]":                         "1: want a single value",
		"ports: [work]":                         `1: "work" cannot name a port`,
		"files: {../a: b}":                      "1: a file must be named by a path within",
		"processes:\n- name: a":                 `2: "run" is missing`,
		"processes:\n- {name: a, run: 'a > b'}": "2: no shell reads",
		"processes:\n- {name: a, run: a, ready: {}}":                   "2: ready needs",
		"processes:\n- {name: a, run: a}\n- {name: a, run: a}":         `3: "a" is not a new name`,
		"links:\n- {name: a, listen: 1, to: 1}":                        "2: the link leads to itself",
		cast + "- {after: 1, kill: l}":                                 `4: no process is named "l"`,
		cast + "- {after: 1, cut: p}":                                  `4: no link is named "p"`,
		cast + "- {after: 1, kill: p, cut: l}":                         "4: a fault has one of",
		cast + "- {kill: p}":                                           "4: a fault says when",
		cast + "- {after: 5s, kill: p}":                                `4: "5s" is not a number of messages`,
		cast + "- {every: 5, kill: p}":                                 "4: every and times go together",
		cast + "- {after: 5, until: 0, kill: p}":                       "4: until counts from the start",
		cast + "- {after: 5, answer: 503}":                             "4: this fault would end as it begins",
		cast + "- {after: 5, answer: 99, for: 1s}":                     `4: "99" is not a status`,
		cast + "- {after: 5, answer: 503 after lunch, for: 1s}":        `4: "503 after lunch" is not a status`,
		cast + "- {after: 5, slow: l, for: 1s}":                        "4: slow goes with latency",
		cast + "- {after: 5, slow: p, rate: 1KiB, for: 1s}":            `4: no link is named "p"`,
		cast + "- {after: 5, cut: l, rate: 1KiB}":                      "4: slow goes with latency",
		cast + "- {after: 5, cut: l, branch: 1}":                       "4: branch goes only with answer",
		cast + "- {after: 5, stall: l}":                                "4: this fault would end as it begins",
		cast + "- {after: 1, until: 9, cut: l}\n- {after: 5, kill: p}": "5: the fault after 5 sent overlaps",
	} {
		if _, _, err := load(t, text); err == nil || !strings.Contains(err.Error(), "s.yaml:"+want) {
			t.Errorf("%s\ngives %v, want %s", text, err, want)
		}
	}
}

func TestSeriesInterleave(t *testing.T) {
	s, _, err := load(t, cast+"- {every: '1,000 sent', times: 2, kill: p}\n- {after: 500 received, until: 600, every: 1000, times: 2, cut: l}")
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, f := range s.Faults {
		got = append(got, fmt.Sprint(f.Name, " ", f.After, f.Until, f.Arrived))
	}
	if want := []string{"cut l 500 600 true", "kill p 1000 0 false", "cut l 1500 1600 true", "kill p 2000 0 false"}; !slices.Equal(got, want) {
		t.Errorf("the faults are %q, want %q", got, want)
	}
}

func TestNamesAreDefinedWhereverTheyStand(t *testing.T) {
	t.Setenv("WORDS", "two words")
	s, work, err := load(t, "processes:\n- name: p\n  run: x ${a} ${WORDS} ${work}\nfiles:\n  d/conf: ${a}\nports: [a]")
	if err != nil {
		t.Fatal(err)
	}
	port, err := os.ReadFile(filepath.Join(work, "d/conf"))
	if got, want := s.Stage.Processes[0].Command, []string{"x", string(port), "two words", work}; err != nil || !slices.Equal(got, want) {
		t.Errorf("the command is %q, want %q (%v)", got, want, err)
	}
}
