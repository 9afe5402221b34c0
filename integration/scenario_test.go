//go:build integration

package integration

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const examples, proofs = "../examples/scenarios/", "testdata/scenarios/"

// A scenario is a file for bridgectl test, and what must come of it.
type scenario struct {
	path   string
	needs  string // programs, with spaces between them
	faults int
	fails  bool
	also   func(*testing.T, outcome)
}

var scenarios = []scenario{
	{path: examples + "exec.yaml", needs: "mosquitto mosquitto_pub mosquitto_sub", faults: 2},
	{path: examples + "fan-out.yaml", needs: "mosquitto", also: bothBranchesGotAll},
	{path: examples + "http.yaml", faults: 3},
	{path: examples + "kafka.yaml", faults: 4},
	{path: examples + "mosquitto-default.yaml", needs: "mosquitto", faults: 2, fails: true, also: lostAllButAThousand},
	{path: examples + "mosquitto-queue.yaml", needs: "mosquitto", faults: 2},
	{path: examples + "mqtt.yaml", needs: "mosquitto", faults: 8},
	{path: examples + "mqtt311.yaml", needs: "mosquitto", faults: 2},
	{path: examples + "nats.yaml", needs: "nats-server", faults: 8},
	{path: examples + "nats-leaf.yaml", needs: "nats-server", faults: 1, fails: true, also: lostWhatTheCutMet},
	{path: examples + "reshape.yaml", faults: 1},
	{path: examples + "target.yaml", faults: 5},

	{path: proofs + "kafka-kills.yaml", needs: "kcat", faults: 21, also: kcatSawAll},
	{path: proofs + "kafka-cuts.yaml", needs: "kcat", faults: 23, also: kcatSawAll},
	{path: proofs + "kafka-graceful.yaml", needs: "kcat", faults: 11, also: kcatSawAll},
	{path: proofs + "kills.yaml", needs: "mosquitto", faults: 20},
	{path: proofs + "graceful.yaml", needs: "mosquitto", faults: 20},
	{path: proofs + "source-restart.yaml", needs: "mosquitto", faults: 2},
	{path: proofs + "target-restart.yaml", needs: "mosquitto", faults: 2},
	{path: proofs + "cuts.yaml", needs: "mosquitto", faults: 6},
	{path: proofs + "mqtt311-kills.yaml", needs: "mosquitto mosquitto_sub", faults: 20},
	{path: proofs + "mqtt311-cuts.yaml", needs: "mosquitto mosquitto_sub", faults: 20},
	{path: proofs + "reload.yaml", needs: "mosquitto", faults: 1, also: reloadedMidway},
	{path: proofs + "stall.yaml", needs: "mosquitto", faults: 1, also: sourceStayedConnected},
}

func TestScenarios(t *testing.T) {
	for _, s := range scenarios {
		t.Run(strings.TrimSuffix(filepath.Base(s.path), ".yaml"), func(t *testing.T) {
			t.Parallel()
			for program := range strings.FieldsSeq(s.needs) {
				need(t, program)
			}
			verdict := "pass"
			if s.fails {
				verdict = "fail"
			}
			o := startTest(t, s.path).expect(t, verdict)
			o.proves(t, s.faults)
			if s.also != nil {
				s.also(t, o)
			}
		})
	}
}

func TestEveryScenarioIsRun(t *testing.T) {
	for _, dir := range []string{examples, proofs} {
		entries, err := os.ReadDir(dir)
		if err != nil {
			t.Fatal(err)
		}
		for _, e := range entries {
			if !e.IsDir() && !slices.ContainsFunc(scenarios, func(s scenario) bool { return s.path == dir+e.Name() }) {
				t.Errorf("%s has no row in scenarios", dir+e.Name())
			}
		}
	}
}

func bothBranchesGotAll(t *testing.T, o outcome) {
	for _, file := range []string{"received-1.jsonl", "received-2.jsonl"} {
		if n := o.count(t, file, `plant/line2"`); n < 1000 {
			t.Errorf("%s has %d messages of the second topic; want 1,000", file, n)
		}
	}
}

