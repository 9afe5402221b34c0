package outbox

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/bridgectl/bridgectl/internal/wait"
	"github.com/bridgectl/bridgectl/runtime/internal/flow"
	"github.com/bridgectl/bridgectl/runtime/internal/lease"
	"github.com/bridgectl/bridgectl/runtime/store"
	"github.com/bridgectl/bridgectl/transport"
)

// A Drainer delivers one queue, in order. Among several instances it does so under
// a lease, so that one does at a time.
type Drainer struct {
	Queue   store.Queue
	cfg     lease.Config
	lease   *lease.Manager
	route   *flow.Route
	target  flow.Target
	lanes   Lanes
	settled func() // is told of each message that needs nothing more
	gathers int64  // how many delivered rows are worth a removal

	idleSince   atomic.Pointer[time.Time]
	idleWaiters atomic.Int32
	advanced    wait.Signal // a row was delivered, or WaitIdle was called
}

// leaseName is the name of the lease under which a queue is drained.
func leaseName(q store.Queue) string { return fmt.Sprintf("outbox %q %q", q.Route, q.Target) }

func newDrainer(cfg lease.Config, route *flow.Route, t flow.Target) *Drainer {
	q := store.Queue{Route: route.ID, Target: t.Name}
	cfg.Logger = cfg.Logger.With("target", t.Display())
	return &Drainer{Queue: q, cfg: cfg, lease: lease.NewManager(cfg, leaseName(q)), route: route, target: t, settled: func() {}}
}

// eachTerm gives a job a receiver of the queue for each term of its lease, until ctx
// ends. With preempt it takes over from any other drainer of the queue.
func (d *Drainer) eachTerm(ctx context.Context, preempt bool, job func(term context.Context, r *receiver) error) {
	d.lease.Run(ctx, preempt, func(term context.Context, fence store.Fence) error {
		term, end := context.WithCancelCause(term)
		defer end(nil)
		err := job(term, &receiver{Drainer: d, fence: fence, fenced: end})
		if cause := context.Cause(term); errors.Is(cause, store.ErrFenced) {
			return cause
		}
		return err
	})
}

// feed hands the queue to an intake until ctx ends.
func (d *Drainer) feed(ctx context.Context, preempt bool, intake transport.Intake) {
	d.eachTerm(ctx, preempt, func(term context.Context, r *receiver) error {
		if err := r.Open(term, intake); err != nil {
			return err
		}
		select {
		case <-term.Done():
		case <-ctx.Done():
		}
		return d.route.CloseEnds(r)
	})
}

// run sends the queue to its target until ctx ends, and then finishes the send under way unless abort ends too.
func (d *Drainer) run(ctx, abort context.Context, preempt bool) {
	d.eachTerm(ctx, preempt, func(term context.Context, r *receiver) error {
		f := flow.New(term, flow.Config{
			Route: d.route, Source: r,
			Sink: d.route.Direct(d.target), LeavesRest: true, Concurrency: d.lanes.Concurrency, Key: d.lanes.Key,
		})
		defer context.AfterFunc(term, f.Abort)()
		defer context.AfterFunc(abort, f.Abort)()
		if err := f.Open(term); err != nil {
			return err
		}
		return f.Run(ctx)
	})
}

// reportLeft says, at a stop, how many messages wait for the next start.
func (d *Drainer) reportLeft(ctx context.Context) {
	ctx, cancel := d.cfg.Clock.WithTimeout(context.WithoutCancel(ctx), d.cfg.Grace/2)
	defer cancel()
	if b, err := backlogOf(ctx, d.cfg.Store, d.Queue); err == nil && b.Depth > 0 {
		d.cfg.Logger.Warn("leaving messages in the outbox; keep the store for the next start", "messages", b.Depth)
	}
}

// IdleSince returns since when the drainer has found its queue empty. It reports
// false while it has work, or is not the one that drains.
func (d *Drainer) IdleSince() (time.Time, bool) {
	if since := d.idleSince.Load(); since != nil {
		return *since, true
	}
	return time.Time{}, false
}

// WaitIdle waits until the queue has been empty for minQuiet, counted from the
// call. It asks the store, so it holds whichever instance drains.
func (d *Drainer) WaitIdle(ctx context.Context, minQuiet time.Duration) error {
	d.idleWaiters.Add(1)
	defer d.idleWaiters.Add(-1)
	d.advanced.Notify()
	var (
		since time.Time
		last  int64 = -1
	)
	for look := range poll.Attempts(ctx, d.cfg.Clock) {
		look.Wake = d.cfg.Store.Changed(store.Completed, d.Queue.Route)
		b, err := backlogOf(ctx, d.cfg.Store, d.Queue)
		if err != nil || b.Depth > 0 {
			continue
		}
		if b.Last != last {
			since, last = d.cfg.Clock.Now(), b.Last
		}
		left := minQuiet - d.cfg.Clock.Now().Sub(since)
		if left <= 0 {
			return nil
		}
		look.PauseFor(left)
	}
	return fmt.Errorf("the outbox of %s is not idle: %w", d.target.Display(), context.Cause(ctx))
}

// backlogOf returns what one queue holds.
func backlogOf(ctx context.Context, s store.Outbox, q store.Queue) (store.Backlog, error) {
	all, err := s.Backlogs(ctx)
	if i := slices.IndexFunc(all, func(b store.Backlog) bool { return b.Queue == q }); i >= 0 {
		return all[i], err
	}
	return store.Backlog{Queue: q}, err
}
