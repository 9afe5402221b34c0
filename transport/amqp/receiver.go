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

	amqp "github.com/rabbitmq/amqp091-go"

	"github.com/bridgectl/bridgectl/transport"
	"github.com/bridgectl/bridgectl/transport/internal/params"
	"github.com/bridgectl/bridgectl/transport/internal/session"
)

// A Receiver consumes a queue. It never requeues a message, since a quorum queue
// discards one that comes back too often: it holds it until it is acknowledged.
type Receiver struct {
	*session.Receiver
	broker
	keys        []string // that bind the queue to the exchange
	prefetch    int
	formerQueue string // to go on with, if it is there and the receiver's own is not
}

// NewReceiver returns a receiver of the queue that u names. With the parameter
// exchange it binds the queue by each routing_key and, if none is named, makes one
// of its own. Its other parameters are a sender's, and prefetch.
func NewReceiver(u *url.URL, opts transport.Options) (*Receiver, error) {
	p := params.Parse(u.RawQuery)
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
		if former := "bridgectl." + opts.FormerRoute; opts.FormerRoute != "" && len(former) <= maxName {
			r.formerQueue = former
		}
	}
	if !slices.Contains(r.keys, "#") {
		caps.Address.Receives = r.bound
	}
	caps.Address.Direct = r.server("", r.queue)
	caps.Consumes = r.queue != "" // a queue with no name is the receiver's alone
	r.checkNames(p, r.keys...)
	r.Receiver = session.NewReceiver(session.Config{Capabilities: caps, Options: opts, Peer: r.address, Timeout: r.timeout}, session.Streaming(r.dial))
	return r, p.Err()
}

// bound knows of no binding but the receiver's own, and takes the exchange for one of the type topic.
func (r *Receiver) bound(key string) bool {
	return slices.ContainsFunc(r.keys, func(binding string) bool { return matches(strings.Split(binding, "."), strings.Split(key, ".")) })
}

// matches reports whether a key fits a binding, in which * is one word and # any number of them.
func matches(binding, key []string) bool {
	switch {
	case len(binding) == 0:
		return len(key) == 0
	case binding[0] == "#":
		return matches(binding[1:], key) || len(key) > 0 && matches(binding, key[1:])
	}
	return len(key) > 0 && (binding[0] == "*" || binding[0] == key[0]) && matches(binding[1:], key[1:])
}

func (r *Receiver) dial(sc *session.Conn, intake transport.Intake) (session.Serve, error) {
	c, ch, err := r.connect(sc)
	if err != nil {
		return nil, err
	}
	closed := ch.NotifyClose(make(chan *amqp.Error, 1))
	queue, err := r.findQueue(c, ch)
	if err != nil {
		return nil, err
	}
	for _, key := range r.keys {
		if err := ch.QueueBind(queue, key, r.exchange, false, nil); err != nil {
			return nil, err
		}
	}
	if err := ch.Qos(r.prefetch, 0, false); err != nil {
		return nil, err
	}
	deliveries, err := ch.Consume(queue, "", false, false, false, false, nil)
	return func(ctx context.Context) error {
		go func() {
			if why := <-closed; why != nil {
				c.Drop(why)
			}
		}()
		c.Up(queue)
		consume(ctx, c, ch, deliveries, intake)
		return context.Cause(c)
	}, err
}

// findQueue returns the name of the queue to consume, which it makes if need be.
func (r *Receiver) findQueue(c *conn, ch *amqp.Channel) (string, error) {
	if r.queue == "" {
		own, err := ch.QueueDeclare("", false, true, true, false, nil)
		return own.Name, err
	}
	if r.formerQueue != "" {
		for _, name := range []string{r.queue, r.formerQueue} {
			if found, err := c.hasQueue(name); found || err != nil {
				return name, err
			}
		}
	}
	return r.queue, r.ensureQueue(ch, r.queue)
}

// hasQueue asks on a channel of its own, since the broker says no by closing that.
func (c *conn) hasQueue(name string) (bool, error) {
	ch, err := c.client.Channel()
	if err != nil {
		return false, err
	}
	defer ch.Close()
	_, err = ch.QueueDeclarePassive(name, true, false, false, false, nil)
	if no, ok := errors.AsType[*amqp.Error](err); ok && (no.Code == amqp.NotFound || no.Code == amqp.AccessRefused) {
		return false, nil
	}
	return err == nil, err
}

// consume returns when the connection has ended, or has been closed because ctx has.
// Acknowledgements belong to the channel, since on the next their tags mean other messages.
func consume(ctx context.Context, c *conn, ch *amqp.Channel, deliveries <-chan amqp.Delivery, intake transport.Intake) {
	ctx, cancel := c.Bind(ctx)
	defer cancel()
	acks := session.NewAcks[uint64](0)
	var acker sync.WaitGroup
	acker.Go(func() {
		for tag := range acks.Positions(ctx) {
			_ = ch.Ack(tag, true) // if it fails, the broker delivers them again
		}
	})
	for ctx.Err() == nil {
		select {
		case d, open := <-deliveries:
			if open {
				_ = intake.Deliver(ctx, transport.Delivery{Envelope: envelopeOf(&d), Ack: acks.Add(d.DeliveryTag)}) // it fails only when ctx ends
				continue
			}
			if !ch.IsClosed() {
				c.Drop(errors.New("the broker ended the subscription; was the queue deleted?"))
			}
			<-ctx.Done() // once the reason is known
		case <-ctx.Done():
		}
	}
	acker.Wait()
	// The broker answers only after it has seen the acknowledgements.
	_, _ = ch.Close(), c.client.Close()
}
