package amqp

import (
	"cmp"
	"context"
	"errors"
	"math"
	"net/url"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	amqp "github.com/rabbitmq/amqp091-go"

	"github.com/bridgectl/bridgectl/internal/ledger"
	"github.com/bridgectl/bridgectl/internal/wait"
	"github.com/bridgectl/bridgectl/transport"
	"github.com/bridgectl/bridgectl/transport/driver"
)

// A Receiver consumes a queue. It never requeues a message, since a quorum queue
// discards one that comes back too often: it holds it until it is acknowledged.
type Receiver struct {
	transport.Session
	broker
	keys     []string // that bind the queue to the exchange
	prefetch int
	caps     transport.Capabilities

	link    *driver.Link
	started wait.Latch
}

// NewReceiver returns a receiver of the queue that u names. With the parameter
// exchange it binds the queue by each routing_key and, if none is named, makes one
// of its own. Its other parameters are a sender's, and prefetch.
func NewReceiver(u *url.URL, opts transport.Options) (*Receiver, error) {
	p := driver.NewParams(u.RawQuery)
	r := &Receiver{broker: newBroker(u, p), keys: p.All("routing_key"), prefetch: p.Int("prefetch", 2*window, 1, math.MaxUint16)}
	switch {
	case r.exchange == "" && r.keys != nil:
		p.Fail(errors.New("the URL parameter routing_key needs exchange"))
	case r.exchange != "" && r.keys == nil:
		r.keys = []string{"#"}
	}
	caps := transport.Capabilities{Address: r.addressOf(r.keys...), KeepsBacklog: r.queue == "" && !opts.Ephemeral}
	if caps.KeepsBacklog {
		r.queue, r.declare = "bridgectl."+cmp.Or(opts.Route, r.exchange), cmp.Or(r.declare, "classic")
	}
	if !slices.Contains(r.keys, "#") {
		caps.Address.Receives = r.bound
	}
	caps.Address.Direct = r.server("", r.queue)
	caps.Consumes = r.queue != "" // a queue with no name is the receiver's alone
	r.checkNames(p, r.keys...)
	r.link = driver.NewLink(r.address, opts)
	r.Session = r.link
	caps.Session = r
	r.caps = caps
	return r, p.Err()
}

// Capabilities declares what it is and can do.
func (r *Receiver) Capabilities() transport.Capabilities {
	return r.caps
}

// bound knows of no binding but the receiver's own, and takes the exchange for one of the type topic.
func (r *Receiver) bound(key string) bool {
	return slices.ContainsFunc(r.keys, func(binding string) bool { return matches(strings.Split(binding, "."), strings.Split(key, ".")) })
}

// Open implements [transport.Receiver].
func (r *Receiver) Open(ctx context.Context, intake transport.Intake) error {
	return r.link.Start(ctx, func(ctx, abort context.Context) error {
		var s subscription
		c, err := r.connect(ctx, abort, r.link.Clock, func(ch *amqp.Channel) error { return r.subscribe(ch, &s) })
		if err != nil {
			return err
		}
		defer c.end(nil)
		r.link.Up(s.queue)
		r.started.Set(true)
		s.serve(ctx, c, intake)
		return context.Cause(c.life)
	})
}

func (r *Receiver) subscribe(ch *amqp.Channel, s *subscription) (err error) {
	s.channel, s.closed, s.queue = ch, ch.NotifyClose(make(chan *amqp.Error, 1)), r.queue
	if r.queue == "" {
		var own amqp.Queue
		own, err = ch.QueueDeclare("", false, true, true, false, nil)
		s.queue = own.Name
	} else {
		err = r.ensureQueue(ch)
	}
	for _, key := range r.keys {
		if err == nil {
			err = ch.QueueBind(s.queue, key, r.exchange, false, nil)
		}
	}
	if err == nil {
		err = ch.Qos(r.prefetch, 0, false)
	}
	if err == nil {
		s.deliveries, err = ch.Consume(s.queue, "", false, false, false, false, nil)
	}
	return err
}

// Started implements [transport.Receiver].
func (r *Receiver) Started() <-chan struct{} { return r.started.Done() }

// Close implements [transport.Receiver].
func (r *Receiver) Close(ctx context.Context) error {
	r.link.Stop(ctx)
	r.started.Set(false)
	return nil
}

// A subscription is a receiver on one channel. Acknowledgements belong to it, since
// on the next channel their tags mean other messages.
type subscription struct {
	queue      string
	channel    *amqp.Channel
	closed     <-chan *amqp.Error
	deliveries <-chan amqp.Delivery

	settled  atomic.Uint64 // the tag up to which all are acknowledged
	advanced wait.Signal
}

// serve returns when the connection has ended, or has been closed because ctx has.
func (s *subscription) serve(ctx context.Context, c *conn, intake transport.Intake) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(c.life, cancel)()
	go func() {
		if closed := <-s.closed; closed != nil {
			c.end(closed)
		}
	}()
	var acker sync.WaitGroup
	acker.Go(func() { s.acknowledge(ctx) })
	if !s.deliver(ctx, intake) {
		c.end(errors.New("the broker ended the subscription; was the queue deleted?"))
	}
	acker.Wait()
	// The broker answers only after it has seen the acknowledgements.
	_, _ = s.channel.Close(), c.Close()
}

// deliver reports whether it ended because ctx did.
func (s *subscription) deliver(ctx context.Context, intake transport.Intake) bool {
	acks := ledger.Ledger[uint64]{Settle: func(tag uint64) {
		s.settled.Store(tag)
		s.advanced.Notify()
	}}
	for {
		select {
		case d, open := <-s.deliveries:
			if !open && !s.channel.IsClosed() {
				return false
			} else if !open {
				<-ctx.Done() // once the reason is known
				return true
			}
			if intake.Deliver(ctx, transport.Delivery{Envelope: envelopeOf(&d), Ack: acks.Add(d.DeliveryTag)}) != nil {
				return true
			}
		case <-ctx.Done():
			return true
		}
	}
}

// acknowledge sends one frame for all that has been settled since the last, and a last one when ctx ends.
func (s *subscription) acknowledge(ctx context.Context) {
	var sent uint64
	for last := false; !last; {
		last = s.advanced.Until(ctx, func() bool { return s.settled.Load() > sent }) != nil
		if tag := s.settled.Load(); tag > sent {
			sent = tag
			if s.channel.Ack(tag, true) != nil {
				return // the broker delivers them again
			}
		}
	}
}
