package plan

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/spf13/pflag"

	"github.com/bridgectl/bridgectl/bridgetest/trial"
	"github.com/bridgectl/bridgectl/internal/check"
)

func prepared(t *testing.T, scenario string, args ...string) (trial.Test, error) {
	t.Helper()
	set := pflag.NewFlagSet("test", pflag.ContinueOnError)
	p := New(set)
	check.NoError(t, set.Parse(args))
	p.Scenario, p.Console.Notes = filepath.Join(t.TempDir(), "s.yaml"), io.Discard
	check.NoError(t, os.WriteFile(p.Scenario, []byte(scenario), 0o600))
	return p.prepare(t.Context(), Work(t.TempDir()))
}

const fanOut = `
send: [mqtt://127.0.0.1/in/a, mqtt://127.0.0.1/in/b]
receive:
  - mqtt://user:${PASSWORD}@127.0.0.1/one
  - {url: mqtt://127.0.0.1/two, name: own, ordered: false, ignore_field: c, header: k=v, max_duplicates: 3}
ordered: true
ignore_field: [a, b]
`

func TestWhatEachBranchExpects(t *testing.T) {
	t.Setenv("PASSWORD", "hunter2")
	for want, args := range map[string][]string{
		"[true [a b] [] false] [false [c] [k] true]":  nil,
		"[true [d] [] false] [true [d] [k] true]":     {"--ordered", "--ignore-field", "d"},
		"[true [a b] [] false] [true [a b] [] false]": {"--receive", "mqtt://127.0.0.1/x", "--receive", "mqtt://127.0.0.1/y"},
	} {
		test, err := prepared(t, fanOut, args...)
		check.NoError(t, err)
		var got []any
		for _, b := range test.Branches {
			got = append(got, []any{b.Checks.Ordered, b.Checks.IgnoreFields, b.Checks.Headers, b.Checks.MaxDuplicates != nil})
		}
		check.Equal(t, fmt.Sprint(args), fmt.Sprint(got[0], got[1]), want)
	}
}

func TestTheEndsOfAFanOut(t *testing.T) {
	t.Setenv("PASSWORD", "hunter2")
	test, err := prepared(t, fanOut)
	check.NoError(t, err)
	check.Equal(t, "names", test.Branches[0].Name+" "+test.Branches[1].Name, "mqtt://127.0.0.1/one own")
	check.Equal(t, "subjects", fmt.Sprint(test.SourceSubjects), "[in/a in/b]")
	check.Equal(t, "the header that one branch expects", test.Headers["k"], "v")
}

func TestMistakesInAFanOut(t *testing.T) {
	const start = "send: [mqtt://127.0.0.1/a, mqtt://127.0.0.1/b]\nreceive:\n- mqtt://127.0.0.1/one\n"
	for text, want := range map[string]string{
		"- {ordered: true}":                                       `4: "url" is missing`,
		"- {url: mqtt://127.0.0.1/two, count: 3}":                 `4: unknown key "count"`,
		"- {url: mqtt://127.0.0.1/two, format: json}":             `4: unknown key "format"`,
		"- {url: mqtt://127.0.0.1/two, max_p99: soon}":            "4: max_p99: want a duration",
		"- {url: mqtt://127.0.0.1/two, order_by: x}":              "4: cannot order by",
		"- {url: mqtt://127.0.0.1/two, header: k=1}\nheader: k=2": "two values",
		"- {url: mqtt://127.0.0.1/two, max_recovery: 1s}":         "could not fail",
		"- {url: 'nope://x'}":                                     "4: url: ",
		"- mqtt://127.0.0.1/one":                                  "received at twice",
		"count: 1":                                                "would send nothing",
	} {
		_, err := prepared(t, start+text)
		check.Error(t, err, want)
	}
}
