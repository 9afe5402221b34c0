package trial

import (
	"context"
	"errors"
	"io"
	"math"
	"testing"
	"testing/synctest"
	"time"

	"github.com/bridgectl/bridgectl/bridgetest/history"
	"github.com/bridgectl/bridgectl/clock"
	"github.com/bridgectl/bridgectl/internal/check"
	"github.com/bridgectl/bridgectl/testcontent"
	"github.com/bridgectl/bridgectl/transport"
	"github.com/bridgectl/bridgectl/transport/memory"
	"github.com/bridgectl/bridgectl/transport/transporttest"
)

func bubble(t *testing.T, name string, f func(*testing.T)) {
	t.Run(name, func(t *testing.T) { synctest.Test(t, f) })
}

func TestWhenARunEnds(t *testing.T) {
	const s = time.Second
	for name, c := range map[string]struct {
		copies  []time.Duration // when those of the last message arrive
		lasts   time.Duration
		verdict testcontent.Verdict
	}{
		"at once":        {[]time.Duration{0}, s, testcontent.Pass},
		"late":           {[]time.Duration{9 * s}, 10 * s, testcontent.Pass},
		"never":          {nil, 10 * s, testcontent.Fail},
		"late duplicate": {[]time.Duration{0, s / 2}, s + s/2, testcontent.Fail},
	} {
		bubble(t, name, func(t *testing.T) {
			r := newRig(1)
			r.bridge = func(_ context.Context, _ int, e transport.Envelope) error {
				for _, d := range c.copies {
					r.putLater(d, e)
				}
				return nil
			}
			began := r.Clock.Now()
			report := r.judge(t.Context(), t)
			wantVerdict(t, report, c.verdict, "")
			check.Equal(t, "the run's length", r.Clock.Now().Sub(began), c.lasts)
		})
	}
}

func TestWindow(t *testing.T) {
	for name, c := range map[string]struct {
		delay  time.Duration
		faults []Fault
		most   int
	}{
		"holds while messages arrive": {delay: 100 * time.Millisecond, most: 10},
		"gives way after a silence":   {delay: 5 * time.Second, most: 100},
		"gives way during a fault":    {100 * time.Millisecond, []Fault{{Until: 50, For: time.Second, Break: nothing}}, 50},
	} {
		bubble(t, name, func(t *testing.T) {
			r, most := newRig(100), 0
			r.Window, r.Faults = 10, c.faults
			var due []time.Time
			r.bridge = func(_ context.Context, _ int, e transport.Envelope) error {
				now := r.Clock.Now()
				for len(due) > 0 && !due[0].After(now) {
					due = due[1:]
				}
				due = append(due, now.Add(c.delay))
				most = max(most, len(due))
				r.putLater(c.delay, e)
				return nil
			}
			report := r.judge(t.Context(), t)
			wantVerdict(t, report, testcontent.Pass, "")
			check.Equal(t, "the most outstanding", most, c.most)
		})
	}
}

func TestFailedSends(t *testing.T) {
	fault := func(after, until int) []Fault {
		return []Fault{{Name: "kill it", After: after, Arrived: true, Until: until, Break: nothing}}
	}
	for name, c := range map[string]struct {
		first, last int
		faults      []Fault
		doubt       string
	}{
		"with no fault":      {7, 7, nil, "with no fault injected, 1 of the sends failed or had no answer; the first failure: refused"},
		"before the fault":   {7, 8, fault(20, 30), "before the first fault, 2 of"},
		"during the fault":   {21, 35, fault(20, 30), ""},
		"up to the end":      {21, 100, fault(20, 100), ""},
		"nearly all":         {3, 98, fault(2, 98), ""},
		"ever after":         {21, math.MaxInt, fault(20, 30), "no message that was sent after kill it"},
		"after the recovery": {60, 61, fault(20, 30), "after the recovery from kill it, 2 of"},
	} {
		bubble(t, name, func(t *testing.T) {
			r, verdict := newRig(100), testcontent.Inconclusive
			r.refuse(c.first, c.last)
			r.Rate = 1000 // so that each message has a moment of its own
			r.Faults = c.faults
			if c.doubt == "" {
				verdict = testcontent.Pass
			}
			report := r.judge(t.Context(), t)
			wantVerdict(t, report, verdict, c.doubt)
		})
	}
}

