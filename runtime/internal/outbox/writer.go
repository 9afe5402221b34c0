package outbox

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/bridgectl/bridgectl/internal/wait"
	"github.com/bridgectl/bridgectl/runtime/internal/flow"
	"github.com/bridgectl/bridgectl/runtime/internal/lease"
	"github.com/bridgectl/bridgectl/runtime/store"
)

// A writer commits together all that was handed to it during the last commit, up to
// batchBytes. So a lone message waits for nothing, and many share one write to disk.
type writer struct {
	cfg     lease.Config
	to      store.Appending
	arrived wait.Signal
	warned  time.Time
	pace    pace
	failing atomic.Bool // the last commit gave an error

	mu      sync.Mutex
	waiting []*request
}

// A request is one call of append. The writer's lock guards it.
type request struct {
	entries []store.Entry // those not yet stored
	stored  chan struct{}
}

// put is the outlet's [flow.Outlet.Put].
func (w *writer) put(ctx, _ context.Context, b *flow.Batch) { b.ConcludeAll(w.try(ctx, b)) }

// try stores a batch. If ctx ends first, it leaves the rest in b.Messages, and returns why.
func (w *writer) try(ctx context.Context, b *flow.Batch) error {
	entries := make([]store.Entry, len(b.Messages))
	for i, m := range b.Messages {
		entries[i] = store.Entry{Key: m.Key, Envelope: m.Envelope}
	}
	stored, err := w.append(ctx, entries)
	for _, m := range b.Messages[:stored] {
		b.Conclude(m, nil)
	}
	b.Messages = b.Messages[stored:]
	return err
}

// append returns once the entries are durable, however long the store is full or
// down, or when ctx ends. More than it counts may then be stored all the same.
func (w *writer) append(ctx context.Context, entries []store.Entry) (stored int, err error) {
	r := &request{entries, make(chan struct{})}
	w.mu.Lock()
	w.waiting = append(w.waiting, r)
	w.mu.Unlock()
	w.arrived.Notify()
	select {
	case <-r.stored:
		return len(entries), nil
	case <-ctx.Done():
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if wait.Closed(r.stored) {
		return len(entries), nil
	}
	w.waiting = slices.DeleteFunc(w.waiting, func(other *request) bool { return other == r })
	return len(entries) - len(r.entries), context.Cause(ctx)
}

// run commits until ctx ends, or the appending's fence is refused.
func (w *writer) run(ctx context.Context) error {
	for attempt := range poll.Attempts(ctx, w.cfg.Clock) {
		group, a := w.gather(ctx)
		if ctx.Err() != nil {
			break
		}
		room := w.cfg.Store.Changed(store.Completed, a.Route)
		taken, err := w.commit(ctx, a)
		w.failing.Store(err != nil)
		w.settle(group, taken)
		switch {
		case errors.Is(err, store.ErrFenced):
			return err
		case taken == len(a.Entries):
			attempt.Succeed()
			continue
		case taken > 0:
			attempt.Restart()
		}
		// A commit that failed may have been made, and its delivery must not set off the next.
		if err == nil {
			attempt.Wake = room
		}
		if ctx.Err() == nil {
			w.warn(err)
		}
	}
	return nil
}

// warn says once a minute why messages wait.
func (w *writer) warn(err error) {
	now := w.cfg.Clock.Now()
	if now.Sub(w.warned) < time.Minute {
		return
	}
	w.warned = now
	if err != nil {
		w.cfg.Logger.Error("cannot write to the outbox; messages wait at their source", "error", err)
	} else {
		w.cfg.Logger.Warn("the outbox is full; messages wait at their source", "depth", w.to.MaxDepth)
	}
}

func (w *writer) commit(ctx context.Context, a store.Appending) (int, error) {
	ctx, end := w.pace.begin(ctx, w.cfg)
	defer end()
	return w.cfg.Store.Append(ctx, a)
}

// gather waits for requests, and returns the first ones with as much of what they
// have to append as suits one commit. That is at least one entry, however large.
func (w *writer) gather(ctx context.Context) (group []*request, a store.Appending) {
	a = w.to
	_ = w.arrived.Until(ctx, func() bool { // the caller sees that ctx has ended
		w.mu.Lock()
		defer w.mu.Unlock()
		size := 0
		for _, r := range w.waiting {
			n := 0
			for ; n < len(r.entries) && size < batchBytes; n++ {
				size += sizeOf(r.entries[n].Envelope) * len(a.Targets)
			}
			group = append(group, r)
			a.Entries = append(a.Entries, r.entries[:n]...)
			if size >= batchBytes {
				break
			}
		}
		return group != nil
	})
	return group, a
}

// settle tells the requests of a group that its first n entries are stored.
func (w *writer) settle(group []*request, n int) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, r := range group {
		stored := min(n, len(r.entries))
		r.entries = r.entries[stored:]
		n -= stored
		if len(r.entries) == 0 {
			close(r.stored)
		}
	}
	w.waiting = slices.DeleteFunc(w.waiting, func(r *request) bool { return len(r.entries) == 0 })
}
