package session_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/bridgectl/bridgectl/clock"
	"github.com/bridgectl/bridgectl/transport"
	"github.com/bridgectl/bridgectl/transport/internal/session"
	"github.com/bridgectl/bridgectl/transport/transporttest"
)

const lockPeriod = 30 * time.Second

// A rig is a keeper with batches of three, and the queue that notes its calls.
type rig struct {
	*testing.T
	keeper session.Keeper[int]
	intake transporttest.Intake
	acks   []func()
	stop   func() // ends Run

	mu       sync.Mutex
	calls    []string
	refusals map[int]int // how many more deletes of a message fail
}

func withKeeper(t *testing.T, test func(*rig)) {
	synctest.Test(t, func(t *testing.T) {
		l := &rig{T: t}
		l.keeper = session.Keeper[int]{Queue: l, Clock: clock.Real{}, Log: slog.New(slog.DiscardHandler), Batch: 3, Linger: time.Second, Timeout: time.Minute}
		ctx, cancel := context.WithCancel(t.Context())
		var running sync.WaitGroup
		running.Go(func() { l.keeper.Run(ctx) })
		l.stop = func() { cancel(); running.Wait() }
		defer l.close()
		test(l)
	})
}

func (l *rig) note(call string, messages []int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.calls = append(l.calls, fmt.Sprint(call, messages))
}

func (*rig) Envelope(int) transport.Envelope { return transport.Envelope{} }

func (l *rig) Renew(_ context.Context, held []int) error   { l.note("renew", held); return nil }
func (l *rig) Release(_ context.Context, held []int) error { l.note("release", held); return nil }

func (l *rig) Delete(_ context.Context, done []int) (again []int, err error) {
	l.note("delete", done)
	for _, m := range done {
		if l.refusals[m] > 0 {
			l.refusals[m]--
			again, err = append(again, m), errors.New("busy")
		}
	}
	return again, err
}

func (l *rig) offer(ctx context.Context, messages ...int) error {
	return l.keeper.Deliver(ctx, &l.intake, messages, lockPeriod)
}

// deliver numbers messages from 0.
func (l *rig) deliver(n int) {
	var messages []int
	for i := range n {
		messages = append(messages, len(l.acks)+i)
	}
	if err := l.offer(l.Context(), messages...); err != nil {
		l.Fatal(err)
	}
	for range n {
		l.acks = append(l.acks, l.intake.Next(l).Ack)
	}
}

func (l *rig) ack(messages ...int) {
	for _, m := range messages {
		l.acks[m]()
	}
}

func (l *rig) close() {
	l.stop()
	l.keeper.Close(l.Context())
}

// expect lets some time pass, and checks the calls since it last did.
func (l *rig) expect(d time.Duration, want ...string) {
	l.Helper()
	_ = clock.Wait(l.Context(), clock.Real{}, d) // the test's context outlasts it
	synctest.Wait()
	l.mu.Lock()
	defer l.mu.Unlock()
	if !slices.Equal(l.calls, want) {
		l.Errorf("the calls are %q; want %q", l.calls, want)
	}
	l.calls = nil
}

func TestKeeperRenewsUntilDeletion(t *testing.T) {
	withKeeper(t, func(l *rig) {
		l.deliver(2)
		l.expect(3*lockPeriod, slices.Repeat([]string{"renew[0 1]"}, 9)...)
		l.ack(0)
		l.expect(lockPeriod/3, "delete[0]", "renew[1]")
		l.ack(1)
		l.expect(lockPeriod, "delete[1]")
	})
}

func TestKeeperLingersOnlyForWhatMayCome(t *testing.T) {
	withKeeper(t, func(l *rig) {
		l.deliver(3)
		l.deliver(3)
		l.ack(4, 0)
		l.expect(time.Second - 1)
		l.ack(2, 1)
		l.expect(0, "delete[4 0 2]")
		l.expect(time.Second, "delete[1]")
		l.ack(3, 5)
		l.expect(0, "delete[3 5]")
	})
}

func TestKeeperDeletesAgainAfterAPause(t *testing.T) {
	withKeeper(t, func(l *rig) {
		l.refusals = map[int]int{1: 2}
		l.deliver(2)
		l.ack(0, 1)
		l.expect(0, "delete[0 1]", "delete[1]")
		l.expect(lockPeriod, "delete[1]")
	})
}

func TestKeeperClose(t *testing.T) {
	for name, tt := range map[string]struct {
		refusals map[int]int
		want     []string
	}{
		"all is well":      {nil, []string{"delete[0 1 2]", "delete[3]", "release[4 5]"}},
		"a delete fails":   {map[int]int{1: 1}, []string{"delete[0 1 2]", "delete[3 1]", "release[4 5]"}},
		"it keeps failing": {map[int]int{1: 99}, []string{"delete[0 1 2]", "delete[3 1]", "delete[1]", "delete[1]", "delete[1]", "release[1 4 5]"}},
	} {
		t.Run(name, func(t *testing.T) {
			withKeeper(t, func(l *rig) {
				l.stop()
				l.refusals = tt.refusals
				l.deliver(3)
				l.deliver(3)
				l.ack(0, 1, 2, 3)
				l.close()
				l.ack(4) // too late
				l.close()
				l.expect(lockPeriod, tt.want...)
			})
		})
	}
}

func TestKeeperHoldsWhatItCouldNotDeliver(t *testing.T) {
	withKeeper(t, func(l *rig) {
		ended, cancel := context.WithCancel(l.Context())
		cancel()
		if err := l.offer(ended, 0, 1); !errors.Is(err, context.Canceled) {
			l.Errorf("Lend returned %v", err)
		}
		l.expect(lockPeriod/3, "renew[0 1]")
		l.close()
		l.expect(0, "release[0 1]")
	})
}

func TestKeeperStopsAReceiverThatHoldsTooMuch(t *testing.T) {
	withKeeper(t, func(l *rig) {
		for range 4095 {
			l.deliver(1)
		}
		lent := make(chan error, 1)
		go func() { lent <- l.offer(l.Context(), -1) }()
		synctest.Wait()
		if len(lent) > 0 {
			l.Fatal("Lend returned with no room for more")
		}
		l.ack(0)
		if err := <-lent; err != nil {
			l.Error(err)
		}
	})
}
