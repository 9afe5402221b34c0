package clock

import (
	"context"
	"time"
)

// Real is the [Clock] of packages time and context.
type Real struct{}

var _ Clock = Real{}

// Now calls [time.Now].
func (Real) Now() time.Time { return time.Now() }

// After calls [time.After].
func (Real) After(d time.Duration) <-chan time.Time { return time.After(d) }

// NewTimer calls [time.NewTimer].
func (Real) NewTimer(d time.Duration) Timer { return realTimer{time.NewTimer(d)} }

// NewTicker calls [time.NewTicker].
func (Real) NewTicker(d time.Duration) Ticker { return realTicker{time.NewTicker(d)} }

// AfterFunc calls [time.AfterFunc].
func (Real) AfterFunc(d time.Duration, f func()) Timer { return realTimer{time.AfterFunc(d, f)} }

// WithTimeout calls [context.WithTimeout].
func (Real) WithTimeout(ctx context.Context, d time.Duration) (context.Context, context.CancelFunc) {
	return context.WithTimeout(ctx, d)
}

// WithDeadline calls [context.WithDeadline].
func (Real) WithDeadline(ctx context.Context, t time.Time) (context.Context, context.CancelFunc) {
	return context.WithDeadline(ctx, t)
}

// RealTimer makes a timer of package time a [Timer], for code that has no Clock yet.
func RealTimer(t *time.Timer) Timer { return realTimer{t} }

// RealTicker makes a ticker of package time a [Ticker], for code that has no Clock yet.
func RealTicker(t *time.Ticker) Ticker { return realTicker{t} }

type realTimer struct{ *time.Timer }

func (t realTimer) C() <-chan time.Time { return t.Timer.C }

type realTicker struct{ *time.Ticker }

func (t realTicker) C() <-chan time.Time { return t.Ticker.C }
