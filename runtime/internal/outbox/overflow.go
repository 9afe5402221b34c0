package outbox

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/bridgectl/bridgectl/clock"
	"github.com/bridgectl/bridgectl/internal/wait"
	"github.com/bridgectl/bridgectl/runtime/internal/flow"
	"github.com/bridgectl/bridgectl/runtime/store"
	"github.com/bridgectl/bridgectl/transport"
)

// Overflow returns a sink that sends directly, and stores a target's messages only
// while the source would otherwise discard them. inUse says whether the store may
// hold anything, so that a route which never needs it makes no file.
func (o *Outbox) Overflow(f store.Fence, pressure func() transport.Pressure, inUse *atomic.Bool) (sink flow.Sink) {
	var all []*overflow
	for _, d := range o.Drainers {
		to := store.Appending{Fence: f, Route: o.to.Route, Targets: []string{d.Queue.Target}, MaxDepth: o.to.MaxDepth}
		v := &overflow{
			Drainer: d, sender: d.route.Sender(d.target), writer: &writer{cfg: d.cfg, to: to},
			pressure: pressure, inUse: inUse, preempts: o.preempts,
		}
		outlet := v.sender.Outlet()
		outlet.Put = v.put
		all, sink.Outlets = append(all, v), append(sink.Outlets, outlet)
	}
	sink.Run = func(ctx, abort context.Context) error {
		ctx, end := context.WithCancelCause(ctx)
		defer end(nil)
		var workers sync.WaitGroup
		for _, v := range all {
			workers.Go(func() { v.run(ctx, abort) })
			workers.Go(func() { end(v.writer.run(ctx)) })
		}
		workers.Wait()
		if err := context.Cause(ctx); errors.Is(err, store.ErrFenced) {
			return err
		}
		return nil
	}
	return sink
}

// An overflow is the outlet for one target. It sends directly only while that
// target's queue is empty, which keeps the order.
type overflow struct {
	*Drainer
	sender   *flow.Sender
	writer   *writer
	pressure func() transport.Pressure
	inUse    *atomic.Bool
	preempts bool
	gaveUp   time.Time // when the store last failed for too long

	state wait.Guard
	way   func(context.Context, *flow.Batch) // how batches go now; while it is nil, they wait
	busy  int                                // the batches on their way
	begun int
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

// put is the outlet's [flow.Outlet.Put].
func (v *overflow) put(ctx, _ context.Context, b *flow.Batch) {
	for len(b.Messages) > 0 {
		var way func(context.Context, *flow.Batch)
		err := v.state.Until(ctx, func() bool {
			way = v.way
			if way == nil || ctx.Err() != nil {
				return false
			}
			v.busy++
			v.begun++
			return true
		})
		if err != nil {
			b.ConcludeAll(err)
			return
		}
		v.state.Changed.Notify()
		way(ctx, b)
		v.state.Change(func() { v.busy-- })
	}
}

func (v *overflow) setWay(way func(context.Context, *flow.Batch)) {
	v.state.Change(func() { v.way = way })
}

// awaitIdle waits until no batch is on its way.
func (v *overflow) awaitIdle(ctx context.Context) error {
	return v.state.Until(ctx, func() bool { return v.busy == 0 })
}

func (v *overflow) run(ctx, abort context.Context) {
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
}

// leftBehind returns how many messages an earlier run left in the queue.
func (v *overflow) leftBehind(ctx context.Context) int64 {
	if !v.inUse.Load() {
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
	v.setWay(func(_ context.Context, b *flow.Batch) {
		_ = v.sender.Try(attempts, sends, b) // put goes on with what is left
	})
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
			v.inUse.Store(true)
			v.cfg.Logger.Warn("the target is behind and the source would discard messages, so they go to the outbox; keep the store")
			return
		}
		v.cfg.Logger.Error("the source is about to discard messages, and the store cannot take them", "error", err, "pause", attempt.Pause())
	}
}

// awaitAbandoned returns once the queue holds messages that nobody drains, as after
// another instance's crash, or ctx has ended.
func (v *overflow) awaitAbandoned(ctx context.Context) {
	for clock.Wait(ctx, v.cfg.Clock, v.cfg.TTL) == nil {
		if v.inUse.Load() && v.adopt(ctx) {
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
	record, seen := v.sender.Record, 0
	isFull := func() (full bool) {
		v.state.Do(func() { full = v.busy > 0 })
		return full && v.pressure() == transport.WillDiscard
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
		wasFull, accepted := isFull(), record.Accepted()
		if err := clock.Wait(ctx, v.cfg.Clock, tick); err != nil {
			return err
		}
		isDown := record.IsDown() && v.pressure() >= transport.MayDiscard
		isSlow := wasFull && isFull() && record.Accepted()-accepted < keepingUp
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
	drainer.Go(func() { v.Drainer.run(draining, abort, v.preempts) })
	commits, endCommits := context.WithCancel(abort)
	defer endCommits()
	toStore := func(_ context.Context, b *flow.Batch) {
		b.Messages = append(b.Messages, b.More(flow.DefaultMaxInFlight)...)
		_ = v.writer.try(commits, b) // put goes on with what is left
	}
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
	if v.pressure() == transport.WillDiscard {
		return true
	}
	depth, err := v.depth(ctx)
	return err == nil && depth == 0
}

// catchUp reports whether the queue is empty, with new batches held back. Under
// steady traffic it never would be otherwise, so they wait a moment for a short queue.
func (v *overflow) catchUp(ctx context.Context) bool {
	depth, err := v.depth(ctx)
	if err != nil || depth > window || depth > 0 && v.sender.Record.IsDown() {
		return false
	}
	v.setWay(nil)
	ctx, cancel := v.cfg.Clock.WithTimeout(ctx, tick)
	defer cancel()
	return v.awaitIdle(ctx) == nil && v.WaitIdle(ctx, 0) == nil
}
