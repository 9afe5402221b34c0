package runtime

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/bridgectl/bridgectl/runtime/outbox"
	"github.com/bridgectl/bridgectl/runtime/store"
	"github.com/bridgectl/bridgectl/transport"
)

// An OutboxDrainer delivers what a route has stored for one of its targets.
type OutboxDrainer = outbox.Drainer

// Drainers returns one drainer for each target of a [SharedOutbox] route.
func (r *RouteRunner) Drainers() []*OutboxDrainer { return slices.Clone(r.drainers) }

func (r *RouteRunner) prepareOutbox() {
	for _, t := range r.route.To {
		r.drainers = append(r.drainers, outbox.NewDrainer(r.leaseConfig(), store.Queue{Route: r.route.ID, Target: t.Name}, r.drainTo(t)))
	}
}

// openOutbox starts the writer and the drainers. They run on until the returned
// function is called, which waits for them, so that a full outbox can still make
// room for what is in flight at a stop.
func (s *start) openOutbox(f store.Fence) (stop func()) {
	to := store.Appending{Fence: f, Route: s.route.ID, MaxDepth: int64(s.route.OutboxDepth)}
	for _, t := range s.route.To {
		to.Targets = append(to.Targets, t.Name)
	}
	s.writer = outbox.NewWriter(s.leaseConfig(), to)

	ctx, cancel := context.WithCancel(s.ctx)
	var workers sync.WaitGroup
	workers.Go(func() {
		if err := s.writer.Run(ctx); err != nil {
			s.cancel(fmt.Errorf("%w: %w", ErrConsumerStopping, err))
		}
	})
	// Whoever drains before an owner, or before the next process on one machine, has
	// most likely crashed. Fencing makes it safe not to wait for its lease.
	preempt := s.route.Exclusive || s.rt.cfg.Store.Local()
	for _, d := range s.drainers {
		workers.Go(func() { d.Run(ctx, s.ctx, preempt) })
	}
	return func() {
		cancel()
		workers.Wait()
	}
}

// outboxWindow is how many messages of a stream are stored together at most.
const outboxWindow = 512

func (s *start) storeReady(ready <-chan *message) {
	for messages := range batches(ready, min(outboxWindow, s.streamLimit.count), yielding) {
		entries := make([]store.Entry, len(messages))
		for i, m := range messages {
			entries[i] = store.Entry{Key: m.key, Envelope: m.Envelope}
		}
		stored := s.writer.Append(s.ctx, entries...) == nil
		for _, m := range messages {
			s.settle(m, stored)
		}
	}
}

func (r *RouteRunner) drainTo(t Target) outbox.Deliver {
	return func(ctx, abort context.Context, rows []store.Row, done func(store.Row)) {
		// A stop waits for a send that is under way, and not for a connection.
		sending, cancel := context.WithCancel(abort)
		defer cancel()
		if s, ok := t.Sender.(transport.Session); ok {
			defer context.AfterFunc(ctx, func() {
				whileConnected(sending, s)
				cancel()
			})()
		}
		for going := true; going && len(rows) > 0; {
			conclude := func(i int, err error) {
				name := t.Name
				if rows[i].Err != nil {
					name = store.Unreadable
				}
				if going = going && r.concludes(abort, name, rows[i].Envelope, err); going {
					done(rows[i])
				}
			}
			var batch []transport.Envelope
			for _, row := range rows[:min(len(rows), t.Sender.Window())] {
				if row.Err != nil {
					break
				}
				batch = append(batch, row.Envelope)
			}
			if batch == nil {
				conclude(0, transport.Permanent(rows[0].Err))
			} else {
				r.sendWhile(ctx, sending, t, batch, conclude)
			}
			rows = rows[max(len(batch), 1):]
		}
	}
}

// whileConnected returns when a session has no connection, or ctx ends.
func whileConnected(ctx context.Context, s transport.Session) {
	for changed := s.Changed(); ctx.Err() == nil && s.Health(ctx).Connected; changed = s.Changed() {
		select {
		case <-changed:
		case <-ctx.Done():
		}
	}
}
