package outbox

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/bridgectl/bridgectl/internal/wait"
	"github.com/bridgectl/bridgectl/runtime/lease"
	"github.com/bridgectl/bridgectl/runtime/store"
)

// Deliver sees rows through in order, and calls done for each that needs nothing
// more. It starts on nothing new once ctx has ended, and stops when abort does.
type Deliver func(ctx, abort context.Context, rows []store.Row, done func(store.Row))

// A Drainer delivers one queue, in order. Among several instances it does so under
// a lease, so that one does at a time.
type Drainer struct {
	Queue   store.Queue
	cfg     lease.Config
	lease   *lease.SessionManager
	deliver Deliver

	idleSince atomic.Pointer[time.Time]
}

// leaseName is the name of the lease under which a queue is drained.
func leaseName(q store.Queue) string { return fmt.Sprintf("outbox %q %q", q.Route, q.Target) }

// NewDrainer returns a drainer that is not running.
func NewDrainer(cfg lease.Config, q store.Queue, deliver Deliver) *Drainer {
	cfg.Logger = cfg.Logger.With("target", q.Target)
	return &Drainer{Queue: q, cfg: cfg, lease: lease.NewSessionManager(cfg, leaseName(q)), deliver: deliver}
}

// Run drains until ctx ends, and then finishes the send under way unless abort
// ends too. With preempt it takes over from any other drainer of the queue.
func (d *Drainer) Run(ctx, abort context.Context, preempt bool) {
	d.lease.Run(ctx, preempt, func(term context.Context, f store.Fence) error {
		defer d.idleSince.Store(nil)
		term, end := context.WithCancel(term)
		defer end()
		defer context.AfterFunc(abort, end)()
		going, stop := context.WithCancel(term)
		defer stop()
		defer context.AfterFunc(ctx, stop)()

		s := &shift{Drainer: d, fence: f}
		completing, finish := context.WithCancel(term)
		completed := make(chan error, 1)
		go func() {
			defer end() // early, if the fence is refused
			completed <- s.complete(completing)
		}()
		err := s.drain(going, term)
		finish()
		return errors.Join(err, <-completed)
	})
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
	var (
		since time.Time
		last  int64 = -1
	)
	for looks := 1; ; looks++ {
		completed := d.cfg.Store.Changed(store.Completed, d.Queue.Route)
		pause := poll.Delay(looks)
		if b, err := backlogOf(ctx, d.cfg.Store, d.Queue); err == nil && b.Depth == 0 {
			if b.Last != last {
				since, last = d.cfg.Clock.Now(), b.Last
			}
			if pause = minQuiet - d.cfg.Clock.Now().Sub(since); pause <= 0 {
				return nil
			}
		}
		if err := wait.ChangeOr(ctx, d.cfg.Clock, completed, pause); err != nil {
			return fmt.Errorf("the outbox of %s is not idle: %w", d.Queue.Target, err)
		}
	}
}

// backlogOf returns what one queue holds.
func backlogOf(ctx context.Context, s store.Outbox, q store.Queue) (store.Backlog, error) {
	all, err := s.Backlogs(ctx)
	if i := slices.IndexFunc(all, func(b store.Backlog) bool { return b.Queue == q }); i >= 0 {
		return all[i], err
	}
	return store.Backlog{Queue: q}, err
}
