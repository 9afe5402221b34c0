package runtime

import (
	"context"
	"hash/maphash"
	"sync/atomic"

	"github.com/bridgectl/bridgectl/runtime/outbox"
	"github.com/bridgectl/bridgectl/runtime/store"
	"github.com/bridgectl/bridgectl/transport"
)

// A lane works through its share of a stream in order. One goroutine runs the
// steps, and one for each target sends what is ready, as a batch.
type lane struct {
	received chan *message
	ready    []chan *message // by target
	load     atomic.Int32
}

// laneBacklog is how many messages may wait for a lane's steps. It is small,
// since a stop has to see them all through, however slow the steps are.
const laneBacklog = 16

// A message is a delivery in flight.
type message struct {
	transport.Delivery
	size int
	key  store.Key // in an outbox
	lane *lane

	targetsLeft atomic.Int32
	abandoned   atomic.Bool // by one of them, so it must not be acknowledged
}

// openLanes starts the lanes, and sets how many messages the stream may have
// in flight: enough to fill one window while another is on its way.
func (s *start) openLanes() {
	window, senders := outboxWindow, []func(<-chan *message){s.storeReady}
	if s.writer == nil {
		window, senders = 0, nil
		for _, t := range s.route.To {
			window = max(window, t.Sender.Window())
			senders = append(senders, func(ready <-chan *message) { s.sendReady(t, ready) })
		}
	}
	perLane := max(laneBacklog, 2*window)
	s.lanes = make([]lane, s.route.Concurrency)
	s.streamLimit = limit{min(s.route.MaxInFlight, perLane*len(s.lanes)), min(maxInFlightBytes, laneBytes*len(s.lanes))}
	for i := range s.lanes {
		l := &s.lanes[i]
		l.received = make(chan *message, laneBacklog)
		for _, send := range senders {
			ready := make(chan *message, min(perLane, s.streamLimit.count))
			l.ready = append(l.ready, ready)
			s.workers.Go(func() { send(ready) })
		}
		s.workers.Go(func() { s.stepReceived(l) })
	}
}

// Deliver implements [transport.Intake].
func (s *start) Deliver(ctx context.Context, d transport.Delivery) error {
	m := &message{Delivery: d, size: len(d.Payload)}
	if err := s.gate.await(ctx, s.streamLimit, m.size); err != nil {
		return err
	}
	s.counts.received.Add(1) // before the lane can settle it
	m.lane = s.laneOf(d.Envelope)
	m.lane.load.Add(1)
	select {
	case m.lane.received <- m: // the usual case, and half the cost without ctx
	default:
		select {
		case m.lane.received <- m:
		case <-ctx.Done():
			s.settle(m, false)
			return ctx.Err()
		}
	}
	return nil
}

var laneSeed = maphash.MakeSeed()

// laneOf returns the lane of a message's key or, without keys, the least busy.
func (s *start) laneOf(e transport.Envelope) *lane {
	best := &s.lanes[0]
	if len(s.lanes) > 1 && s.route.Key != nil {
		_ = s.protect(func() error { // after a panic, the first lane will do
			best = &s.lanes[maphash.String(laneSeed, s.route.Key(e))%uint64(len(s.lanes))]
			return nil
		})
		return best
	}
	for i := 1; i < len(s.lanes); i++ {
		if s.lanes[i].load.Load() < best.load.Load() {
			best = &s.lanes[i]
		}
	}
	return best
}

func (s *start) stepReceived(l *lane) {
	for m := range l.received {
		if m.Err != nil {
			s.settle(m, s.deadLetter(s.ctx, store.Unreadable, m.Envelope, m.Err))
			continue
		}
		switch result := s.runSteps(s.ctx, m.Envelope); result.Outcome {
		case Stopped:
			s.settle(m, true)
		case Failed:
			s.settle(m, s.deadLetter(s.ctx, "", m.Envelope, result.Err))
		case Completed:
			if s.writer != nil {
				m.key = outbox.KeyOf(m.Envelope)
			}
			m.Envelope = result.Envelope
			m.targetsLeft.Store(int32(len(l.ready)))
			for _, ready := range l.ready {
				ready <- m
			}
		}
	}
	for _, ready := range l.ready {
		close(ready)
	}
}

// settle ends a message's flight. Unless it is acknowledged, its source keeps it.
func (s *start) settle(m *message, ack bool) {
	if ack {
		m.Ack()
		s.counts.acknowledged.Add(1)
	}
	m.lane.load.Add(-1)
	s.gate.release(m.size)
}
