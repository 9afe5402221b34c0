package clock_test

import (
	"context"
	"errors"
	"math"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/bridgectl/bridgectl/clock"
	"github.com/bridgectl/bridgectl/clock/clocktest"
)

// subject is a clock under test, with the means to move it.
type subject struct {
	*testing.T
	clock.Clock
	start   time.Time
	advance func(time.Duration)
}

// contract runs test on both clocks. The bubble also fails a test that leaves
// a goroutine behind.
func contract(t *testing.T, test func(s subject)) {
	t.Run("real", func(t *testing.T) {
		synctest.Test(t, func(t *testing.T) {
			test(subject{t, clock.Real{}, time.Now(), func(d time.Duration) {
				time.Sleep(d)
				synctest.Wait()
			}})
		})
	})
	t.Run("fake", func(t *testing.T) {
		synctest.Test(t, func(t *testing.T) {
			fake := clocktest.NewFake()
			test(subject{t, fake, fake.Now(), fake.Advance})
		})
	})
}

// holds checks which times, counted from the start, can be received from c now.
func (s subject) holds(c <-chan time.Time, want ...time.Duration) {
	s.Helper()
	var got []time.Duration
	for {
		select {
		case at := <-c:
			got = append(got, at.Sub(s.start))
		default:
			if !slices.Equal(got, want) {
				s.Errorf("received %v, want %v", got, want)
			}
			return
		}
	}
}

func (s subject) ended(ctx context.Context, err, cause error) {
	s.Helper()
	equal(s, "Err", ctx.Err(), err)
	equal(s, "Cause", context.Cause(ctx), cause)
}

func equal[T comparable](s subject, what string, got, want T) {
	s.Helper()
	if got != want {
		s.Errorf("%s = %v, want %v", what, got, want)
	}
}

func TestTimerDeliversItsDeadlineOnce(t *testing.T) {
	contract(t, func(s subject) {
		c, never := s.After(10), s.After(math.MaxInt64)
		s.advance(9)
		s.holds(c)
		s.advance(5)
		s.holds(c, 10)
		s.advance(time.Hour)
		s.holds(c)
		s.holds(never)
		equal(s, "elapsed", s.Now().Sub(s.start), time.Hour+14)
	})
}

func TestNonPositiveDurationFiresAtOnce(t *testing.T) {
	contract(t, func(s subject) {
		for _, d := range []time.Duration{0, -time.Hour} {
			s.holds(s.After(d), 0)
			called := make(chan struct{})
			s.AfterFunc(d, func() { close(called) })
			<-called
			ctx, cancel := s.WithTimeout(s.Context(), d)
			s.ended(ctx, context.DeadlineExceeded, context.DeadlineExceeded)
			cancel()
			equal(s, "Wait", clock.Wait(s.Context(), s, d), nil)
		}
	})
}

func TestTimerStopAndReset(t *testing.T) {
	contract(t, func(s subject) {
		timer := s.NewTimer(10)
		equal(s, "Stop while pending", timer.Stop(), true)
		equal(s, "Stop again", timer.Stop(), false)
		equal(s, "Reset when stopped", timer.Reset(5), false)
		equal(s, "Reset while pending", timer.Reset(10), true)
		s.advance(10)
		equal(s, "Reset when unread", timer.Reset(10), true)
		s.holds(timer.C())
		s.advance(10)
		equal(s, "Stop when unread", timer.Stop(), true)
		s.holds(timer.C())
		timer.Reset(10)
		s.advance(10)
		s.holds(timer.C(), 30)
		equal(s, "Stop when read", timer.Stop(), false)
	})
}

func TestTicker(t *testing.T) {
	contract(t, func(s subject) {
		ticker := s.NewTicker(10)
		s.advance(35)
		s.holds(ticker.C(), 10)
		s.advance(5)
		s.holds(ticker.C(), 40)
		s.advance(10)
		ticker.Reset(3)
		s.holds(ticker.C())
		s.advance(3)
		s.holds(ticker.C(), 53)
		s.advance(3)
		ticker.Stop()
		s.advance(100)
		s.holds(ticker.C())
	})
}

func TestTickerOverAHugeStep(t *testing.T) {
	contract(t, func(s subject) {
		const century = 100 * 365 * 24 * time.Hour
		a, b := s.NewTicker(1), s.NewTicker(2)
		s.advance(century)
		s.holds(a.C(), 1)
		s.holds(b.C(), 2)
		s.advance(2)
		s.holds(a.C(), century+1)
		s.holds(b.C(), century+2)
	})
}

func TestTickerReadByACallbackTicksAgain(t *testing.T) {
	contract(t, func(s subject) {
		ticker := s.NewTicker(10)
		s.AfterFunc(35, func() { s.holds(ticker.C(), 10) })
		s.advance(100)
		s.holds(ticker.C(), 40)
	})
}

