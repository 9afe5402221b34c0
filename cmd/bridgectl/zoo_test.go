//go:build unix

package main

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/bridgectl/bridgectl/internal/check"
)

// A specimen is a faulty bridge with the scenario that shows it up.
type specimen struct {
	bridge string // its design
	twin   string // the design that passes the same scenario; "relays" by default
	mqtt   bool   // in place of HTTP
	keys   string // of the scenario
	status int
	reason string // a pattern for the report
	// waits says that the verdict comes only with the timeout, which is then short.
	waits bool
}

const (
	killed   = "faults: [{after: 10 sent, kill: bridge}]"
	restarts = "faults: [{after: 10 received, kill: bridge, until: 12}]"
	// The sends that fail before the bridge is back use up the count.
	restartsSlowly = "faults: [{after: 10 received, kill: bridge, until: 40}]"
	uplinkCut      = "faults: [{after: 10 received, cut: uplink, until: 15}]"
)

var zoo = []specimen{
	{bridge: "is dead after a restart", keys: restartsSlowly, waits: true, status: 1, reason: `FAIL: .* 10 missing`},
	{bridge: "is dead after a restart", mqtt: true, keys: restartsSlowly, waits: true, status: 1, reason: `FAIL: .* 40 missing`},
	{bridge: "is deaf as it warms up", twin: "refuses while it warms up", keys: restartsSlowly, waits: true, status: 1, reason: `FAIL: .* 1 missing`},
	{bridge: "rejects after a restart", keys: restarts, waits: true, status: 2, reason: `after the recovery from kill bridge, \d+ of the sends failed`},
	{bridge: "rejects all once restarted", keys: restarts, waits: true, status: 2, reason: `no message that was sent after kill bridge was both accepted and received`},
	{bridge: "never reconnects", keys: uplinkCut, waits: true, status: 2, reason: `no message that was sent after cut uplink was both accepted and received`},
	{bridge: "ignores errors", keys: uplinkCut, waits: true, status: 1, reason: `cut uplink after 10 sent.* 5 missing`},
	{bridge: "acknowledges first", twin: "journals", keys: "rate: 20\n" + killed, waits: true, status: 1, reason: `kill bridge after 10 sent.* \d+ missing`},
	{bridge: "forgets its session", mqtt: true, keys: restarts, waits: true, status: 1, reason: `kill bridge after 10 sent.* 2 missing`},
	{bridge: "loops", keys: "quiet: 2s", waits: true, status: 1, reason: `never went quiet`},
	{bridge: "loops", mqtt: true, keys: "quiet: 2s", waits: true, status: 1, reason: `never went quiet`},
	{bridge: "loses its first messages", waits: true, status: 1, reason: `2 of the \d+ probes that were accepted before the run never arrived`},
	{bridge: "loses one message", waits: true, status: 1, reason: `(?s)FAIL: .* 1 missing.*-17\b`},
	{bridge: "loses the last message", mqtt: true, waits: true, status: 1, reason: `(?s)FAIL: .* 1 missing.*-40\b`},

	{bridge: "rejects one message", status: 2, reason: `with no fault injected, 1 of the sends failed`},
	{bridge: "crashes", status: 2, reason: `bridge ended by itself.*out of memory`},
	{bridge: "invents a message", status: 1, reason: `(?s)FAIL: .* 1 untagged.*--ignore-untagged`},
	{bridge: "invents a message", mqtt: true, status: 1, reason: `(?s)FAIL: .* 1 untagged.*--ignore-untagged`},
	{bridge: "invents a tagged one", status: 1, reason: `(?s)FAIL: .* 1 unexpected.*-17000`},
	{bridge: "repeats one message", keys: "no_duplicates: true", status: 1, reason: `FAIL: .* 1 duplicated`},
	{bridge: "swaps two messages", keys: "ordered: true", status: 1, reason: `FAIL: .* 1 reordered`},
	{bridge: "reuses a buffer", status: 1, reason: `(?s)FAIL: .* 1 corrupted.*-17\b`},
	{bridge: "rounds numbers", twin: "keeps numbers", status: 1, reason: `(?s)FAIL: .* 40 corrupted.*\$\.big`},
	{bridge: "garbles text", twin: "escapes text", status: 1, reason: `(?s)FAIL: .* 40 corrupted.*\$\.text`},
	{bridge: "escapes text", keys: "payload: exact", status: 1, reason: `FAIL: .* 40 corrupted`},
	{bridge: "cuts long bodies", keys: "size: 5000", status: 1, reason: `FAIL: .* 40 corrupted`},
	{bridge: "cuts long bodies", keys: "traffic: mixed", status: 1, reason: `FAIL: .* corrupted`},
	{bridge: "mangles bytes", twin: "drops the TID header", keys: "traffic: mixed", status: 1, reason: `FAIL: .* 4 corrupted`},
	{bridge: "mangles bytes", mqtt: true, keys: "traffic: mixed", status: 1, reason: `FAIL: .* 4 corrupted`},
	{bridge: "drops a header", keys: "header: [x-tenant=a]", status: 1, reason: `(?s)FAIL: .* 40 corrupted.*x-tenant`},
	{bridge: "changes the topic", mqtt: true, keys: "subject: true", status: 1, reason: `(?s)FAIL: .* 40 corrupted.*orders/copy`},
}

