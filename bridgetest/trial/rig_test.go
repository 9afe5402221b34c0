package trial

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/bridgectl/bridgectl/bridgetest/ends"
	"github.com/bridgectl/bridgectl/bridgetest/history"
	"github.com/bridgectl/bridgectl/bridgetest/traffic"
	"github.com/bridgectl/bridgectl/internal/check"
	"github.com/bridgectl/bridgectl/testcontent"
	"github.com/bridgectl/bridgectl/transport"
	"github.com/bridgectl/bridgectl/transport/memory"
)

var errRefused = errors.New("refused")

// A rig is a test of a bridge that is a function, for use in a synctest bubble.
type rig struct {
	Test
	out     memory.Queue
	*Branch // the first
	// bridge gets each message of the run with its number. Probes go straight through.
	bridge func(ctx context.Context, n int, e transport.Envelope) error
}

func newRig(count int) *rig {
	r := new(rig)
	r.Test = Test{
		Patience: ends.Default(), Traffic: traffic.Traffic{Count: count},
		Window: DefaultWindow, Branches: []Branch{{From: r.out.Receiver(), Checks: testcontent.Options{NoDuplicates: true}}},
	}
	r.Branch = &r.Branches[0]
	r.forwardIf(func(int) bool { return true })
	var probes string
	r.To = make(traffic.Sources, 1)
	r.To[0] = memory.SenderFunc(func(ctx context.Context, e transport.Envelope) error {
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

func (r *rig) judge(ctx context.Context, t *testing.T) *testcontent.Report {
	t.Helper()
	return r.judgeEach(ctx, t)[0]
}

func (r *rig) judgeEach(ctx context.Context, t *testing.T) testcontent.Reports {
	t.Helper()
	folder := history.Folder(t.TempDir())
	check.NoError(t, r.Run(ctx, folder))
	reports, err := folder.Verify(t.Context())
	check.NoError(t, err)
	return reports
}

func nothing(context.Context) error { return nil }

func wantVerdict(t *testing.T, r *testcontent.Report, verdict testcontent.Verdict, doubt string) {
	t.Helper()
	doubted := slices.ContainsFunc(r.Doubts, func(d testcontent.Doubt) bool { return strings.Contains(d.Cause, doubt) })
	if r.Verdict != verdict || doubted != (doubt != "") {
		t.Errorf("%s for %v with the doubts %v, want %s with %q", r.Verdict, r.Failed, r.Doubts, verdict, doubt)
	}
}
