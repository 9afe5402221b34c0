package session

import (
	"context"

	"golang.org/x/sync/semaphore"

	"github.com/bridgectl/bridgectl/transport"
)

// inboxBytes bounds an inbox of large messages long before their number would.
const inboxBytes = 2 << 20

// An Inbox holds what a receiver has read until its intake has room, so that a
// connection is still served while its route is blocked.
type Inbox struct {
	deliveries chan transport.Delivery
	room       *semaphore.Weighted
}

// NewInbox returns an inbox for up to n messages.
func NewInbox(n int) *Inbox {
	return &Inbox{make(chan transport.Delivery, n), semaphore.NewWeighted(inboxBytes)}
}

func weight(d transport.Delivery) int64 { return int64(min(len(d.Payload), inboxBytes)) }

// Put adds a delivery once there is room. If ctx ends first, its source keeps it.
func (b *Inbox) Put(ctx context.Context, d transport.Delivery) {
	if b.room.Acquire(ctx, weight(d)) != nil {
		return
	}
	select {
	case b.deliveries <- d:
	case <-ctx.Done():
		b.room.Release(weight(d))
	}
}

// TryPut adds a delivery if there is room now, and reports whether there was.
func (b *Inbox) TryPut(d transport.Delivery) bool {
	if !b.room.TryAcquire(weight(d)) {
		return false
	}
	select {
	case b.deliveries <- d:
		return true
	default:
		b.room.Release(weight(d))
		return false
	}
}

// Forward hands the deliveries to intake, in order, until ctx ends.
func (b *Inbox) Forward(ctx context.Context, intake transport.Intake) {
	for {
		select {
		case d := <-b.deliveries:
			if intake.Deliver(ctx, d) != nil {
				return
			}
			b.room.Release(weight(d))
		case <-ctx.Done():
			return
		}
	}
}