func lostAllButAThousand(t *testing.T, o outcome) {
	want, blamed := []lostRange{{First: place{1000}, Last: place{2999}}}, o.Faults[len(o.Faults)-1].Missing
	if !slices.Equal(o.Ranges, want) || blamed != 2000 {
		t.Errorf("the lost ranges are %v, and the cut is blamed for %d; want %v, and 2000", o.Ranges, blamed, want)
	}
}

func reloadedMidway(t *testing.T, o outcome) {
	before, after := o.count(t, "received.jsonl", `"revision":"old"`), o.count(t, "received.jsonl", `"revision":"new"`)
	t.Logf("the old route carried %d messages, and the new one %d", before, after)
	if before == 0 || after == 0 || before+after != o.Counts.Sent || o.count(t, "bridge.log", "msg=reloaded") != 1 {
		t.Error("the route was not reloaded once while messages flowed")
	}
}

func sourceStayedConnected(t *testing.T, o outcome) {
	if n := o.count(t, "near.log", "k2)"); n != 1 { // only the bridge has this keepalive
		t.Errorf("the bridge connected to its source %d times", n)
	}
}

// A trial is a bridgectl test that is under way.
type trial struct {
	*invocation
	work string
}

func startTest(t *testing.T, args ...string) trial {
	t.Helper()
	work := t.TempDir()
	return trial{startBridgectl(t, append([]string{"test", "--format", "json", "--out", work}, args...)...), work}
}

// An outcome is the report of a trial, and its folder.
type outcome struct {
	work    string
	Verdict string
	Counts  struct{ Sent, Missing, Duplicated, Reordered int }
	NotOwed int `json:"not_owed"`
	Doubts  []struct{ Cause string }
	Ranges  []lostRange
	Faults  []struct {
		Name                string
		SentBefore          int     `json:"sent_before"`
		Recovery            float64 `json:"recovery_seconds"`
		Missing, Duplicated int
	}
}

type (
	lostRange struct{ First, Last place }
	place     struct{ Position int } // from 0
)

// expect waits for the report, which must have a verdict, and the exit status to match.
func (r trial) expect(t *testing.T, verdict string) outcome {
	t.Helper()
	status, o := r.wait(), outcome{work: r.work}
	err := json.Unmarshal(r.stdout.Bytes(), &o)
	if err == nil && o.Verdict == verdict && status == slices.Index([]string{"pass", "fail", "inconclusive"}, verdict) {
		return o
	}
	logs, _ := filepath.Glob(filepath.Join(r.work, "*.log"))
	for _, path := range logs {
		text, _ := os.ReadFile(path)
		t.Logf("the end of %s:\n%s", filepath.Base(path), text[max(len(text)-4000, 0):])
	}
	t.Fatalf("status %d; want the verdict %s\n%.4000s\n%s", status, verdict, &r.stdout, &r.stderr)
	return o
}

// proves logs what each fault cost, and makes sure that the run was a test of them.
func (o outcome) proves(t *testing.T, faults int) {
	t.Helper()
	t.Logf("%d sent, %d not owed, %d duplicated", o.Counts.Sent, o.NotOwed, o.Counts.Duplicated)
	for _, f := range o.Faults {
		t.Logf("%s after %d sent: %d duplicated, recovered in %.3f s", f.Name, f.SentBefore, f.Duplicated, f.Recovery)
	}
	if len(o.Faults) != faults {
		t.Errorf("%d faults were injected; want %d", len(o.Faults), faults)
	}
	if o.NotOwed > o.Counts.Sent/2 {
		t.Error("most sends failed, so the run proves little")
	}
}

// count returns how often a dump or a log has a text.
func (o outcome) count(t *testing.T, file, text string) int {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(o.work, file))
	if err != nil {
		t.Fatal(err)
	}
	return strings.Count(string(data), text)
}