func TestATargetThatStopsAnswering(t *testing.T) {
	hang := func(ctx context.Context, _ int, _ transport.Envelope) error {
		<-ctx.Done()
		return ctx.Err()
	}
	bubble(t, "ends the run", func(t *testing.T) {
		r := newRig(1000)
		r.bridge, r.Faults = hang, []Fault{{Name: "later", After: 900, Break: nothing}}
		report := r.judge(t.Context(), t)
		wantVerdict(t, report, testcontent.Inconclusive, "no send has succeeded for 10s")
	})
	bubble(t, "ends a fault that waits for sends", func(t *testing.T) {
		r := newRig(2000)
		r.Faults = []Fault{{After: 10, Until: 1900, Break: nothing}}
		r.bridge = func(ctx context.Context, n int, e transport.Envelope) error {
			if n == 11 {
				return hang(ctx, n, e)
			}
			r.putLater(0, e)
			return nil
		}
		report := r.judge(t.Context(), t)
		if to := report.Outages[0].SentByEnd; to >= 1900 {
			t.Errorf("the fault lasted until %d were sent", to)
		}
	})
}

func TestAttribution(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(100)
		r.Faults = []Fault{
			{After: 20, Arrived: true, Until: 30, For: time.Minute, Break: nothing},
			{After: 60, Arrived: true, Until: 70, For: time.Second, Break: nothing},
		}
		r.bridge = func(_ context.Context, n int, e transport.Envelope) error {
			switch {
			case n == 5, 20 < n && n <= 30:
			case n == 65:
				r.out.Put(e, e, e)
			case 30 < n && n <= 60:
				r.putLater(300*time.Millisecond, e)
			default:
				r.out.Put(e)
			}
			return nil
		}
		report := r.judge(t.Context(), t)
		wantVerdict(t, report, testcontent.Fail, "")
		first, second := report.Outages[0], report.Outages[1]
		check.Equal(t, "the first's span and blame", [4]int{first.SentBefore, first.SentByEnd, first.Missing, first.Duplicated}, [4]int{20, 30, 10, 0})
		check.Equal(t, "the second's span and blame", [4]int{second.SentBefore, second.SentByEnd, second.Missing, second.Duplicated}, [4]int{60, 70, 0, 2})
		check.Equal(t, "the first's times", [2]time.Duration{first.Ended.Sub(first.Began), first.Recovery}, [2]time.Duration{time.Minute, 300 * time.Millisecond})
	})
}

func TestFailedSendsDoNotDelayRecovery(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(100)
		r.refuse(21, 60)
		r.Window, r.Faults = 10, []Fault{{After: 20, Arrived: true, Until: 60, For: time.Minute, Break: nothing}}
		report := r.judge(t.Context(), t)
		check.Equal(t, "recovered", report.Outages[0].Recovered, true)
		check.Equal(t, "the recovery", report.Outages[0].Recovery, 0)
	})
}

func TestAFaultThatCannotBeInjected(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(10)
		r.Faults = []Fault{{Name: "it", After: 5, Break: func(context.Context) error { return errRefused }}}
		wantVerdict(t, r.judge(t.Context(), t), testcontent.Inconclusive, "it: refused")
	})
}

func TestAFaultThatUsesUpTheCount(t *testing.T) {
	for name, c := range map[string]struct {
		forwards bool
		verdict  testcontent.Verdict
		doubt    string
	}{
		"the bridge works again": {true, testcontent.Pass, ""},
		"it forwards nothing":    {false, testcontent.Fail, "no message that was sent after it"},
	} {
		bubble(t, name, func(t *testing.T) {
			r := newRig(20)
			r.Faults = []Fault{{Name: "it", After: 10, Arrived: true, Until: 20, Break: nothing}}
			r.forwardIf(func(n int) bool { return n <= 20 || c.forwards })
			report := r.judge(t.Context(), t)
			wantVerdict(t, report, c.verdict, c.doubt)
			check.Equal(t, "sent", report.Sent, 20+convincing)
		})
	}
}

