package wait

import (
	"context"
	"sync"
)

// A Guard is the lock of some state whose changes can be waited for. Its zero value is ready.
type Guard struct {
	sync.Mutex
	Changed Signal
}

// Do calls f with the lock held, and wakes nobody.
func (g *Guard) Do(f func()) {
	g.Lock()
	defer g.Unlock()
	f()
}

// Change calls f with the lock held, and then wakes the waiters.
func (g *Guard) Change(f func()) {
	defer g.Changed.Notify()
	g.Do(f)
}

// Until is [Signal.Until] for a condition that needs the lock.
func (g *Guard) Until(ctx context.Context, holds func() bool) error {
	return g.Changed.Until(ctx, func() bool {
		g.Lock()
		defer g.Unlock()
		return holds()
	})
}
