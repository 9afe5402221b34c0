package clock

import (
	"context"
	"time"
)

// OrReal is a [Clock] whose zero value is the real one. A field of this type needs
// no constructor and cannot be nil, and a test sets it to OrReal{Clock: fake}.
type OrReal struct {
	Clock Clock
}

var _ Clock = OrReal{}

func (c OrReal) get() Clock {
	if c.Clock == nil {
		return Real{}
	}
	return c.Clock
}

// Now implements [Clock].
func (c OrReal) Now() time.Time { return c.get().Now() }

// Since returns the time that has passed since t.
func (c OrReal) Since(t time.Time) time.Duration { return c.Now().Sub(t) }

// Until returns the time that is left until t.
func (c OrReal) Until(t time.Time) time.Duration { return t.Sub(c.Now()) }

// After implements [Clock].
func (c OrReal) After(d time.Duration) <-chan time.Time { return c.get().After(d) }

// NewTimer implements [Clock].
func (c OrReal) NewTimer(d time.Duration) Timer { return c.get().NewTimer(d) }

// NewTicker implements [Clock].
func (c OrReal) NewTicker(d time.Duration) Ticker { return c.get().NewTicker(d) }

// Tick is the channel of a ticker that is never stopped, or nil unless d is positive.
func (c OrReal) Tick(d time.Duration) <-chan time.Time {
	if d <= 0 {
		return nil
	}
	return c.NewTicker(d).C()
}

// AfterFunc implements [Clock].
func (c OrReal) AfterFunc(d time.Duration, f func()) Timer { return c.get().AfterFunc(d, f) }

// WithTimeout implements [Clock].
func (c OrReal) WithTimeout(ctx context.Context, d time.Duration) (context.Context, context.CancelFunc) {
	return c.get().WithTimeout(ctx, d)
}

// WithDeadline implements [Clock].
func (c OrReal) WithDeadline(ctx context.Context, t time.Time) (context.Context, context.CancelFunc) {
	return c.get().WithDeadline(ctx, t)
}