func TestAFaultMeetsMessagesInFlightAtAnyRate(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(100)
		r.Rate = 1
		var queued []clock.Timer // acknowledged, and not yet forwarded
		r.bridge = func(_ context.Context, n int, e transport.Envelope) error {
			queued = append(queued, r.Clock.AfterFunc(time.Duration(n)*time.Millisecond, func() { r.out.Put(e) }))
			return nil
		}
		r.Faults = []Fault{{After: 24, Break: func(context.Context) error {
			synctest.Wait()
			for _, timer := range queued {
				timer.Stop()
			}
			return nil
		}}}
		report := r.judge(t.Context(), t)
		wantVerdict(t, report, testcontent.Fail, "")
		if o := report.Outages[0]; o.InFlight < leastBurst || o.Missing < leastBurst {
			t.Errorf("%d were in flight and %d are missing, want at least %d of each", o.InFlight, o.Missing, leastBurst)
		}
	})
}

func TestALoopNeverPasses(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(1)
		r.Checks.NoDuplicates = false
		r.bridge = func(_ context.Context, _ int, e transport.Envelope) error {
			for i := range 100 {
				timer := r.Clock.AfterFunc(time.Duration(i)*300*time.Millisecond, func() { r.out.Put(e) })
				t.Cleanup(func() { timer.Stop() })
			}
			return nil
		}
		report := r.judge(t.Context(), t)
		wantVerdict(t, report, testcontent.Fail, "")
		check.Equal(t, "how long the copies went on", report.Run.StillArriving, 10200*time.Millisecond)
	})
}

func TestLostProbes(t *testing.T) {
	for owed, verdict := range map[bool]testcontent.Verdict{true: testcontent.Fail, false: testcontent.Pass} {
		synctest.Test(t, func(t *testing.T) {
			r, seen := newRig(10), 0
			r.ProbesOwed = owed
			r.To[0] = memory.SenderFunc(func(_ context.Context, e transport.Envelope) error {
				seen++
				if seen > 3 {
					r.out.Put(e)
				}
				return nil
			})
			report := r.judge(t.Context(), t)
			wantVerdict(t, report, verdict, "")
			check.Equal(t, "probes", report.Run.Probes, testcontent.Probes{Accepted: 4, Lost: 3, Owed: owed})
		})
	}
}

func TestInterruptionIsNoLoss(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, interrupt := context.WithCancel(t.Context())
		r := newRig(10)
		r.forwardIf(func(n int) bool { return n < 5 })
		r.Clock.AfterFunc(time.Second, interrupt)
		report := r.judge(ctx, t)
		wantVerdict(t, report, testcontent.Inconclusive, "interrupted")
	})
}

// A source is a receiver whose session and backlog a test decides.
type source struct {
	transport.Receiver
	*transporttest.Session
	behind, deliveries int
	gaps               int64
	queue              bool
}

func newSource(r transport.Receiver) *source {
	s := &source{Receiver: r, Session: transporttest.NewSession()}
	s.connect()
	return s
}

func (s *source) connect() {
	s.Report(transport.Connected, transport.Health{Connected: true, Subscribed: true})
}

func (s *source) blink() {
	s.Report(transport.Disconnected, transport.Health{})
	s.connect()
}

func (s *source) Capabilities() transport.Capabilities {
	return transport.Capabilities{Session: s, Consumes: s.queue, MostBehind: func() int { return s.behind }, Gaps: func() int64 { return s.gaps }}
}

func (s *source) Open(ctx context.Context, intake transport.Intake) error {
	return s.Receiver.Open(ctx, counting{intake, s})
}

type counting struct {
	transport.Intake
	source *source
}

func (c counting) Deliver(ctx context.Context, d transport.Delivery) error {
	c.source.deliveries++
	return c.Intake.Deliver(ctx, d)
}

