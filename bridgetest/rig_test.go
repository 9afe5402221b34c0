package bridgetest

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/bridgectl/bridgectl/clock"
	"github.com/bridgectl/bridgectl/testcontent"
	"github.com/bridgectl/bridgectl/transport"
	"github.com/bridgectl/bridgectl/transport/memory"
)

var (
	patience   = Patience{Clock: clock.Real{}, Timeout: 10 * time.Second, Quiet: time.Second}
	errRefused = errors.New("refused")
)

// A rig is a test of a bridge that is a function, for use in a synctest bubble.
type rig struct {
	Test
	out            memory.Queue
	sent, received bytes.Buffer
	// bridge gets each message of the run with its number. Probes go straight through.
	bridge func(ctx context.Context, n int, e transport.Envelope) error
}

func newRig(count int) *rig {
	r := new(rig)
	r.Test = Test{
		Sending: Sending{Patience: patience, Traffic: Traffic{Count: count}, Out: &r.sent},
		From:    r.out.Receiver(), Received: &r.received, Window: DefaultWindow, Stage: new(Stage),
	}
	r.forwardIf(func(int) bool { return true })
	var probes string
	r.To = memory.SenderFunc(func(ctx context.Context, e transport.Envelope) error {
		run, number, _ := strings.Cut(e.ID, "-")
		if probes == "" || probes == run {
			probes = run
			r.out.Put(e)
			return nil
		}
		n, _ := strconv.Atoi(number)
		return r.bridge(ctx, n, e)
	})
	return r
}

// forwardIf has the bridge acknowledge every message, and lose some.
func (r *rig) forwardIf(holds func(n int) bool) {
	r.bridge = func(_ context.Context, n int, e transport.Envelope) error {
		if holds(n) {
			r.out.Put(e)
		}
		return nil
	}
}

// refuse has the bridge fail a range of sends.
func (r *rig) refuse(first, last int) {
	r.bridge = func(_ context.Context, n int, e transport.Envelope) error {
		if first <= n && n <= last {
			return transport.Permanent(errRefused)
		}
		r.out.Put(e)
		return nil
	}
}

func (r *rig) putLater(d time.Duration, e transport.Envelope) {
	r.Clock.AfterFunc(d, func() { r.out.Put(e) })
}

func (r *rig) judge(ctx context.Context, t *testing.T) (*Result, *testcontent.Report) {
	t.Helper()
	result, err := r.Run(ctx)
	noError(t, err)
	report, err := testcontent.Verify(t.Context(), testcontent.Source{Name: "sent", Reader: bytes.NewReader(r.sent.Bytes())},
		[]testcontent.Source{{Name: "received", Reader: &r.received}}, testcontent.Options{NoDuplicates: true})
	noError(t, err)
	result.Judge(report)
	return result, report
}

func nothing(context.Context) error { return nil }

func wantVerdict(t *testing.T, r *testcontent.Report, verdict testcontent.Verdict, doubt string) {
	t.Helper()
	doubted := slices.ContainsFunc(r.Doubts, func(d testcontent.Doubt) bool { return strings.Contains(d.Cause, doubt) })
	if r.Verdict != verdict || doubted != (doubt != "") {
		t.Errorf("%s for %v with the doubts %v, want %s with %q", r.Verdict, r.Failed, r.Doubts, verdict, doubt)
	}
}

func want[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s = %v, want %v", what, got, want)
	}
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("the error is %v, want one with %q", err, text)
	}
}

func noError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
