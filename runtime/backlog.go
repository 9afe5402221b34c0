package runtime

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/bridgectl/bridgectl/runtime/outbox"
	"github.com/bridgectl/bridgectl/runtime/store"
	"github.com/bridgectl/bridgectl/transport"
)

// OutboxHealth is what the store holds for one target of a route.
type OutboxHealth struct {
	Route         string  `json:"route"`
	Target        string  `json:"target"`
	Depth         int64   `json:"depth"`
	OldestSeconds float64 `json:"oldest_seconds"`
	// Orphaned says that this runtime has no such route, target or outbox any more.
	// The messages are kept: see [Runtime.ReplayOutbox].
	Orphaned bool `json:"orphaned"`
}

// HealthOf describes a backlog.
func HealthOf(b store.Backlog, orphaned bool) OutboxHealth {
	return OutboxHealth{b.Route, b.Target, b.Depth, b.Oldest.Seconds(), orphaned}
}

// Outboxes describes the queues of the runtime's routes, and any other that holds messages.
func (rt *Runtime) Outboxes(ctx context.Context) (all []OutboxHealth, err error) {
	if !rt.usesStore.Load() {
		return nil, nil
	}
	ctx, cancel := rt.cfg.Clock.WithTimeout(ctx, rt.cfg.StopGrace)
	defer cancel()
	backlogs, err := rt.cfg.Store.Backlogs(ctx)
	if err != nil {
		return nil, err
	}
	for _, d := range rt.drainers() {
		b := store.Backlog{Queue: d.Queue}
		if i := slices.IndexFunc(backlogs, func(b store.Backlog) bool { return b.Queue == d.Queue }); i >= 0 {
			b = backlogs[i]
			backlogs = slices.Delete(backlogs, i, i+1)
		}
		all = append(all, HealthOf(b, false))
	}
	for _, b := range backlogs {
		if b.Depth > 0 {
			all = append(all, HealthOf(b, true))
		}
	}
	return all, nil
}

func (rt *Runtime) drainers() (all []*OutboxDrainer) {
	runners, _ := rt.snapshot()
	for _, r := range runners {
		all = append(all, r.drainers...)
	}
	return all
}

func (rt *Runtime) reportOrphans(ctx context.Context) {
	if _, running := rt.snapshot(); !running {
		return
	}
	all, _ := rt.Outboxes(ctx) // those who need the store report its failure
	for _, o := range all {
		if o.Orphaned {
			rt.cfg.Logger.Warn("the outbox keeps messages that no route delivers; see bridgectl outbox", "route", o.Route, "target", o.Target, "messages", o.Depth)
		}
	}
}

// ReplayOutbox delivers a queue that nobody drains to a sender, in order, until it
// is empty or the sender has accepted nothing for patience. What the sender
// refuses is dead-lettered. It returns how many messages left the queue.
func (rt *Runtime) ReplayOutbox(ctx context.Context, q store.Queue, to transport.Sender, patience time.Duration) (n int, err error) {
	t := Target{q.Target, to}
	r := &RouteRunner{rt: rt, route: Route{ID: q.Route, To: []Target{t}}, log: rt.cfg.Logger.With("route", q.Route)}
	if err := outbox.CheckIdle(ctx, rt.cfg.Store, q); err != nil {
		return 0, err
	}
	if err := r.openTargets(ctx); err != nil {
		return 0, err
	}
	ctx, end := context.WithCancelCause(ctx)
	stalled := rt.cfg.Clock.AfterFunc(patience, func() { end(fmt.Errorf("the target accepted nothing for %s", patience)) })
	defer stalled.Stop()

	deliver := r.drainTo(t)
	d := outbox.NewDrainer(r.leaseConfig(), q, func(ctx, abort context.Context, rows []store.Row, done func(store.Row)) {
		deliver(ctx, abort, rows, func(row store.Row) {
			n++
			stalled.Reset(patience)
			done(row)
		})
	})
	var drainer sync.WaitGroup
	drainer.Go(func() { d.Run(ctx, ctx, false) })
	err = d.WaitIdle(ctx, 0)
	end(nil)
	drainer.Wait()
	return n, errors.Join(err, r.closeTargets(r.route.To))
}