func TestTickerPeriodMustBePositive(t *testing.T) {
	contract(t, func(s subject) {
		panics := func(f func()) (did bool) {
			defer func() { did = recover() != nil }()
			f()
			return false
		}
		for _, d := range []time.Duration{0, -1} {
			equal(s, "NewTicker panics", panics(func() { s.NewTicker(d) }), true)
			equal(s, "Reset panics", panics(func() { s.NewTicker(1).Reset(d) }), true)
		}
	})
}

func TestCallbacksRunInOrderAtTheirDeadlines(t *testing.T) {
	contract(t, func(s subject) {
		seen := make(chan time.Time, 5)
		record := func() { seen <- s.Now() }
		last := s.AfterFunc(30, record)
		s.AfterFunc(10, func() {
			record()
			s.AfterFunc(10, record)
		})
		equal(s, "Stop while pending", s.AfterFunc(15, record).Stop(), true)
		s.advance(100)
		s.holds(seen, 10, 20, 30)
		equal(s, "C", last.C(), nil)
		equal(s, "Reset after the call", last.Reset(1), false)
		s.advance(1)
		s.holds(seen, 101)
	})
}

func TestCallbackMayBlock(t *testing.T) {
	contract(t, func(s subject) {
		woke := make(chan time.Time)
		s.AfterFunc(10, func() { woke <- <-s.After(10) })
		s.advance(100)
		equal(s, "woke at", (<-woke).Sub(s.start), 20)
	})
}

type key struct{}

// family returns ctx and a chain of every kind of descendant, twice over.
func (s subject) family(ctx context.Context) []context.Context {
	all := []context.Context{ctx}
	add := func(child context.Context, cancel context.CancelFunc) {
		s.Cleanup(cancel)
		ctx, all = child, append(all, child)
	}
	for range 2 {
		add(context.WithValue(ctx, key{}, "value"), func() {})
		add(context.WithCancel(ctx))
		add(s.WithTimeout(ctx, time.Hour))
		add(context.WithTimeout(ctx, time.Hour))
	}
	return all
}

func TestTimeoutEndsItsDescendants(t *testing.T) {
	contract(t, func(s subject) {
		parent, cancelParent := context.WithCancelCause(s.Context())
		ctx, cancel := s.WithDeadline(parent, s.start.Add(10))
		family := s.family(ctx)
		slices.Reverse(family) // looking at an ancestor must not be what ends them
		equal(s, "Value", family[0].Value(key{}), "value")
		s.advance(9)
		s.ended(family[0], nil, nil)
		s.advance(1)
		for _, member := range family {
			s.ended(member, context.DeadlineExceeded, context.DeadlineExceeded)
			<-member.Done()
		}
		cancelParent(errors.New("too late"))
		cancel()
		s.ended(ctx, context.DeadlineExceeded, context.DeadlineExceeded)
	})
}

func TestCancellationBeatsALaterDeadline(t *testing.T) {
	contract(t, func(s subject) {
		cause := errors.New("shutting down")
		parent, cancel := context.WithCancelCause(s.Context())
		family := s.family(parent)
		cancel(cause)
		s.advance(2 * time.Hour)
		for _, member := range append(family, s.family(parent)...) {
			s.ended(member, context.Canceled, cause)
		}
	})
}

func TestParentEndsTheTimeout(t *testing.T) {
	contract(t, func(s subject) {
		cause := errors.New("shutting down")
		parent, cancelParent := context.WithCancelCause(s.Context())
		ctx, cancel := s.WithTimeout(parent, time.Hour)
		defer cancel()
		family := s.family(parent)
		cancelParent(cause)
		s.ended(ctx, context.Canceled, cause)
		last := family[len(family)-1]
		<-last.Done()
		s.ended(last, context.Canceled, cause)
	})
}

func TestCancelEndsOnlyTheTimeout(t *testing.T) {
	contract(t, func(s subject) {
		ctx, cancel := s.WithTimeout(s.Context(), 10)
		var wg sync.WaitGroup
		wg.Go(cancel)
		wg.Go(cancel)
		wg.Wait()
		s.advance(10)
		s.ended(ctx, context.Canceled, context.Canceled)
		s.ended(s.Context(), nil, nil)
	})
}

func TestWait(t *testing.T) {
	contract(t, func(s subject) {
		ctx, cancel := context.WithCancel(s.Context())
		result := make(chan error, 2)
		go func() { result <- clock.Wait(ctx, s, 10) }()
		go func() { result <- clock.Wait(ctx, s, 20) }()
		synctest.Wait()
		equal(s, "early returns", len(result), 0)
		s.advance(10)
		equal(s, "Wait to the end", <-result, nil)
		cancel()
		equal(s, "interrupted Wait", <-result, context.Canceled)
		for _, d := range []time.Duration{-1, 0, 1} {
			equal(s, "Wait with an ended context", clock.Wait(ctx, s, d), context.Canceled)
		}
	})
}
