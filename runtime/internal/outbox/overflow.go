package outbox

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/bridgectl/bridgectl/clock"
	"github.com/bridgectl/bridgectl/internal/wait"
	"github.com/bridgectl/bridgectl/runtime/internal/flow"
	"github.com/bridgectl/bridgectl/runtime/store"
	"github.com/bridgectl/bridgectl/transport"
)

// A Risk says when messages have to be stored, and whether any may have been.
type Risk struct {
	Pressure func() transport.Pressure
	// InUse says whether the store may hold anything, so that a route which never needs it makes no file.
	InUse *atomic.Bool
}

// Overflow returns a sink that sends directly, and stores a target's messages only
// while the source would otherwise discard them.
func (o *Outbox) Overflow(f store.Fence, risk Risk) (sink flow.Sink) {
	var work []func(ctx, abort context.Context) error
	for _, d := range o.Drainers {
		sender := d.route.Sender(d.target)
		v := o.newOverflow(d, f, risk, sender.Record)
		v.drain = func(ctx, abort context.Context) { d.run(ctx, abort, o.preempts) }
		outlet := sender.Outlet()
		outlet.Put = func(ctx, _ context.Context, b *flow.Batch) { v.put(ctx, sender, b) }
		work, sink.Outlets = append(work, v.work), append(sink.Outlets, outlet)
	}
	sink.Run = together(work...)
	return sink
}

// together returns a [flow.Sink.Run] that does several at once, until one of them fails.
func together(work ...func(ctx, abort context.Context) error) func(ctx, abort context.Context) error {
	return func(ctx, abort context.Context) error {
		g, ctx := errgroup.WithContext(ctx)
		for _, run := range work {
			g.Go(func() error { return run(ctx, abort) })
		}
		return g.Wait()
	}
}

// An overflow stands before a taker, which is a target or a route's steps. It lets
// messages go there directly only while its queue is empty, which keeps the order.
type overflow struct {
	*Drainer
	Risk
	taker  taker
	writer *writer
	drain  func(ctx, abort context.Context) // gives the queue to the taker
	gaveUp time.Time                        // when the store last failed for too long

	state wait.Guard
	way   *way // while it is nil, batches wait
	busy  int  // the batches on their way
	begun int
}

type taker interface {
	IsDown() bool
	Accepted() int64
}

// A way is how batches go for now. ctx ends the attempts to come, and abort the one under way.
type way struct {
	stores     bool
	ctx, abort context.Context
}

func (o *Outbox) newOverflow(d *Drainer, f store.Fence, risk Risk, t taker) *overflow {
	to := store.Appending{Fence: f, Route: o.to.Route, Targets: []string{d.Queue.Target}, MaxDepth: o.to.MaxDepth}
	return &overflow{Drainer: d, Risk: risk, taker: t, writer: &writer{cfg: d.cfg, to: to}}
}

const (
	// tick is how long a target is watched before it counts as too slow, and how
	// long a change of way may hold messages up.
	tick = 50 * time.Millisecond
	// lastAnswer is how long storing waits for a send under way. At 5,000 messages a
	// second, that takes half of what an MQTT source has room for.
	lastAnswer = 10 * tick
	// keepingUp is how many messages a target must take in a tick for the store to be no faster.
	keepingUp = 1000
	// storePatience is how long commits may fail before messages go round the store,
	// and storeRest how long a target that is merely slow then does without it.
	storePatience = 3 * time.Second
	storeRest     = time.Minute
)

// put is a target's [flow.Outlet.Put].
func (v *overflow) put(ctx context.Context, sender *flow.Sender, b *flow.Batch) {
	for len(b.Messages) > 0 { // a way that ends leaves the rest there
		err := v.take(ctx, func(w *way) {
			if w.stores {
				b.Messages = append(b.Messages, b.More(flow.DefaultMaxInFlight)...)
				_ = v.writer.try(w.ctx, b)
			} else {
				_ = sender.Try(w.ctx, w.abort, b)
			}
		})
		if err != nil {
			b.ConcludeAll(err)
			return
		}
	}
}

