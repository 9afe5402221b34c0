package trial

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/bridgectl/bridgectl/bridgetest/history"
	"github.com/bridgectl/bridgectl/bridgetest/traffic"
	"github.com/bridgectl/bridgectl/internal/check"
	"github.com/bridgectl/bridgectl/testcontent"
	"github.com/bridgectl/bridgectl/transport"
	"github.com/bridgectl/bridgectl/transport/memory"
)

// through sends the probes through a bridge too, which gets each message with its field n.
func (r *rig) through(bridge func(n int, e transport.Envelope)) {
	r.To = traffic.Sources{memory.SenderFunc(func(_ context.Context, e transport.Envelope) error {
		var payload struct{ N int }
		err := json.Unmarshal(e.Payload, &payload)
		bridge(payload.N, e)
		return err
	})}
}

func (r *rig) filter(keep func(n int) bool) {
	r.through(func(n int, e transport.Envelope) {
		if keep(n) {
			r.out.Put(e)
		}
	})
}

// batch has the bridge put out an array, with no headers, of what came in the last 70ms.
// It holds the first probe back until message 50 comes.
func (r *rig) batch(keep func(n int) bool) {
	var (
		mu    sync.Mutex
		items [][]byte
	)
	flush := func() {
		mu.Lock()
		defer mu.Unlock()
		r.out.Put(transport.Envelope{Payload: fmt.Appendf(nil, `{"items":[%s]}`, bytes.Join(items, []byte(",")))})
		items = nil
	}
	var held []byte
	release := func(payload []byte) {
		if items == nil {
			r.Clock.AfterFunc(70*time.Millisecond, flush)
		}
		items = append(items, payload)
	}
	r.through(func(n int, e transport.Envelope) {
		mu.Lock()
		defer mu.Unlock()
		switch {
		case !keep(n):
		case held == nil:
			held = e.Payload
		case n == 50:
			release(held)
			fallthrough
		default:
			release(e.Payload)
		}
	})
}

func (r *rig) wantError(t *testing.T, want string) {
	t.Helper()
	if err := r.Run(t.Context(), history.Folder(t.TempDir())); err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("the error is %v, want one with %q", err, want)
	}
}

func TestABridgeThatBatches(t *testing.T) {
	steps := []string{"field:items", "each"}
	bubble(t, "passes, with a probe among the messages", func(t *testing.T) {
		r := newRig(100)
		r.Checks.Unwrap, r.Window = steps, 10
		r.batch(func(int) bool { return true })
		began := r.Clock.Now()
		report := r.judge(t.Context(), t)
		wantVerdict(t, report, testcontent.Pass, "")
		check.Equal(t, "received", report.Received, 100)
		check.Equal(t, "the probes set aside", len(report.Run.Aside), 1)
		if took := r.Clock.Now().Sub(began); took > 2*time.Second {
			t.Errorf("the run took %s, as if it had waited for messages that had arrived", took)
		}
	})
	bubble(t, "loses an item", func(t *testing.T) {
		r := newRig(100)
		r.Checks.Unwrap = steps
		r.batch(func(n int) bool { return n != 42 })
		check.Equal(t, "missing", r.judge(t.Context(), t).Count(testcontent.Missing), 1)
	})
	for name, steps := range map[string][]string{"no steps": nil, "wrong steps": {"field:data"}, "too few": {"field:items"}} {
		bubble(t, name, func(t *testing.T) {
			r := newRig(100)
			r.Checks.Unwrap = steps
			r.batch(func(int) bool { return true })
			r.wantError(t, "try --unwrap field:items --unwrap each")
		})
	}
}

func TestABridgeThatFilters(t *testing.T) {
	bubble(t, "nothing waits for what is not owed", func(t *testing.T) {
		r := newRig(1000)
		r.Checks.ExpectIf, r.Window, r.ProbesOwed = "payload.n % 100 == 50", 5, true
		r.filter(func(n int) bool { return n%100 == 50 })
		began := r.Clock.Now()
		report := r.judge(t.Context(), t)
		wantVerdict(t, report, testcontent.Pass, "")
		check.Equal(t, "excluded", report.Excluded, 990)
		check.Equal(t, "the run's length", r.Clock.Now().Sub(began), r.Quiet)
	})
	bubble(t, "one that is not owed arrives", func(t *testing.T) {
		r := newRig(100)
		r.Checks.ExpectIf = "payload.n > 50"
		r.filter(func(n int) bool { return n >= 50 })
		report := r.judge(t.Context(), t)
		wantVerdict(t, report, testcontent.Fail, "")
		check.Equal(t, "unexpected", report.Count(testcontent.Unexpected), 1)
	})
	bubble(t, "recovery needs one that is owed", func(t *testing.T) {
		r := newRig(100)
		r.Checks.ExpectIf = "payload.n % 70 == 0"
		r.Faults = []Fault{{Name: "kill it", After: 90, Until: 100, Break: nothing}}
		r.filter(func(n int) bool { return n%70 == 0 })
		report := r.judge(t.Context(), t)
		wantVerdict(t, report, testcontent.Pass, "")
		check.Equal(t, "sent", report.Sent, 140)
	})
	bubble(t, "the condition fails on a later message", func(t *testing.T) {
		r := newRig(100)
		r.Checks.ExpectIf = "payload.n < 100 || payload.absent > 1"
		r.filter(func(n int) bool { return n < 100 })
		wantVerdict(t, r.judge(t.Context(), t), testcontent.Inconclusive, "--expect-if fails")
	})
	for want, checks := range map[string]testcontent.Options{
		"holds for none of the first 100 messages":              {ExpectIf: "payload.n > 100"},
		"on message 1 of the traffic, --expect-if fails":        {ExpectIf: "payload.absent > 1"},
		"on message 1 of the traffic, --expect-payload fails":   {ExpectPayload: "payload.absent"},
		"--sent-unwrap: cannot unwrap by base64":                {SentUnwrap: []string{"base64"}},
		"does it pass on messages for which payload.n % 2 == 0": {ExpectIf: "payload.n % 2 == 0"},
	} {
		bubble(t, want, func(t *testing.T) {
			r := newRig(100)
			r.Checks = checks
			r.filter(func(n int) bool { return n%2 == 1 })
			r.wantError(t, want)
		})
	}
}

func TestBranchesThatShareOutTheSources(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(100)
		var second memory.Queue
		route := memory.SenderFunc(func(_ context.Context, e transport.Envelope) error {
			map[string]*memory.Queue{"a": &r.out, "b": &second}[e.Subject].Put(e)
			return nil
		})
		r.To, r.SourceSubjects, r.ProbesOwed = traffic.Sources{route, route}, []string{"a", "b"}, true
		r.Checks.ExpectIf = `subject == "a"`
		r.Branches = append(r.Branches, Branch{Name: "b", From: second.Receiver(), Checks: testcontent.Options{ExpectIf: `subject == "b"`}})
		for _, report := range r.judgeEach(t.Context(), t) {
			wantVerdict(t, report, testcontent.Pass, "")
			check.Equal(t, "received", report.Received, 50)
		}
	})
}
