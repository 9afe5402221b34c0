package cluster

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/bridgectl/bridgectl/clock"
	"github.com/bridgectl/bridgectl/runtime/internal/lease"
	"github.com/bridgectl/bridgectl/runtime/store"
)

// A registry is a store of one lease, which counts the questions.
type registry struct {
	store.Store
	holder string // "" for nobody, and "down" or "hung" for no answer
	asked  atomic.Int64
}

func (r *registry) Lease(ctx context.Context, _ string) (store.Lease, error) {
	r.asked.Add(1)
	switch r.holder {
	case "":
		return store.Lease{}, nil
	case "down":
		return store.Lease{}, errors.New("down")
	case "hung":
		<-ctx.Done()
		return store.Lease{}, ctx.Err()
	}
	return store.Lease{Holder: store.Holder{ID: r.holder}, Left: 10 * time.Second}, nil
}

func (r *registry) locator() *locator {
	return newLocator(lease.Config{Store: r, TTL: lease.DefaultTTL, Clock: clock.Real{}}, "name")
}

func TestLocatorCachesAndCoolsDown(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var r registry
		l := r.locator()
		for _, step := range []struct {
			name         string
			after        time.Duration
			forget       bool
			holder, want string
			asks         int64
		}{
			{"nobody", 0, false, "", "", 1},
			{"which is not cached", 0, false, "a", "a", 1},
			{"cached", l.CacheTTL - 1, false, "b", "a", 0},
			{"until the TTL", 1, false, "b", "b", 1},
			{"or until it is forgotten", 0, true, "c", "c", 1},
			{"the last owner stands", l.CacheTTL, false, "down", "c", 1},
			{"the store is left alone", l.Cooldown - 1, true, "down", "c", 0},
			{"until the cooldown ends", 1, false, "down", "c", 1},
			{"the last lease expires", 10 * time.Second, false, "down", "", 1},
			{"the store is back", l.Cooldown, false, "d", "d", 1},
		} {
			_ = clock.Wait(t.Context(), clock.Real{}, step.after)
			r.holder = step.holder
			if step.forget {
				l.Forget()
			}
			got, err := l.Owner(t.Context())
			if asks := r.asked.Swap(0); got.ID != step.want || asks != step.asks || errors.Is(err, errNoOwner) != (step.want == "") {
				t.Errorf("%s: %q, %v after %d questions; want %q after %d", step.name, got.ID, err, asks, step.want, step.asks)
			}
		}
	})
}

func TestCallersShareOneBoundedQuestion(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := registry{holder: "hung"}
		l := r.locator()
		var callers sync.WaitGroup
		for range 10 {
			callers.Go(func() {
				if _, err := l.Owner(t.Context()); !errors.Is(err, errNoOwner) {
					t.Errorf("error = %v, want no owner", err)
				}
			})
		}
		callers.Wait()
		if r.asked.Load() != 1 {
			t.Errorf("the store was asked %d times, want once", r.asked.Load())
		}
	})
}