// take waits for a way, and has a batch go along it.
func (v *overflow) take(ctx context.Context, goAlong func(*way)) error {
	var w *way
	err := v.state.Until(ctx, func() bool {
		w = v.way
		if w == nil || ctx.Err() != nil {
			return false
		}
		v.busy++
		v.begun++
		return true
	})
	if err != nil {
		return err
	}
	v.state.Changed.Notify()
	goAlong(w)
	v.state.Change(func() { v.busy-- })
	return nil
}

func (v *overflow) setWay(w *way) {
	v.state.Change(func() { v.way = w })
}

// awaitIdle waits until no batch is on its way.
func (v *overflow) awaitIdle(ctx context.Context) error {
	return v.state.Until(ctx, func() bool { return v.busy == 0 })
}

// work changes the way as needed, until ctx ends or the store refuses the fence.
func (v *overflow) work(ctx, abort context.Context) error {
	g, ctx := errgroup.WithContext(ctx)
	g.Go(func() error { return v.writer.run(ctx) })
	if left := v.leftBehind(ctx); left > 0 {
		v.cfg.Logger.Info("delivering what the outbox holds, before any new message", "messages", left)
		v.storeUntilDrained(ctx, abort)
	}
	for ctx.Err() == nil {
		v.sendUntilPressed(ctx, abort)
		if ctx.Err() == nil {
			v.storeUntilDrained(ctx, abort)
		}
	}
	return g.Wait()
}

// leftBehind returns how many messages an earlier run left in the queue.
func (v *overflow) leftBehind(ctx context.Context) int64 {
	if !v.InUse.Load() {
		return 0
	}
	for attempt := range poll.Attempts(ctx, v.cfg.Clock) {
		depth, err := v.depth(ctx)
		if err == nil {
			return depth
		}
		if attempt.Number == 1 && ctx.Err() == nil {
			v.cfg.Logger.Error("cannot see whether the outbox holds older messages; new ones wait at their source", "error", err)
		}
	}
	return 0
}

func (v *overflow) depth(ctx context.Context) (int64, error) {
	ctx, cancel := patiently(ctx, v.cfg)
	defer cancel()
	b, err := backlogOf(ctx, v.cfg.Store, v.Queue)
	return b.Depth, err
}

// sendUntilPressed lets batches go directly. When it returns, none is on its way.
func (v *overflow) sendUntilPressed(ctx, abort context.Context) {
	sends, endSends := context.WithCancel(abort)
	defer endSends()
	attempts, endAttempts := context.WithCancel(sends)
	defer endAttempts()
	v.setWay(&way{ctx: attempts, abort: sends})
	watching, found := context.WithCancel(ctx)
	var watcher sync.WaitGroup
	defer watcher.Wait()
	watcher.Go(func() {
		defer found()
		v.awaitAbandoned(watching)
	})
	v.awaitNeed(watching)
	found()
	v.setWay(nil)
	endAttempts()
	// A send that is cut short may arrive all the same, and then arrives twice.
	defer v.cfg.Clock.AfterFunc(lastAnswer, endSends).Stop()
	_ = v.awaitIdle(ctx) // the caller sees that ctx has ended
}

// awaitNeed returns once there is pressure and a store to take it, or ctx has ended.
func (v *overflow) awaitNeed(ctx context.Context) {
	for attempt := range (wait.Backoff{Min: time.Second, Max: time.Minute}).Attempts(ctx, v.cfg.Clock) {
		if v.awaitPressure(ctx) != nil {
			return
		}
		err := v.cfg.Store.Open(ctx)
		if err == nil {
			v.InUse.Store(true)
			v.cfg.Logger.Warn("the route is behind and the source would discard messages, so they go to the outbox; keep the store")
			return
		}
		v.cfg.Logger.Error("the source is about to discard messages, and the store cannot take them", "error", err, "pause", attempt.Pause())
	}
}

// awaitAbandoned returns once the queue holds messages that nobody drains, as after
// another instance's crash, or ctx has ended.
func (v *overflow) awaitAbandoned(ctx context.Context) {
	for clock.Wait(ctx, v.cfg.Clock, v.cfg.TTL) == nil {
		if v.InUse.Load() && v.adopt(ctx) {
			v.cfg.Logger.Info("delivering what was left in the outbox")
			return
		}
	}
}

