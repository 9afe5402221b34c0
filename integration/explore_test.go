//go:build integration

package integration

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/bridgectl/bridgectl/internal/check"
)

// writeScenario puts a scenario in a folder of its own, with our program in place of BRIDGECTL.
func writeScenario(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "s.yaml")
	check.NoError(t, os.WriteFile(path, []byte(strings.ReplaceAll(text, "BRIDGECTL", orFatal(binary())(t))), 0o600))
	return path
}

// This bridge starts with an empty store each time.
const forgetful = `
ports: [in, out]
send: http://127.0.0.1:${in}/a
receive: http://127.0.0.1:${out}/a
files:
  routes.yaml: |
    store: ${work}/$${PID}.db
    routes: [{id: a, from: "http://127.0.0.1:${in}/a", to: "http://127.0.0.1:${out}/a", delivery: shared_outbox}]
processes:
  - name: bridge
    run: [sh, -c, "test -f s.yaml && PID=$$ exec BRIDGECTL run ${work}/routes.yaml"]
    ready: {output: msg=ready}
`

func TestExploringFindsALoss(t *testing.T) {
	t.Parallel()
	work := t.TempDir()
	b := startBridgectl(t, "test", writeScenario(t, forgetful), "--explore", "5m", "--seed", "1", "--count", "50", "--quiet", "100ms", "--timeout", "5s", "--out", work)
	if status := b.wait(); status != 1 || !strings.Contains(b.stdout.String(), "repeated") {
		t.Fatalf("status %d\n%s\n%s", status, &b.stdout, &b.stderr)
	}
	check.Equal(t, "the status of verify", startBridgectl(t, "verify", filepath.Join(work, "history")).wait(), 1)
	// On a slow machine the fault may meet no message, so the verdict is left open.
	again := startBridgectl(t, "test", filepath.Join(work, "scenario.yaml"), "--out", t.TempDir())
	again.wait()
	if !strings.Contains(again.stdout.String(), " sent") {
		t.Errorf("the written scenario does not run\n%s", &again.stderr)
	}
}

// The far broker is the last process, and the bridge is not plainly ours.
const brokerLast = `
ports: [in, broker]
send: http://127.0.0.1:${in}/a
receive: mqtt://127.0.0.1:${broker}/a
count: 50
quiet: 100ms
files:
  broker.conf: |
    listener ${broker} 127.0.0.1
    allow_anonymous true
processes:
  - name: bridge
    run: [sh, -c, "exec BRIDGECTL run --from http://127.0.0.1:${in}/a --to mqtt://127.0.0.1:${broker}/a --monitor :0 --store ${work}/bridge.db"]
  - {name: broker, run: "mosquitto -c ${work}/broker.conf", ready: {output: running}}
`

func TestExploringSparesABrokerAndEndsOnCtrlC(t *testing.T) {
	t.Parallel()
	need(t, "mosquitto")
	b := startBridgectl(t, "test", writeScenario(t, brokerLast), "--explore", "1h", "--out", t.TempDir())
	b.stderr.await(t, "Run 2: count 50, kill bridge")
	b.signal(t, syscall.SIGINT)
	if status := b.wait(); status != 2 || !strings.Contains(b.stdout.String(), "spared    broker\n") {
		t.Errorf("status %d\n%s\n%s", status, &b.stdout, &b.stderr)
	}
}

func TestARefusalForGoodIsNotOwed(t *testing.T) {
	t.Parallel()
	path := writeScenario(t, forgetful+"faults: [{after: 0, answer: 422, restore: false}, {after: 20 received, answer: 200, for: 1ms}]")
	o := startTest(t, path, "--count", "40", "--quiet", "100ms").expect(t, "pass")
	if n := o.count(t, "received.jsonl", "\n"); n > o.Counts.Sent-20 {
		t.Errorf("%d of %d messages arrived, though 20 were refused", n, o.Counts.Sent)
	}
}
