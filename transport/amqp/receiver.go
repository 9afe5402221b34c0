package amqp

import (
	"cmp"
	"context"
	"errors"
	"math"
	"net/url"
	"slices"
	"strings"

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
	formerQueue string // to move from, if it is there
	ephemeral   bool
	returns     session.Returns
}

// deliveryLimit is how often a quorum queue lets a message come back, by default.
const deliveryLimit = 20

// NewReceiver returns a receiver of the queue that u names. With the parameter
// exchange it binds the queue by each routing_key and, if none is named, makes one
// of its own. Its other parameters are a sender's, and prefetch.
func NewReceiver(u *url.URL, opts transport.Options) (*Receiver, error) {
	p := params.Parse(u.RawQuery, opts.Dir)
	r := &Receiver{broker: newBroker(u, p), keys: p.All("routing_key"), prefetch: p.Int("prefetch", 2*window, 1, math.MaxUint16)}
	r.receives, r.ephemeral, r.returns.UsualLimit = true, opts.Ephemeral, deliveryLimit
	switch {
	case r.exchange == "" && r.keys != nil:
		p.Fail(errors.New("the URL parameter routing_key needs exchange"))
	case r.exchange != "" && r.keys == nil:
		r.keys = []string{"#"}
	}
	caps := transport.Capabilities{Address: r.addressOf(r.keys...), KeepsBacklog: r.queue == "" && !opts.Ephemeral, Pressure: r.returns.Pressure}
	if caps.KeepsBacklog {
		r.queue, r.declare = "bridgectl."+cmp.Or(opts.Route, r.exchange), cmp.Or(r.declare, "classic")
		if former := "bridgectl." + opts.FormerRoute; opts.FormerRoute != "" && former != r.queue && len(former) <= maxName {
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
	queue, err := r.bindQueue(ch)
	if err != nil {
		return nil, err
	}
	former, err := r.unbindFormer(c)
	if err != nil {
		return nil, err
	}
	r.returns.Reset()
	reader := &reader{conn: c, r: r, intake: intake}
	first, err := reader.subscribe(cmp.Or(former, queue))
	return func(ctx context.Context) error {
		c.Up(queue)
		ctx, cancel := c.Bind(ctx)
		defer cancel()
		if former == "" {
			first.consume(ctx)
		} else {
			reader.move(ctx, first, queue)
		}
		_ = c.client.Close() // there is nothing left to lose
		return context.Cause(c)
	}, err
}

// bindQueue returns the name of the queue to consume, which it makes if need be.
func (r *Receiver) bindQueue(ch *amqp.Channel) (name string, err error) {
	defer ch.Close()
	queue := amqp.Queue{Name: r.queue}
	if r.queue == "" {
		queue, err = ch.QueueDeclare("", false, true, true, false, nil)
	} else {
		err = r.ensureQueue(ch, r.queue)
	}
	for _, key := range r.keys {
		if err == nil {
			err = ch.QueueBind(queue.Name, key, r.exchange, false, nil)
		}
	}
	return queue.Name, err
}
