package trial

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/bridgectl/bridgectl/bridgetest/ends"
	"github.com/bridgectl/bridgectl/bridgetest/history"
	"github.com/bridgectl/bridgectl/bridgetest/traffic"
	"github.com/bridgectl/bridgectl/internal/check"
	"github.com/bridgectl/bridgectl/testcontent"
	"github.com/bridgectl/bridgectl/transport"
	"github.com/bridgectl/bridgectl/transport/memory"
)

// A hop is one message's way through a fan-out. Its number is 0 for a probe.
type hop struct{ source, branch, n int }

// lost is the delay of a message that never arrives.
const lost = -1

// newFanOut has two branches, a and b, and a bridge that delays each hop as it is told.
func newFanOut(count, sources int, delay func(hop) time.Duration) *rig {
	r := &rig{Test: Test{Patience: ends.Default(), Traffic: traffic.Traffic{Count: count}, Window: DefaultWindow}}
	out := make([]memory.Queue, 2)
	r.Branches = []Branch{{Name: "a", From: out[0].Receiver()}, {Name: "b", From: out[1].Receiver()}}
	var probes atomic.Pointer[string]
	for source := range sources {
		r.To = append(r.To, memory.SenderFunc(func(_ context.Context, e transport.Envelope) error {
			run, number, _ := strings.Cut(e.ID, "-")
			n, _ := strconv.Atoi(number)
			if probes.CompareAndSwap(nil, &run) || *probes.Load() == run {
				n = 0
			}
			for branch := range out {
				if d := delay(hop{source, branch, n}); d == 0 {
					out[branch].Put(e)
				} else if d != lost {
					r.Clock.AfterFunc(d, func() { out[branch].Put(e) })
				}
			}
			return nil
		}))
	}
	return r
}

func delayIf(holds bool, d time.Duration) time.Duration {
	if holds {
		return d
	}
	return 0
}

func TestEachBranchHasItsOwnVerdict(t *testing.T) {
	for name, c := range map[string]struct {
		delay   func(hop) time.Duration
		missing string
		verdict testcontent.Verdict
	}{
		"whole":             {func(hop) time.Duration { return 0 }, "0 0", testcontent.Pass},
		"one is late":       {func(h hop) time.Duration { return delayIf(h.branch == 1 && h.n > 1990, 9*time.Second) }, "0 0", testcontent.Pass},
		"one stops":         {func(h hop) time.Duration { return delayIf(h.branch == 1 && h.n > 18, lost) }, "0 1982", testcontent.Fail},
		"they share it out": {func(h hop) time.Duration { return delayIf(h.n > 0 && h.n%2 == h.branch, lost) }, "1000 1000", testcontent.Fail},
	} {
		bubble(t, name, func(t *testing.T) {
			reports := newFanOut(2000, 1, c.delay).judgeEach(t.Context(), t)
			check.Equal(t, "verdict", reports.Verdict(), c.verdict)
			check.Equal(t, "missing", fmt.Sprint(reports[0].Count(testcontent.Missing), reports[1].Count(testcontent.Missing)), c.missing)
			check.Equal(t, "name", reports[1].Branch, "b")
		})
	}
}

func TestADeadPathIsNamed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newFanOut(10, 2, func(h hop) time.Duration { return delayIf(h.source == 1 && h.branch == 1, lost) })
		check.Error(t, r.Run(t.Context(), history.Folder(t.TempDir())), "the path from source 2 to b is not live")
	})
}

func TestOrderHoldsOnlyWithinASource(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		// At a, the second source is behind the first. At b, one message is behind its own source's.
		r := newFanOut(100, 2, func(h hop) time.Duration {
			return delayIf(h.branch == 0 && h.source == 1, time.Duration(h.n)*time.Millisecond) + delayIf(h.branch == 1 && h.n == 7, time.Millisecond)
		})
		r.Branches[0].Checks.Ordered, r.Branches[1].Checks.Ordered = true, true
		reports := r.judgeEach(t.Context(), t)
		wantVerdict(t, reports[0], testcontent.Pass, "")
		wantVerdict(t, reports[1], testcontent.Fail, "")
		check.Equal(t, "reordered", reports[1].Count(testcontent.Reordered), 1)
	})
}

