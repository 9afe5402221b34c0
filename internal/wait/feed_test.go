package wait_test

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/bridgectl/bridgectl/clock"
	"github.com/bridgectl/bridgectl/internal/wait"
)

func TestPushDropsTheOldest(t *testing.T) {
	events := make(chan int, 2)
	for i := range 5 {
		wait.Push(events, i)
	}
	if first, second := <-events, <-events; first != 3 || second != 4 {
		t.Errorf("kept %d and %d, want 3 and 4", first, second)
	}
}

func TestChangeOr(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var clk clock.Real
		check := func(ctx context.Context, changed <-chan struct{}, want error, wantAfter time.Duration) {
			t.Helper()
			began := clk.Now()
			err := wait.ChangeOr(ctx, clk, changed, time.Second)
			if after := clk.Now().Sub(began); !errors.Is(err, want) || after != wantAfter {
				t.Errorf("%v after %s, want %v after %s", err, after, want, wantAfter)
			}
		}
		ended, cancel := context.WithCancel(t.Context())
		cancel()
		check(t.Context(), nil, nil, time.Second)
		check(t.Context(), ended.Done(), nil, 0)
		check(ended, nil, context.Canceled, 0)
	})
}