func TestZoo(t *testing.T) {
	runs, wait := sideBySide(t)
	defer wait()
	for _, s := range zoo {
		name := s.bridge
		if s.mqtt {
			name += " over MQTT"
		}
		runs(name, func(t *testing.T) {
			status, report := s.run(t, "text")
			check.Equal(t, "the status", status, s.status)
			wantMatch(t, report, s.reason)
		})
		runs("twin of "+name, func(t *testing.T) {
			twin := specimen{bridge: cmp.Or(s.twin, "relays"), mqtt: s.mqtt, keys: s.keys}
			status, report := twin.run(t, "text")
			check.Equal(t, "the status", status, 0)
			wantMatch(t, report, `PASS: \d+ sent`)
		})
	}
}

func TestVerifyRepeatsAnyRun(t *testing.T) {
	formats := []string{"text", "json", "junit", "html"}
	const notRun = -1
	statuses := slices.Repeat([]int{notRun}, 16)
	runs, wait := sideBySide(t)
	for seed := range statuses {
		runs(fmt.Sprint("seed ", seed), func(t *testing.T) {
			keys := randomKeys(rand.New(rand.NewPCG(uint64(seed), 0)))
			s := specimen{bridge: "misbehaves at random", keys: keys, waits: true}
			statuses[seed], _ = s.run(t, formats[seed%len(formats)], fmt.Sprint("SEED=", seed))
			t.Logf("status %d with:\n%s", statuses[seed], keys)
		})
	}
	wait()
	for status := range 3 {
		if !slices.Contains(statuses, status) && !slices.Contains(statuses, notRun) {
			t.Errorf("no run had the status %d, so the seeds cover too little: %v", status, statuses)
		}
	}
}

// randomKeys returns some checks, and up to three faults.
func randomKeys(random *rand.Rand) string {
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	keys := pick("", "ordered: true\n") + pick("", "no_duplicates: true\n") + pick("", "ignore_untagged: true\n") + pick("", "payload: exact\n")
	var faults []string
	for i := range random.IntN(4) {
		after := 12*i + random.IntN(8)
		action := pick("kill: bridge", "stop: bridge", "cut: uplink", "freeze: bridge, for: 10ms", "stall: uplink, for: 10ms")
		if !strings.Contains(action, "for") {
			action += pick("", fmt.Sprint(", until: ", after+1+random.IntN(4)))
		}
		faults = append(faults, fmt.Sprintf("{after: %d %s, %s}", after, pick("sent", "received"), action))
	}
	return keys + "faults: [" + strings.Join(faults, ", ") + "]"
}

// sideBySide returns a t.Run for subtests that mostly wait, of which more can
// run at once than t.Parallel would allow. Call wait before the test ends.
func sideBySide(t *testing.T) (run func(string, func(*testing.T)), wait func()) {
	var g errgroup.Group
	g.SetLimit(3 * runtime.GOMAXPROCS(0))
	run = func(name string, test func(*testing.T)) {
		g.Go(func() error {
			t.Run(name, test)
			return nil
		})
	}
	return run, func() { _ = g.Wait() } // none returns an error
}

const (
	overHTTP = `
ports: [in, link, out]
send: http://127.0.0.1:${in}/orders
receive: http://127.0.0.1:${out}/orders
links: [{name: uplink, listen: "${link}", to: "${out}"}]
processes:
  - name: bridge
    run: [zoobridge, "${DESIGN}", "http://127.0.0.1:${in}/orders", "http://127.0.0.1:${link}/orders", "${work}"]
    ready: {output: ready}
`
	overMQTT = `
send: ${NEAR}/orders
receive: ${FAR}/#
processes:
  - name: bridge
    run: [zoobridge, "${DESIGN}", "${NEAR}/orders", "${FAR}", "${work}"]
    ready: {output: ready}
`
)

// run tests the bridge, and checks that verify repeats the status and the report from the folder alone.
func (s specimen) run(t *testing.T, format string, env ...string) (status int, report string) {
	env = append(env, "DESIGN="+s.bridge)
	text := overHTTP
	if s.mqtt {
		_, near := mqttBroker(t)
		_, far := mqttBroker(t)
		env = append(env, "NEAR="+near, "FAR="+far)
		text = overMQTT
	}
	timeout := "30s"
	if s.waits {
		timeout = "2s"
	}
	flags := []string{"--out", "run", "--format", format, "--count", fmt.Sprint(zooCount), "--timeout", timeout}
	if !strings.Contains(s.keys, "quiet:") {
		flags = append(flags, "--quiet", "50ms")
	}
	w := newWorkdir(t, env...)
	live := w.scenario(text+s.keys, flags...)
	<-live.exited.Done()
	status = live.cmd.ProcessState.ExitCode()
	report = live.stdout.String()
	if report == "" {
		t.Fatal("the test printed no report")
	}

	noError(t, os.Rename(w.path("run"), w.path("moved")))
	again := w.spawn("verify", "moved", "--format", format)
	again.exits(status)
	check.Equal(t, "the report of verify", again.stdout.String(), report)
	return status, report
}
