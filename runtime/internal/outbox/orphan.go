package outbox

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/bridgectl/bridgectl/runtime/internal/flow"
	"github.com/bridgectl/bridgectl/runtime/internal/lease"
	"github.com/bridgectl/bridgectl/runtime/store"
)

// ErrDraining refuses to touch a queue that is in use.
var ErrDraining = errors.New("a bridge is draining this queue, or was until a crash within its lease's TTL")

// checkIdle fails with [ErrDraining] if a drainer holds a queue.
func checkIdle(ctx context.Context, s store.Leases, q store.Queue) error {
	l, err := s.Lease(ctx, leaseName(q))
	if err == nil && l.Left > 0 {
		return ErrDraining
	}
	return err
}

// Purge deletes the messages of a backlog, unless a drainer holds its queue.
func Purge(ctx context.Context, s store.Store, b store.Backlog) error {
	holder := store.Holder{ID: rand.Text()}
	l, err := s.Acquire(ctx, leaseName(b.Queue), holder, lease.DefaultTTL, false)
	if err != nil {
		return err
	}
	if l.Holder != holder {
		return ErrDraining
	}
	return errors.Join(s.Complete(ctx, l.Fence, b.Queue, b.Last), s.Release(ctx, l.Fence))
}

// Replay delivers a queue that nobody drains to an open target, until it is empty
// or the target has accepted nothing for patience. It returns how many messages left it.
func Replay(ctx context.Context, cfg lease.Config, route *flow.Route, t flow.Target, patience time.Duration) (n int, err error) {
	d := newDrainer(cfg, route, t)
	if err := checkIdle(ctx, cfg.Store, d.Queue); err != nil {
		return 0, err
	}
	ctx, end := context.WithCancelCause(ctx)
	stalled := cfg.Clock.AfterFunc(patience, func() { end(fmt.Errorf("the target accepted nothing for %s", patience)) })
	defer stalled.Stop()
	d.settled = func() {
		n++
		stalled.Reset(patience)
	}
	var drainer sync.WaitGroup
	drainer.Go(func() { d.run(ctx, ctx, false) })
	err = d.WaitIdle(ctx, 0)
	end(nil)
	drainer.Wait()
	return n, err
}
