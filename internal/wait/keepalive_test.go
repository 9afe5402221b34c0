package wait_test

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/bridgectl/bridgectl/clock"
	"github.com/bridgectl/bridgectl/internal/wait"
)

func TestKeepAlive(t *testing.T) {
	const ttl, life = 15 * time.Second, 61 * time.Second
	var clk clock.Real
	down := errors.New("down")
	for _, tt := range []struct {
		name  string
		age   time.Duration // of the lock, at the call
		renew func(ctx context.Context, call int64) error
		want  error
		after time.Duration
	}{
		{"renewed", 0, func(context.Context, int64) error { return nil }, nil, life},
		{"lost", 0, func(context.Context, int64) error { return wait.ErrLost }, wait.ErrLost, ttl / 3},
		{"failing", 0, func(context.Context, int64) error { return down }, down, ttl * 4 / 5},
		{"expired already", ttl, func(context.Context, int64) error { return nil }, context.DeadlineExceeded, 0},
		{"one hangs", 0, func(ctx context.Context, call int64) error {
			if call == 1 {
				<-ctx.Done()
			}
			return ctx.Err()
		}, nil, life},
		{"counted from the start of a slow one", 0, func(ctx context.Context, call int64) error {
			if call == 1 {
				return clock.Wait(ctx, clk, 3*time.Second)
			}
			return down
		}, down, ttl/3 + ttl*4/5},
		{"deaf to its deadline", 0, func(ctx context.Context, _ int64) error {
			return clock.Wait(context.WithoutCancel(ctx), clk, ttl)
		}, context.DeadlineExceeded, ttl * 4 / 5},
	} {
		t.Run(tt.name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				ctx, cancel := clk.WithTimeout(t.Context(), life)
				defer cancel()
				var calls atomic.Int64
				began := clk.Now()
				err := wait.KeepAlive(ctx, clk, began.Add(-tt.age), ttl, func(ctx context.Context) error { return tt.renew(ctx, calls.Add(1)) })
				if after := clk.Now().Sub(began); !errors.Is(err, tt.want) || after != tt.after {
					t.Errorf("%v after %s, want %v after %s", err, after, tt.want, tt.after)
				}
				<-ctx.Done() // abandoned renewals end meanwhile
			})
		})
	}
}
