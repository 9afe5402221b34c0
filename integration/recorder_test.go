//go:build integration

package integration

import (
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/bridgectl/bridgectl/testcontent"
	"github.com/bridgectl/bridgectl/transport"
)

// The test is the bridge here. It holds every message back, and passes them all on
// while the tester is frozen, so the far broker drops most for the recorder's fault.
func TestFrozenRecorderIsInconclusive(t *testing.T) {
	for name, c := range map[string]struct{ count, size int }{"Small": {20_000, 256}, "Medium": {4000, 4 << 10}, "Large": {1500, 32 << 10}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			near, far := startMosquitto(t, "max_queued_messages 100000"), startMosquitto(t)
			in, out := near.subscribe(t, "plant/#", mqttOptions(t)), mqttSender(t, far.url(""))
			if err := out.Open(t.Context()); err != nil {
				t.Fatal(err)
			}
			defer out.Close(t.Context())
			forward := func(all ...transport.Envelope) {
				for batch := range slices.Chunk(all, out.Window()) {
					if err := errors.Join(out.Send(t.Context(), batch)...); err != nil {
						t.Fatal(err)
					}
				}
			}
			tester := startTest(t, "--send", near.url("plant/a"), "--receive", far.url("plant/#"),
				"--count", fmt.Sprint(c.count), "--size", fmt.Sprint(c.size), "--window", fmt.Sprint(c.count), "--timeout", "15s")

			var backlog []transport.Envelope
			for {
				d := in.Next(t)
				tid, _ := testcontent.ExtractTID(d.Envelope)
				d.Ack()
				if len(backlog) == 0 && !strings.HasSuffix(tid, "-2") {
					forward(d.Envelope) // a probe, or the first message
					continue
				}
				backlog = append(backlog, d.Envelope)
				if strings.HasSuffix(tid, fmt.Sprint("-", c.count)) {
					break
				}
			}
			tester.signal(t, syscall.SIGSTOP)
			forward(backlog...)
			tester.signal(t, syscall.SIGCONT)

			o := tester.expect(t, "inconclusive")
			t.Logf("%d missing; %v", o.Counts.Missing, o.Doubts)
			if !strings.Contains(fmt.Sprint(o.Doubts), "behind") {
				t.Error("the report does not say that the recorder fell behind")
			}
		})
	}
}

func TestRecordLeavesNoSession(t *testing.T) {
	for _, s := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM} {
		t.Run(s.String(), func(t *testing.T) {
			m := startMosquitto(t)
			record := startBridgectl(t, "record", m.url("plant/#"), "--out", filepath.Join(t.TempDir(), "received.jsonl"))
			record.stderr.await(t, "Subscribed")
			record.signal(t, s)
			if record.wait() != 0 {
				t.Fatalf("record failed:\n%s", &record.stderr)
			}
			m.log.await(t, " disconnected.")
			id := regexp.MustCompile(`bridgectl\w+`).FindString(m.log.String())
			m.publish(t, reading, "plant/between")

			// If the session were there, its heir would get its backlog.
			heir := m.subscribe(t, "plant/#?client_id="+id, mqttOptions(t))
			m.publish(t, reading, "plant/after")
			heir.expect(t, "plant/after")
			if heir.ClientID() != id {
				t.Errorf("the recorder's client ID was not found in:\n%s", m.log)
			}
		})
	}
}
