package mqtt

import (
	"context"
	"errors"
	"io"
	"sync"
	"sync/atomic"
	"time"

	"github.com/eclipse/paho.golang/packets"

	"github.com/bridgectl/bridgectl/clock"
	"github.com/bridgectl/bridgectl/internal/wait"
	"github.com/bridgectl/bridgectl/transport"
	"github.com/bridgectl/bridgectl/transport/internal/session"
)

// A broker may answer a request before it has fetched more of a backlog, as RabbitMQ
// does. So a former session must bring nothing for a while: for lull before newer
// messages go on, which pile up meanwhile, and for lastCall before it is removed.
const (
	lull     = 250 * time.Millisecond
	lastCall = 2 * time.Second
)

// A move takes a receiver from a former session to its own. The own one subscribes
// before the former one unsubscribes, and that is removed only once it is empty.
// So the broker has each message at every step, and any start can take the move up.
type move struct {
	own, former *Receiver

	looked   atomic.Bool // whether the former session is there
	caughtUp wait.Latch  // its backlog has been delivered
	over     wait.Latch
}

func newMove(own *Receiver, formerID string) *move {
	m := &move{own: own}
	m.former = &Receiver{
		broker: own.broker, filters: own.filters, group: own.group,
		expiry: own.expiry, prefetch: own.prefetch, opts: own.opts, leaves: m,
	}
	m.former.clientID = formerID
	m.former.Receiver = session.NewReceiver(session.Config{Options: own.opts, Peer: own.address, Timeout: own.timeout}, m.former.open)
	return m
}

func (m *move) isUnderWay() bool { return m != nil && !wait.Closed(m.over.Done()) }

func (m *move) end() {
	m.caughtUp.Set(true)
	m.over.Set(true)
}

// look ends the move if there is no former session. MQTT cannot ask for one without
// making it, so one that was not there is removed again.
func (m *move) look(sc *session.Conn) error {
	if m.looked.Load() {
		return nil
	}
	c, err := m.former.resume(sc)
	if err != nil {
		return err
	}
	defer c.socket.Close()
	if _, err := goodbye(!c.welcome.SessionPresent).WriteTo(c.socket); err != nil {
		return err
	}
	// The broker hangs up once it has put back what it sent. A connection before then may get that late.
	c.closeWrite()
	_, _ = io.Copy(io.Discard, c.in) // any end will do
	if c.welcome.SessionPresent {
		c.Log.Info("moving from the route's former session to its own", "former_client_id", m.former.clientID)
	} else {
		m.end()
	}
	m.looked.Store(true)
	return nil
}

// forward hands in the former session's backlog, and then the inbox of the own one.
func (m *move) forward(ctx, abort context.Context, inbox *session.Inbox, intake transport.Intake) {
	select {
	case <-m.own.Started():
	case <-m.over.Done():
	case <-ctx.Done():
		return
	}
	var mover sync.WaitGroup
	defer mover.Wait()
	if m.isUnderWay() {
		intake = &sharedIntake{Intake: intake}
		mover.Go(func() { m.run(ctx, abort, intake) })
	}
	select {
	case <-m.caughtUp.Done():
		inbox.Forward(ctx, intake)
	case <-ctx.Done():
	}
}

// run keeps the former session connected until the move is over, or ctx ends.
func (m *move) run(ctx, abort context.Context, intake transport.Intake) {
	_ = m.former.Open(ctx, intake) // it fails only if it is open
	defer m.former.Close(abort)
	for {
		select {
		case e := <-m.former.Events():
			if errors.Is(e.Err, ErrTakenOver) {
				m.end() // another bridge had that name too, and goes on with it
			}
		case <-m.over.Done():
			return
		case <-ctx.Done():
			return
		}
	}
}

// empty unsubscribes the former session, and ends the move once that has no message left.
func (m *move) empty(s *subscriber) {
	if s.unsubscribe() != nil || s.awaitQuiet(lull) != nil {
		return
	}
	m.caughtUp.Set(true)
	if s.awaitQuiet(lastCall) != nil {
		return
	}
	s.conn.Log.Info("the former session is empty; removing it", "former_client_id", m.former.clientID)
	s.conn.forget.Store(true)
	m.end()
}

// unsubscribe removes all filters, and waits for the broker's answer.
func (s *subscriber) unsubscribe() error {
	request := &packets.Unsubscribe{PacketID: requestID(0), Properties: noProperties}
	for _, filter := range s.r.filters {
		request.Topics = append(request.Topics, s.shared(filter))
	}
	s.send(request)
	select {
	case <-s.unsubscribed:
		return nil
	case <-s.ctx.Done():
		return s.ctx.Err()
	}
}

// awaitQuiet returns once all is acknowledged, and no message has come for d.
func (s *subscriber) awaitQuiet(d time.Duration) error {
	for {
		seen := s.received.Load()
		isSettled := s.unacknowledged.Load() == 0
		if err := clock.Wait(s.ctx, s.conn.Clock, d); err != nil {
			return err
		}
		if !isSettled || s.received.Load() != seen {
			continue
		}
		// An answer shows that it was not the network that was quiet.
		if err := s.unsubscribe(); err != nil || s.received.Load() == seen {
			return err
		}
	}
}

// A sharedIntake lets two sessions deliver, one at a time.
type sharedIntake struct {
	transport.Intake
	mu sync.Mutex
}

func (in *sharedIntake) Deliver(ctx context.Context, d transport.Delivery) error {
	in.mu.Lock()
	defer in.mu.Unlock()
	return in.Intake.Deliver(ctx, d)
}
