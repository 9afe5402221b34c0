package wait_test

import (
	"context"
	"errors"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/bridgectl/bridgectl/clock"
	"github.com/bridgectl/bridgectl/internal/wait"
)

func TestSignalWakesThoseWhoAskedBefore(t *testing.T) {
	var s wait.Signal
	s.Notify()
	first, second := s.Next(), s.Next()
	if wait.Closed(first) {
		t.Error("an earlier Notify woke a later waiter")
	}
	s.Notify()
	if !wait.Closed(first) || !wait.Closed(second) || wait.Closed(s.Next()) {
		t.Error("Notify must close the channels given out so far, and no later one")
	}
}

func TestUntilMissesNoChange(t *testing.T) {
	for changeAfter := 1; changeAfter <= 2; changeAfter++ {
		synctest.Test(t, func(t *testing.T) { // a missed change is a deadlock
			var s wait.Signal
			looks := 0
			err := s.Until(t.Context(), func() bool {
				looks++
				if looks == changeAfter {
					s.Notify()
				}
				return looks > changeAfter
			})
			if err != nil || looks != changeAfter+1 {
				t.Errorf("got %v after %d looks, want nil after %d", err, looks, changeAfter+1)
			}
		})
	}
}

func TestUntilReturnsTheCause(t *testing.T) {
	cause := errors.New("enough")
	ctx, cancel := context.WithCancelCause(t.Context())
	cancel(cause)
	if err := new(wait.Signal).Until(ctx, func() bool { return false }); !errors.Is(err, cause) {
		t.Errorf("got %v, want %v", err, cause)
	}
}

func TestLatch(t *testing.T) {
	var l wait.Latch
	for i, set := range []bool{false, true, true, false, false, true} {
		before := l.Done()
		wasSet := wait.Closed(before)
		l.Set(set)
		if wait.Closed(l.Done()) != set || wait.Closed(before) != (set || wasSet) {
			t.Errorf("step %d, Set(%v): closed = %v, and the earlier channel %v", i, set, wait.Closed(l.Done()), wait.Closed(before))
		}
	}
}

func TestBackoffDoublesWithJitter(t *testing.T) {
	for _, tt := range []struct {
		backoff  wait.Backoff
		failures int
		most     time.Duration
	}{
		{wait.Backoff{}, 1, 100 * time.Millisecond},
		{wait.Backoff{}, 4, 800 * time.Millisecond},
		{wait.Backoff{}, 1 << 30, 5 * time.Second},
		{wait.Backoff{Min: time.Minute}, 3, time.Minute},
		{wait.Backoff{Max: time.Millisecond}, 1, time.Millisecond},
		{wait.Backoff{Max: 1<<63 - 1}, 100, 1<<63 - 1},
	} {
		delays := make([]time.Duration, 100)
		for i := range delays {
			delays[i] = tt.backoff.Delay(tt.failures)
		}
		if low, high := slices.Min(delays), slices.Max(delays); low < tt.most/2 || high > tt.most || low == high {
			t.Errorf("%+v: delays from %v to %v, want a spread over the upper half", tt, low, high)
		}
	}
}

func TestBackoffWaitEndsWithItsContext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := clock.Real{}.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		b := wait.Backoff{Min: time.Second, Max: time.Hour}
		if short, long := b.Wait(ctx, clock.Real{}, 1), b.Wait(ctx, clock.Real{}, 10); short != nil || !errors.Is(long, context.DeadlineExceeded) {
			t.Errorf("the short wait gave %v, and the long one %v", short, long)
		}
	})
}

func TestPacer(t *testing.T) {
	const ms = time.Millisecond
	for name, tt := range map[string]struct {
		interval time.Duration
		pause    time.Duration // after the first event, spent in a Wait that is cancelled if that is shorter than the interval
		want     []time.Duration
	}{
		"evenly":                        {100 * ms, 0, []time.Duration{0, 100 * ms, 200 * ms}},
		"a cancelled wait uses no turn": {100 * ms, 30 * ms, []time.Duration{0, 100 * ms, 200 * ms}},
		"makes up for a small lag":      {2 * ms, 5 * ms, []time.Duration{0, 5 * ms, 5 * ms, 6 * ms}},
		"no burst after a long pause":   {2 * ms, 50 * ms, []time.Duration{0, 50 * ms, 52 * ms}},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				clk := clock.Real{}
				p, start := wait.NewPacer(clk, tt.interval), clk.Now()
				pause, cancel := clk.WithTimeout(t.Context(), tt.pause)
				defer cancel()
				var got []time.Duration
				for i := range tt.want {
					if err := p.Wait(t.Context()); err != nil {
						t.Fatal(err)
					}
					got = append(got, clk.Now().Sub(start))
					if i == 0 && tt.pause < tt.interval && p.Wait(pause) == nil {
						t.Error("a cancelled wait succeeded")
					}
					<-pause.Done()
				}
				if !slices.Equal(got, tt.want) {
					t.Errorf("events at %v, want %v", got, tt.want)
				}
			})
		})
	}
}
