package clocktest_test

import (
	"context"
	"errors"
	"net"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/bridgectl/bridgectl/clock"
	"github.com/bridgectl/bridgectl/clock/clocktest"
)

func wantPending(t *testing.T, clk *clocktest.Fake, want int) {
	t.Helper()
	if got := clk.Pending(); got != want {
		t.Fatalf("Pending() = %d, want %d", got, want)
	}
}

func TestPendingCountsOnlyLiveWaits(t *testing.T) {
	clk := clocktest.NewFake()
	parent, cancelParent := context.WithCancel(t.Context())
	_, cancelOwn := clk.WithTimeout(t.Context(), time.Hour)
	_, cancelChild := clk.WithTimeout(parent, time.Hour)
	defer cancelChild()
	ticker := clk.NewTicker(time.Second)
	clk.After(time.Second)
	var waiter sync.WaitGroup
	waiter.Go(func() { _ = clock.Wait(parent, clk, time.Hour) })
	if err := clk.WaitForTimers(t.Context(), 5); err != nil {
		t.Fatal(err)
	}

	clk.Advance(time.Second)
	wantPending(t, clk, 4)
	ticker.Stop()
	wantPending(t, clk, 3)
	cancelOwn()
	wantPending(t, clk, 2)
	cancelParent()
	waiter.Wait()
	wantPending(t, clk, 0)
}

func TestWaitForTimersIsCancellable(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		clk := clocktest.NewFake()
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		go clk.After(time.Hour)
		err := clk.WaitForTimers(ctx, 2)
		const want = "clocktest: 1 of 2 timers pending: context deadline exceeded"
		if !errors.Is(err, context.DeadlineExceeded) || err.Error() != want {
			t.Errorf("got %v, want %s", err, want)
		}
	})
}

func TestEqualDeadlinesFireInOrderOfScheduling(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		clk := clocktest.NewFake()
		var got []int
		for i := range 4 {
			clk.AfterFunc(time.Second, func() { got = append(got, i) })
		}
		clk.Advance(time.Second)
		if want := []int{0, 1, 2, 3}; !slices.Equal(got, want) {
			t.Errorf("order = %v, want %v", got, want)
		}
	})
}

func TestCallbackMayWaitForALockHeldAroundAdvance(t *testing.T) {
	clk := clocktest.NewFake()
	var mu sync.Mutex
	seen := make(chan time.Time, 1)
	clk.AfterFunc(time.Second, func() {
		mu.Lock()
		defer mu.Unlock()
		seen <- clk.Now()
	})
	mu.Lock()
	clk.Advance(time.Minute)
	mu.Unlock()
	if got := <-seen; !got.Equal(clk.Now()) {
		t.Errorf("the callback resumed at %v, want %v", got, clk.Now())
	}
}

func TestConcurrentAndNestedAdvancesAddUp(t *testing.T) {
	const workers, rounds = 8, 100
	clk := clocktest.NewFake()
	start := clk.Now()
	var wg sync.WaitGroup
	wg.Add(1)
	clk.AfterFunc(time.Second, func() {
		defer wg.Done()
		clk.Advance(time.Second)
	})
	for range workers {
		wg.Go(func() {
			for range rounds {
				outer, cancelOuter := clk.WithTimeout(t.Context(), time.Second)
				inner, cancelInner := clk.WithTimeout(outer, time.Hour)
				leaf, cancelLeaf := context.WithCancel(inner)
				clk.Advance(time.Second)
				if err := leaf.Err(); !errors.Is(err, context.DeadlineExceeded) {
					t.Errorf("after Advance, Err() = %v", err)
				}
				cancelLeaf()
				cancelInner()
				cancelOuter()
			}
		})
	}
	wg.Wait()
	if got, want := clk.Now().Sub(start), (workers*rounds+1)*time.Second; got != want {
		t.Errorf("advanced by %v, want %v", got, want)
	}
	wantPending(t, clk, 0)
}

func TestMisusePanics(t *testing.T) {
	clk := clocktest.NewFake()
	for want, misuse := range map[string]func(){
		"clocktest: Advance(-1s): time cannot go back": func() { clk.Advance(-time.Second) },
		"clocktest: AfterFunc with a nil function":     func() { clk.AfterFunc(time.Second, nil) },
	} {
		func() {
			defer func() {
				if got := recover(); got != want {
					t.Errorf("panic = %v, want %s", got, want)
				}
			}()
			misuse()
		}()
	}
}

func TestDeadlineIsTheParents(t *testing.T) {
	want := time.Now().Add(time.Hour)
	parent, cancelParent := context.WithDeadline(t.Context(), want)
	defer cancelParent()
	ctx, cancel := clocktest.NewFake().WithTimeout(parent, time.Second)
	defer cancel()
	if got, ok := ctx.Deadline(); !ok || !got.Equal(want) {
		t.Errorf("Deadline() = %v, %t, want %v", got, ok, want)
	}
}

// The fake time is long past, so a dial that saw its deadline would time out.
func TestFakeDeadlineDoesNotReachASocket(t *testing.T) {
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = listener.Close() }()
	ctx, cancel := clocktest.NewFake().WithTimeout(t.Context(), time.Second)
	defer cancel()
	if got, ok := ctx.Deadline(); ok {
		t.Errorf("Deadline() = %v, want none", got)
	}
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", listener.Addr().String())
	if err != nil {
		t.Fatal(err)
	}
	_ = conn.Close()
}