func TestTheRecordersOwnTrouble(t *testing.T) {
	lag := func(s *source) { s.behind = 5000 }
	for name, c := range map[string]struct {
		befall  func(*source)
		copies  int // of the fifth message
		verdict testcontent.Verdict
		doubt   string
	}{
		"none":                  {func(*source) {}, 0, testcontent.Fail, ""},
		"disconnected and loss": {(*source).blink, 0, testcontent.Inconclusive, "recorder itself was disconnected"},
		"disconnected and copy": {(*source).blink, 2, testcontent.Inconclusive, "recorder itself was disconnected"},
		"disconnected only":     {(*source).blink, 1, testcontent.Pass, ""},
		"behind and loss":       {lag, 0, testcontent.Inconclusive, "fell 5000 messages behind"},
		"a gap and loss":        {func(s *source) { s.gaps++ }, 0, testcontent.Inconclusive, "dropped messages before it read them"},
		"behind and copy":       {lag, 2, testcontent.Fail, ""},
	} {
		bubble(t, name, func(t *testing.T) {
			r := newRig(10)
			s := newSource(r.From)
			s.blink() // before the probe, so it explains nothing
			r.From = s
			r.bridge = func(_ context.Context, n int, e transport.Envelope) error {
				copies := 1
				if n == 5 {
					c.befall(s)
					copies = c.copies
				}
				for range copies {
					r.out.Put(e)
				}
				return nil
			}
			report := r.judge(t.Context(), t)
			wantVerdict(t, report, c.verdict, c.doubt)
		})
	}
}

func TestForeignTraffic(t *testing.T) {
	foreign, otherRun := transport.Envelope{Payload: []byte("an order")}, testcontent.Tag(transport.Envelope{})
	for ignore, verdict := range map[bool]testcontent.Verdict{true: testcontent.Pass, false: testcontent.Fail} {
		bubble(t, "on a topic", func(t *testing.T) {
			r := newRig(10)
			r.Checks.IgnoreUntagged = ignore
			r.out.Put(otherRun, foreign)
			report := r.judge(t.Context(), t)
			wantVerdict(t, report, verdict, "")
			check.Equal(t, "messages of other runs", report.Run.Others, 1)
			check.Equal(t, "records, the untagged one included", report.Received+report.Ignored, 11)
		})
	}
	bubble(t, "on a queue", func(t *testing.T) {
		r := newRig(10)
		s := newSource(r.From)
		r.From, s.queue = s, true
		r.out.Put(otherRun, foreign, foreign)
		err := r.Run(t.Context(), history.Folder(t.TempDir()))
		check.Equal(t, "is ErrForeign", errors.Is(err, ErrForeign), true)
		check.Equal(t, "deliveries", s.deliveries, 2)
		left, err := r.out.Take(t.Context(), 2)
		check.NoError(t, err)
		check.Equal(t, "what is left", string(left[0].Payload)+string(left[1].Payload), "an orderan order")
	})
}

func TestDeadPath(t *testing.T) {
	for cause, send := range map[string]func(*rig) error{
		"could not be sent: refused":    func(*rig) error { return errRefused },
		"none arrived within 10s":       func(*rig) error { return nil },
		"does the bridge drop both the": func(r *rig) error { r.out.Put(transport.Envelope{}); return nil },
	} {
		bubble(t, cause, func(t *testing.T) {
			r := newRig(10)
			r.To[0] = memory.SenderFunc(func(context.Context, transport.Envelope) error { return send(r) })
			err := r.Run(t.Context(), history.Folder(t.TempDir()))
			check.Error(t, err, cause)
		})
	}
}

func TestAnUnwritableDumpGivesNoVerdict(t *testing.T) {
	reader, full := io.Pipe()
	reader.CloseWithError(errRefused)
	for name, dumps := range map[string][3]io.Writer{
		"sent": {full, io.Discard, io.Discard}, "received": {io.Discard, full, io.Discard}, "ignored": {io.Discard, io.Discard, full},
	} {
		bubble(t, name, func(t *testing.T) {
			_, err := newRig(10).run(t.Context(), dumps[0], func(int) (received, ignored io.Writer) { return dumps[1], dumps[2] })
			check.Error(t, err, "refused")
		})
	}
}