// adopt takes the lease of a queue that is not empty, which also shows that the store can be written.
func (v *overflow) adopt(ctx context.Context) bool {
	if depth, err := v.depth(ctx); err != nil || depth == 0 {
		return false
	}
	ctx, cancel := patiently(ctx, v.cfg)
	defer cancel()
	l, err := v.cfg.Store.Acquire(ctx, leaseName(v.Queue), v.cfg.Holder, v.cfg.TTL, false)
	return err == nil && l.Holder.ID == v.cfg.Holder.ID
}

// awaitPressure returns once holding messages back would lose some.
func (v *overflow) awaitPressure(ctx context.Context) error {
	seen := 0
	isFull := func() (full bool) {
		v.state.Do(func() { full = v.busy > 0 })
		return full && v.Pressure() == transport.WillDiscard
	}
	for {
		err := v.state.Until(ctx, func() bool {
			active := v.busy > 0 || v.begun != seen
			seen = v.begun
			return active
		})
		if err != nil {
			return err
		}
		wasFull, accepted := isFull(), v.taker.Accepted()
		if err := clock.Wait(ctx, v.cfg.Clock, tick); err != nil {
			return err
		}
		isDown := v.taker.IsDown() && v.Pressure() >= transport.MayDiscard
		isSlow := wasFull && isFull() && v.taker.Accepted()-accepted < keepingUp
		if isDown || isSlow && v.cfg.Clock.Now().Sub(v.gaveUp) > storeRest {
			return nil
		}
	}
}

// storeUntilDrained lets batches go to the queue, and drains it. When it returns,
// the queue is empty, the store has failed, or ctx has ended.
func (v *overflow) storeUntilDrained(ctx, abort context.Context) {
	draining, stop := context.WithCancel(ctx)
	var drainer sync.WaitGroup
	drainer.Go(func() { v.drain(draining, abort) })
	commits, endCommits := context.WithCancel(abort)
	defer endCommits()
	toStore := &way{stores: true, ctx: commits}
	v.setWay(toStore)
	worked, hasFailed := v.cfg.Clock.Now(), false
	for attempt := range (wait.Backoff{Min: 2 * tick, Max: 8 * tick}).Attempts(ctx, v.cfg.Clock) {
		if !v.writer.failing.Load() {
			worked = v.cfg.Clock.Now()
		}
		hasFailed = v.cfg.Clock.Now().Sub(worked) > storePatience && v.mayGoRound(ctx)
		if hasFailed || attempt.Number > 1 && v.catchUp(ctx) {
			break
		}
		v.setWay(toStore)
	}
	v.setWay(nil)
	endCommits()
	_ = v.awaitIdle(ctx) // ctx is looked at below
	stop()
	drainer.Wait()
	switch {
	case ctx.Err() != nil:
		v.reportLeft(ctx)
	case hasFailed:
		v.gaveUp = v.cfg.Clock.Now()
		v.writer.failing.Store(false) // the next commit will tell anew
		v.cfg.Logger.Error("the store cannot be written, so messages go directly, ahead of any that it still holds")
	default:
		v.cfg.Logger.Info("the outbox is empty; sending directly again")
	}
}

// mayGoRound reports whether to do without the store would keep the order, or else prevent a loss.
func (v *overflow) mayGoRound(ctx context.Context) bool {
	if v.Pressure() == transport.WillDiscard {
		return true
	}
	depth, err := v.depth(ctx)
	return err == nil && depth == 0
}

// catchUp reports whether the queue is empty, with new batches held back. Under
// steady traffic it never would be otherwise, so they wait a moment for a short queue.
func (v *overflow) catchUp(ctx context.Context) bool {
	depth, err := v.depth(ctx)
	if err != nil || depth > window || depth > 0 && v.taker.IsDown() {
		return false
	}
	v.setWay(nil)
	ctx, cancel := v.cfg.Clock.WithTimeout(ctx, tick)
	defer cancel()
	return v.awaitIdle(ctx) == nil && v.WaitIdle(ctx, 0) == nil
}
