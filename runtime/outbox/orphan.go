package outbox

import (
	"context"
	"crypto/rand"
	"errors"

	"github.com/bridgectl/bridgectl/runtime/lease"
	"github.com/bridgectl/bridgectl/runtime/store"
)

// ErrDraining refuses to touch a queue that is in use.
var ErrDraining = errors.New("a bridge is draining this queue, or was until a crash within its lease's TTL")

// CheckIdle fails with [ErrDraining] if a drainer holds a queue.
func CheckIdle(ctx context.Context, s store.Leases, q store.Queue) error {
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
