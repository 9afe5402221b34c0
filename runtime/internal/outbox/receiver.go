package outbox

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/bridgectl/bridgectl/internal/ledger"
	"github.com/bridgectl/bridgectl/internal/wait"
	"github.com/bridgectl/bridgectl/runtime/store"
	"github.com/bridgectl/bridgectl/transport"
)

// A receiver reads a queue for one term of its lease. Rows are removed behind the
// sends, so that a slow store does not slow a fast target.
type receiver struct {
	*Drainer
	fence store.Fence
	// fenced is told if the store refuses the fence.
	fenced func(error)

	started   wait.Latch
	stop      context.CancelFunc
	workers   sync.WaitGroup
	claimed   int64        // the position up to which rows were handed on
	delivered atomic.Int64 // and up to which they need nothing more
	removed   int64
	next      <-chan store.Row // may get the row after claimed
	pace      pace             // of claims
}

// Open implements [transport.Receiver].
func (r *receiver) Open(ctx context.Context, intake transport.Intake) error {
	ctx, r.stop = context.WithCancel(context.WithoutCancel(ctx))
	r.workers.Go(func() { r.read(ctx, intake) })
	r.workers.Go(func() { r.remove(ctx) })
	r.started.Set(true)
	return nil
}

// Started implements [transport.Receiver].
func (r *receiver) Started() <-chan struct{} { return r.started.Done() }

// Close removes the last of what was delivered.
func (r *receiver) Close(ctx context.Context) error {
	r.stop()
	r.workers.Wait()
	r.idleSince.Store(nil)
	if !r.behind() {
		return nil
	}
	ctx, cancel := r.cfg.Clock.WithTimeout(ctx, r.cfg.Grace)
	defer cancel()
	return r.removeDelivered(ctx)
}

// The bounds of a claim.
const (
	firstClaim = 16
	maxClaim   = 512
)

func (r *receiver) read(ctx context.Context, intake transport.Intake) {
	acks := ledger.Ledger[int64]{Settle: func(position int64) {
		r.delivered.Store(position)
		r.advanced.Notify()
		r.settled()
	}}
	limit := firstClaim
	for attempt := range poll.Attempts(ctx, r.cfg.Clock) {
		attempt.Wake = r.cfg.Store.Changed(store.Appended, r.Queue.Route)
		wasFollowed := len(r.next) > 0
		rows, err := r.claim(ctx, limit)
		switch {
		case errors.Is(err, store.ErrFenced):
			r.fenced(err)
			return
		case err != nil && attempt.Number == 1 && ctx.Err() == nil:
			r.cfg.Logger.Warn("cannot read the outbox; trying again", "error", err)
		case err == nil && len(rows) == 0:
			r.awaitDelivery(ctx, attempt)
		}
		if len(rows) == 0 {
			continue
		}
		r.idleSince.Store(nil)
		for _, row := range rows {
			if intake.Deliver(ctx, transport.Delivery{Envelope: row.Envelope, Err: row.Err, Ack: acks.Add(row.Position)}) != nil {
				return
			}
			r.claimed = row.Position
		}
		size := sizeOfRows(rows)
		r.follow()
		if len(rows) == limit || size >= batchBytes || wasFollowed && r.next == nil {
			attempt.Succeed()
		} else { // that was all, and to ask again would hold up the next append
			attempt.Restart()
			r.awaitDelivery(ctx, attempt)
		}
		limit = min(max(len(rows)*batchBytes/size, 1), maxClaim) // about a batch, if they are like the last
	}
}

// awaitDelivery notes that the queue is idle once all that was claimed is
// delivered, unless more is stored first.
func (r *receiver) awaitDelivery(ctx context.Context, attempt *wait.Attempt) {
	for advanced := r.advanced.Next(); r.delivered.Load() < r.claimed; advanced = r.advanced.Next() {
		select {
		case <-advanced:
		case <-attempt.Wake:
			return
		case <-ctx.Done():
			return
		}
	}
	r.idleSince.CompareAndSwap(nil, new(r.cfg.Clock.Now()))
}

// sizeOfRows is at least 1.
func sizeOfRows(rows []store.Row) int {
	size := 1
	for _, row := range rows {
		size += sizeOf(row.Envelope)
	}
	return size
}

// follow has the store hand over the next row as it is appended, if it can.
func (r *receiver) follow() {
	if f, ok := r.cfg.Store.(store.Follower); ok {
		r.next = f.Follow(r.fence, r.Queue, r.claimed)
	}
}

func (r *receiver) claim(ctx context.Context, limit int) ([]store.Row, error) {
	if len(r.next) > 0 {
		return []store.Row{<-r.next}, nil
	}
	ctx, end := r.pace.begin(ctx, r.cfg)
	defer end()
	return r.cfg.Store.Claim(ctx, r.fence, r.Queue, r.claimed, limit)
}

func (r *receiver) behind() bool { return r.delivered.Load() > r.removed }

// remove removes what is delivered whenever there is more.
func (r *receiver) remove(ctx context.Context) {
	for attempt := range poll.Attempts(ctx, r.cfg.Clock) {
		if r.advanced.Until(ctx, r.behind) != nil {
			return
		}
		switch err := r.removeDelivered(ctx); {
		case err == nil:
			r.rest(ctx)
			attempt.Succeed()
		case errors.Is(err, store.ErrFenced):
			r.fenced(err)
			return
		case attempt.Number == 1 && ctx.Err() == nil:
			r.cfg.Logger.Warn("cannot remove delivered messages from the outbox; trying again", "error", err)
		}
	}
}

// After a removal, the next waits for so many rows or so long. A commit for each row
// would hold up the next append, and a crash only repeats the rows that wait.
const (
	removalRows = 16
	removalRest = 5 * time.Millisecond
)

// rest lets delivered rows gather, unless somebody waits for the queue to be empty.
func (r *receiver) rest(ctx context.Context) {
	ctx, cancel := r.cfg.Clock.WithTimeout(ctx, removalRest)
	defer cancel()
	_ = r.advanced.Until(ctx, func() bool { // the time running out is as good
		return r.delivered.Load()-r.removed >= r.gathers || r.idleWaiters.Load() > 0
	})
}

func (r *receiver) removeDelivered(ctx context.Context) error {
	ctx, cancel := patiently(ctx, r.cfg)
	defer cancel()
	through := r.delivered.Load()
	err := r.cfg.Store.Complete(ctx, r.fence, r.Queue, through)
	if err == nil {
		r.removed = through
	}
	return err
}
