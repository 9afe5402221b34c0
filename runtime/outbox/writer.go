package outbox

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/bridgectl/bridgectl/internal/wait"
	"github.com/bridgectl/bridgectl/runtime/lease"
	"github.com/bridgectl/bridgectl/runtime/store"
)

// A Writer commits together all that was handed to it during the last commit. So
// a lone message waits for nothing, and many share one write to disk.
type Writer struct {
	cfg     lease.Config
	to      store.Appending
	arrived wait.Signal

	mu      sync.Mutex
	waiting []*request
}

// A request is one call of Append. The writer's lock guards it.
type request struct {
	entries []store.Entry // those not yet stored
	stored  chan struct{}
}

// NewWriter returns a writer to the queues that an appending with no entries names.
func NewWriter(cfg lease.Config, to store.Appending) *Writer { return &Writer{cfg: cfg, to: to} }

// Append returns once the entries are durable, however long the store is full or
// down, or when ctx ends. Some of them may then be stored all the same.
func (w *Writer) Append(ctx context.Context, entries ...store.Entry) error {
	r := &request{entries, make(chan struct{})}
	w.mu.Lock()
	w.waiting = append(w.waiting, r)
	w.mu.Unlock()
	w.arrived.Notify()
	select {
	case <-r.stored:
		return nil
	case <-ctx.Done():
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if wait.Closed(r.stored) {
		return nil
	}
	w.waiting = slices.DeleteFunc(w.waiting, func(other *request) bool { return other == r })
	return context.Cause(ctx)
}

// poll spaces out the looks at a store that has not reported a change.
var poll = wait.Backoff{Min: 20 * time.Millisecond, Max: 2 * time.Second}

// Run commits until ctx ends, or the appending's fence is refused.
func (w *Writer) Run(ctx context.Context) error {
	var (
		group   []*request
		a       = w.to
		setback int // in a row
		warned  time.Time
	)
	for w.arrived.Until(ctx, func() bool { group, a.Entries = w.gather(); return group != nil }) == nil && ctx.Err() == nil {
		room := w.cfg.Store.Changed(store.Completed, a.Route)
		taken, err := w.commit(ctx, a)
		if w.settle(group, taken); errors.Is(err, store.ErrFenced) {
			return err
		}
		if setback++; taken > 0 {
			setback = 0
		}
		if taken == len(a.Entries) || ctx.Err() != nil {
			continue
		}
		if now := w.cfg.Clock.Now(); now.Sub(warned) >= time.Minute {
			if warned = now; err != nil {
				w.cfg.Logger.Error("cannot write to the outbox; messages wait at their source", "error", err)
			} else {
				w.cfg.Logger.Warn("the outbox is full; messages wait at their source", "depth", a.MaxDepth)
			}
		}
		if err != nil {
			room = nil // a commit that failed may have been made, and its delivery must not set off the next
		}
		_ = wait.ChangeOr(ctx, w.cfg.Clock, room, poll.Delay(setback)) // the loop's condition sees why it ended
	}
	return nil
}

func (w *Writer) commit(ctx context.Context, a store.Appending) (int, error) {
	ctx, cancel := w.cfg.Clock.WithTimeout(ctx, max(w.cfg.TTL, lease.DefaultTTL))
	defer cancel()
	return w.cfg.Store.Append(ctx, a)
}

func (w *Writer) gather() (group []*request, entries []store.Entry) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, r := range w.waiting {
		group, entries = append(group, r), append(entries, r.entries...)
	}
	return group, entries
}

// settle tells the requests of a group that its first n entries are stored.
func (w *Writer) settle(group []*request, n int) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, r := range group {
		stored := min(n, len(r.entries))
		if r.entries, n = r.entries[stored:], n-stored; len(r.entries) == 0 {
			close(r.stored)
		}
	}
	w.waiting = slices.DeleteFunc(w.waiting, func(r *request) bool { return len(r.entries) == 0 })
}
