package runtime

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/bridgectl/bridgectl/internal/urltext"
	"github.com/bridgectl/bridgectl/runtime/internal/flow"
	"github.com/bridgectl/bridgectl/runtime/internal/outbox"
	"github.com/bridgectl/bridgectl/runtime/store"
	"github.com/bridgectl/bridgectl/transport"
)

// An OutboxDrainer delivers what a route has stored for one of its targets. Its
// method IdleSince says since when this instance has found the queue empty, and
// WaitIdle waits until it has been empty for a while, whichever instance drains it.
// WaitIdle wakes on the store's signal, and polls for what that does not report.
type OutboxDrainer = outbox.Drainer

// Drainers returns one drainer for each target of a route that has an outbox, or may need one.
func (r *RouteRunner) Drainers() []*OutboxDrainer {
	if r.outbox == nil {
		return nil
	}
	return slices.Clone(r.outbox.Drainers)
}

// queues returns the drainers of all the route's queues, in the order in which a message meets them.
func (r *RouteRunner) queues() []*OutboxDrainer {
	if r.route.spools() {
		return append([]*OutboxDrainer{r.outbox.Steps}, r.outbox.Drainers...)
	}
	return r.Drainers()
}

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
	return OutboxHealth{b.Route, urltext.Display(b.Target), b.Depth, b.Oldest.Seconds(), orphaned}
}

// Outboxes describes the queues of the runtime's [SharedOutbox] routes, and any other that holds messages.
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
	runners, _ := rt.snapshot()
	for _, r := range runners {
		for _, d := range r.queues() {
			b := store.Backlog{Queue: d.Queue}
			if i := slices.IndexFunc(backlogs, func(b store.Backlog) bool { return b.Queue == d.Queue }); i >= 0 {
				b = backlogs[i]
				backlogs = slices.Delete(backlogs, i, i+1)
			}
			if b.Depth > 0 || r.route.Delivery == SharedOutbox && d != r.outbox.Steps {
				all = append(all, HealthOf(b, false))
			}
		}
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
		all = append(all, r.queues()...)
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
func (rt *Runtime) ReplayOutbox(ctx context.Context, q store.Queue, to transport.Sender, patience time.Duration) (int, error) {
	if q.Target == outbox.StepsQueue {
		return 0, errors.New("these messages have yet to pass the steps; to deliver them, run a route with this ID, its source and no direct_hold")
	}
	if err := to.Open(ctx); err != nil {
		return 0, err
	}
	route := rt.share(q.Route)
	n, err := outbox.Replay(ctx, rt.leases(route), route, flow.Target{Name: q.Target, Sender: to}, patience)
	return n, errors.Join(err, route.CloseEnds(to))
}

// ErrDraining refuses to replay or purge a queue that is in use.
var ErrDraining = outbox.ErrDraining

// PurgeOutbox deletes the messages of a backlog, unless a drainer holds its queue.
func PurgeOutbox(ctx context.Context, s store.Store, b store.Backlog) error {
	return outbox.Purge(ctx, s, b)
}
