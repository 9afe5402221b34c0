package flow

import (
	"context"
	"hash/maphash"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/bridgectl/bridgectl/transport"
)

// A lane works through its share of a stream in order. One goroutine runs the
// steps, and one for each outlet passes on what is ready, as a batch.
type lane struct {
	received chan *Message
	ready    []chan *Message // by outlet
	load     atomic.Int32
}

// laneBacklog is how many messages may wait for a lane's steps. It is small,
// since a stop has to see them all through, however slow the steps are.
const laneBacklog = 16

// startLanes also sets how many messages the stream may have in flight: enough to
// fill one window while another is on its way.
func (f *Flow) startLanes(workers *sync.WaitGroup) {
	perLane := laneBacklog
	for _, o := range f.Sink.Outlets {
		perLane = max(perLane, 2*o.Window)
	}
	f.lanes = make([]lane, f.Concurrency)
	f.streamLimit = limit{count: min(f.MaxInFlight, perLane*len(f.lanes)), bytes: min(maxInFlightBytes, laneBytes*len(f.lanes))}
	for i := range f.lanes {
		l := &f.lanes[i]
		l.received = make(chan *Message, laneBacklog)
		for o := range f.Sink.Outlets {
			ready := make(chan *Message, min(f.MaxInFlight, max(perLane, DefaultMaxInFlight)))
			l.ready = append(l.ready, ready)
			workers.Go(func() { f.putReady(&f.Sink.Outlets[o], ready) })
		}
		workers.Go(func() { f.stepReceived(l) })
	}
}

// widen counts an outlet that begins or ceases to need the messages behind those
// that it holds: to store them, or to see whether the target takes them.
func (f *Flow) widen(by int32) {
	f.widenings.Add(by)
	f.changed.Notify()
}

func (f *Flow) limitNow() limit {
	if f.widenings.Load() > 0 {
		return limit{count: f.MaxInFlight, bytes: maxInFlightBytes, least: refusalsInPlace}
	}
	return f.streamLimit
}

func (f *Flow) endLanes() {
	for i := range f.lanes {
		close(f.lanes[i].received)
	}
}

// Deliver implements [transport.Intake].
func (f *Flow) Deliver(ctx context.Context, d transport.Delivery) error {
	m := &Message{Delivery: d, size: len(d.Payload)}
	if err := f.await(ctx, f.limitNow, m.size); err != nil {
		return err
	}
	f.Intake.Received.Add(1) // before the lane can settle it
	m.lane = f.laneOf(d.Envelope)
	m.lane.load.Add(1)
	select {
	case m.lane.received <- m: // the usual case, and half the cost without ctx
		return nil
	default:
	}
	select {
	case m.lane.received <- m:
		return nil
	case <-ctx.Done():
		f.settle(m, ctx.Err())
		return ctx.Err()
	}
}

var laneSeed = maphash.MakeSeed()

// laneOf returns the lane of a message's key or, without keys, the least busy.
func (f *Flow) laneOf(e transport.Envelope) *lane {
	best := &f.lanes[0]
	if len(f.lanes) > 1 && f.Key != nil {
		_ = f.Protect(func() error { // after a panic, the first lane will do
			best = &f.lanes[maphash.String(laneSeed, f.Key(e))%uint64(len(f.lanes))]
			return nil
		})
		return best
	}
	for i := 1; i < len(f.lanes); i++ {
		if f.lanes[i].load.Load() < best.load.Load() {
			best = &f.lanes[i]
		}
	}
	return best
}

// IsStepping reports whether a message of the stream is in the steps.
func (f *Flow) IsStepping() bool { return f.stepping.Load() > 0 }

func (f *Flow) stepReceived(l *lane) {
	for m := range l.received {
		f.stepping.Add(1)
		f.stepOne(l, m)
		for len(l.received) > 0 { // a look between two messages must find the lane in the steps
			f.stepOne(l, <-l.received)
		}
		f.stepping.Add(-1)
	}
	for _, ready := range l.ready {
		close(ready)
	}
}

func (f *Flow) stepOne(l *lane, m *Message) {
	if f.step(f.work, m) {
		for _, ready := range l.ready {
			ready <- m
		}
	}
}

// putReady gives an outlet all that is ready, up to a window at a time.
func (f *Flow) putReady(o *Outlet, ready <-chan *Message) {
	b := &Batch{flow: f, outlet: o, work: f.work, ready: ready}
	window := min(o.Window, f.streamLimit.count)
	var messages []*Message
	for m := range ready {
		messages = append(messages[:0], m)
		for range min(len(ready), window-1) {
			messages = append(messages, <-ready)
		}
		if o.Linger > 0 && len(messages) < window {
			messages = f.linger(o, messages, ready, window)
		} else if o.Gathers {
			messages = gather(messages, ready, window)
		}
		b.Messages = messages
		b.put(f.attempts)
		b.Messages = nil
		clear(messages) // an idle lane holds on to no payload
	}
}

// gather adds what the source and the steps have at hand, as they do once the last
// batch has freed its slots. It waits for no timer, so a lone message is not delayed.
func gather(messages []*Message, ready <-chan *Message, window int) []*Message {
	const turns = 16
	for idle := 0; idle < turns && len(messages) < window; idle++ {
		if len(ready) == 0 {
			runtime.Gosched()
			continue
		}
		messages = append(messages, <-ready)
		idle = 0
	}
	return messages
}

// linger adds what soon becomes ready. The channel stays open while a message is in flight.
func (f *Flow) linger(o *Outlet, messages []*Message, ready <-chan *Message, window int) []*Message {
	timer := f.Clock.NewTimer(o.Linger)
	defer timer.Stop()
	for len(messages) < window {
		select {
		case m := <-ready:
			messages = append(messages, m)
		case <-timer.C():
			return messages
		case <-f.attempts.Done():
			return messages
		}
	}
	return messages
}
