// Package clock lets code take time as a dependency. Production code receives
// [Real]; tests pass a clocktest.Fake and move time instead of waiting for it.
//
// In place of time.Now, After, AfterFunc, NewTimer and NewTicker, and of
// context.WithTimeout and WithDeadline, call the [Clock] method of the same
// name. A timer's channel is t.C(), and time.Tick(d) is clk.NewTicker(d).C().
// There is no Sleep, because nothing can interrupt one. Use [Wait]:
//
//	if err := clock.Wait(ctx, clk, backoff); err != nil {
//		return err
//	}
//
// To give a struct a Clock without changing its constructors, add a field of
// type [OrReal]. This package and its fake use only the standard library.
package clock

import (
	"context"
	"time"
)

// Clock tells the time and schedules work. Each method follows its namesake in
// package time or context. Implementations are safe for concurrent use.
type Clock interface {
	// Now returns the current time.
	Now() time.Time
	// After returns a channel that receives the time once d has passed.
	After(d time.Duration) <-chan time.Time
	// NewTimer is After with the means to stop and reset the wait.
	NewTimer(d time.Duration) Timer
	// NewTicker ticks every d. It panics unless d is positive.
	NewTicker(d time.Duration) Ticker
	// AfterFunc calls f in its own goroutine once d has passed.
	AfterFunc(d time.Duration, f func()) Timer
	// WithTimeout derives a context that ends once d has passed on this clock.
	WithTimeout(ctx context.Context, d time.Duration) (context.Context, context.CancelFunc)
	// WithDeadline derives a context that ends when this clock reaches t.
	WithDeadline(ctx context.Context, t time.Time) (context.Context, context.CancelFunc)
}

// Timer is a single event, like [time.Timer]. Stop and Reset discard a value
// that nobody has received, so the channel never needs draining.
type Timer interface {
	// C delivers the time of the event. It is nil for a timer from AfterFunc.
	C() <-chan time.Time
	// Stop reports whether it prevented the event: the value had not been
	// received, or the function had not been started.
	Stop() bool
	// Reset schedules the event for d from now, and reports what Stop would.
	Reset(d time.Duration) bool
}

// Ticker is a repeating event, like [time.Ticker]. It drops the ticks that a
// slow reader misses.
type Ticker interface {
	// C delivers the time of each tick.
	C() <-chan time.Time
	// Stop ends the ticks, without closing the channel.
	Stop()
	// Reset restarts the ticker with period d. It panics unless d is positive.
	Reset(d time.Duration)
}