func TestOneSourceThatHangsEndsTheRun(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newFanOut(100_000, 2, func(hop) time.Duration { return 0 })
		working := r.To[1]
		r.To[1] = memory.SenderFunc(func(ctx context.Context, e transport.Envelope) error {
			if strings.HasSuffix(e.ID, "-2") {
				return transport.Send(ctx, working, e)
			}
			<-ctx.Done()
			return ctx.Err()
		})
		wantVerdict(t, r.judge(t.Context(), t), testcontent.Inconclusive, "no send of source 2 has succeeded")
	})
}

func TestAFaultLeavesTheWindowOfABranchThatItSpares(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		began := time.Now()
		var lastSend time.Time
		r := newFanOut(200, 1, func(h hop) time.Duration {
			if h.n == 100 {
				lastSend = time.Now()
			}
			return delayIf(h.n > 0 && h.branch == 0, 10*time.Millisecond) + delayIf(h.n > 0 && h.n <= 100 && h.branch == 1, lost)
		})
		r.Window, r.Faults = 10, []Fault{{Name: "cut", Until: 100, Break: nothing, Mend: nothing}}
		wantVerdict(t, r.judge(t.Context(), t), testcontent.Pass, "")
		check.Equal(t, "the time for ten windows", lastSend.Sub(began), 90*time.Millisecond)
	})
}

func TestABranchDoesNotPassOnARunThatAnotherCutShort(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newFanOut(300, 1, func(h hop) time.Duration { return delayIf(h.branch == 1 && h.n > 50, lost) })
		r.Faults = []Fault{{Name: "one", After: 50, Break: nothing, Mend: nothing}, {Name: "two", After: 200, Break: nothing, Mend: nothing}}
		reports := r.judgeEach(t.Context(), t)
		wantVerdict(t, reports[0], testcontent.Inconclusive, "not every branch recovered")
		check.Equal(t, "the other", reports[1].Verdict, testcontent.Fail)
	})
}

func TestRecoveryIsTimedAtEachBranch(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newFanOut(100, 1, func(h hop) time.Duration { return delayIf(h.branch == 1 && h.n > 50, 3*time.Second) })
		r.Faults = []Fault{{Name: "cut", After: 50, Arrived: true, Break: nothing, Mend: nothing}}
		r.Branches[0].Checks.MaxRecovery, r.Branches[1].Checks.MaxRecovery = time.Second, time.Second
		reports := r.judgeEach(t.Context(), t)
		wantVerdict(t, reports[0], testcontent.Pass, "")
		wantVerdict(t, reports[1], testcontent.Fail, "")
		check.Equal(t, "recovery", reports[1].Outages[0].Recovery, 3*time.Second)
	})
}

func TestTheSlowestSourceSetsTheRecovery(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newFanOut(100, 2, func(h hop) time.Duration { return delayIf(h.source == 1 && h.n > 50, 3*time.Second) })
		r.Faults = []Fault{{Name: "one", After: 50, Arrived: true, Break: nothing, Mend: nothing}, {Name: "two", After: 80, Break: nothing, Mend: nothing}}
		r.Branches[0].Checks.MaxRecovery = time.Second
		report := r.judge(t.Context(), t)
		wantVerdict(t, report, testcontent.Fail, "")
		check.Equal(t, "recovery", report.Outages[0].Recovery, 3*time.Second)
		check.Equal(t, "the wait for it", report.Outages[1].Began.Sub(report.Outages[0].Ended) >= 3*time.Second, true)
	})
}

func TestOneSourceMayRefuseUntilItHasRecovered(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newFanOut(100, 2, func(hop) time.Duration { return 0 })
		var back time.Time
		working := r.To[1]
		r.To[1] = memory.SenderFunc(func(ctx context.Context, e transport.Envelope) error {
			if r.Clock.Now().Before(back) {
				return errRefused
			}
			return transport.Send(ctx, working, e)
		})
		r.Rate = 100
		r.Faults = []Fault{{Name: "restart", After: 50, Arrived: true, Mend: nothing, Break: func(context.Context) error {
			back = r.Clock.Now().Add(2 * time.Second)
			return nil
		}}}
		report := r.judge(t.Context(), t)
		wantVerdict(t, report, testcontent.Pass, "")
		check.Equal(t, "the recovery is the slow source's", report.Outages[0].Recovery >= 2*time.Second, true)
	})
}
