// Package clocktest provides a [clock.Clock] that moves only when a test says so.
//
// Start the code under test, call [Fake.WaitForTimers] to know that it is
// waiting, then call [Fake.Advance]:
//
//	clk := clocktest.NewFake()
//	go func() { done <- clock.Wait(ctx, clk, time.Hour) }()
//	if err := clk.WaitForTimers(ctx, 1); err != nil {
//		t.Fatal(err)
//	}
//	clk.Advance(time.Hour)
//	err := <-done
//
// Timers behave as in Go 1.23 and later: Stop and Reset leave no stale value,
// and a length of zero or less fires at once. A timeout that falls due has
// [context.DeadlineExceeded] as both its error and its cause.
//
// # Where the fake differs from the real clock
//
// The Deadline method of a fake timeout reports only its parent's real deadline,
// so fake time never reaches a socket.
//
// One Advance over several periods of a ticker delivers the first tick and drops
// the rest. To see every tick, advance one period at a time and read in between.
//
// Advance waits up to 250ms of real time for each AfterFunc callback. After that
// it goes on, and the callback may see a later time. In a testing/synctest bubble
// it goes on only once the callback is durably blocked, which a wait for a mutex
// is not.
//
// When you cancel an ancestor of a fake timeout, the timeout's Err and Done show
// that at once. Contexts derived from the timeout follow a moment later, so
// receive from their Done channel before you check them.
package clocktest

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/bridgectl/bridgectl/clock"
)

// callbackGrace is the real time after which Advance takes an AfterFunc
// callback to be blocked, and goes on without it.
const callbackGrace = 250 * time.Millisecond

// Fake is a manual [clock.Clock], safe for concurrent use. Make one with [NewFake].
type Fake struct {
	mu       sync.Mutex // never held while a callback or a context's method runs
	now      time.Time
	target   time.Time     // where now will be once every Advance has returned
	timers   []*timer      // pending, by deadline and then by order of scheduling
	timeouts []*timeout    // live, by order of creation: parents before children
	added    chan struct{} // if not nil, closed when the next timer is scheduled
}

var _ clock.Clock = (*Fake)(nil)

// NewFake returns a clock that stands at midnight UTC on 1 January 2000.
func NewFake() *Fake {
	start := time.Date(2000, time.January, 1, 0, 0, 0, 0, time.UTC)
	return &Fake{now: start, target: start}
}

// Now returns the fake time.
func (f *Fake) Now() time.Time {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.now
}

// Advance moves the time forward by d, stopping at each deadline on the way to
// fire its timer. When it returns, every timeout that fell due has ended, and
// so have the contexts derived from it. It panics if d is negative.
// Concurrent calls add up.
//
// Advance waits for each AfterFunc callback, so that the callback sees its own
// deadline as the time and the timers it sets fire in their turn. A callback
// that has not returned after 250ms of real time is left to run on its own.
func (f *Fake) Advance(d time.Duration) {
	if d < 0 {
		panic(fmt.Sprintf("clocktest: Advance(%v): time cannot go back", d))
	}
	f.settleTimeouts() // a cancellation that came first must beat the deadline

	f.mu.Lock()
	f.target = f.target.Add(d)
	target := f.target
	for len(f.timers) > 0 && !f.timers[0].when.After(target) {
		t := f.timers[0]
		f.timers[0], f.timers = nil, f.timers[1:]
		f.moveTo(t.when)
		if t.callback != nil {
			f.mu.Unlock()
			runCallback(t.callback)
			f.mu.Lock()
			continue
		}
		t.send()
		if t.period > 0 {
			t.schedule(t.tickAfter(f.nextPause(target)))
		}
	}
	f.moveTo(target)
	f.mu.Unlock()

	f.settleTimeouts()
}

// Pending counts the timers, tickers and timeouts that are waiting to fire.
// An abandoned After counts, and a [clock.Wait] that has returned does not.
func (f *Fake) Pending() int {
	f.settleTimeouts()
	f.mu.Lock()
	defer f.mu.Unlock()
	return len(f.timers)
}

// WaitForTimers blocks until [Fake.Pending] is at least n, which keeps a test
// from advancing before another goroutine has begun to wait. If ctx ends first,
// the error wraps ctx.Err().
func (f *Fake) WaitForTimers(ctx context.Context, n int) error {
	for {
		added := f.timerAdded() // before counting, so that no timer slips between
		pending := f.Pending()
		if pending >= n {
			return nil
		}
		if err := ctx.Err(); err != nil {
			return fmt.Errorf("clocktest: %d of %d timers pending: %w", pending, n, err)
		}
		select {
		case <-added:
		case <-ctx.Done():
		}
	}
}

func (f *Fake) timerAdded() <-chan struct{} {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.added == nil {
		f.added = make(chan struct{})
	}
	return f.added
}

// moveTo never goes back, as a concurrent Advance may be ahead. f.mu is held.
func (f *Fake) moveTo(t time.Time) {
	if t.After(f.now) {
		f.now = t
	}
}

// nextPause returns when an Advance to target next gives other code a turn.
// Nobody can count on reading a ticker before then, so the ticks in between are
// dropped in one step. f.mu is held.
func (f *Fake) nextPause(target time.Time) time.Time {
	i := slices.IndexFunc(f.timers, func(t *timer) bool { return t.callback != nil })
	if i >= 0 && f.timers[i].when.Before(target) {
		return f.timers[i].when
	}
	return target
}

func runCallback(callback func()) {
	returned := make(chan struct{})
	go func() {
		defer close(returned)
		callback()
	}()
	select {
	case <-returned:
	case <-time.After(callbackGrace):
	}
}
