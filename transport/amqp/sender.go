package amqp

import (
	"cmp"
	"context"
	"errors"
	"net/url"
	"slices"
	"sync/atomic"

	amqp "github.com/rabbitmq/amqp091-go"

	"github.com/bridgectl/bridgectl/transport"
	"github.com/bridgectl/bridgectl/transport/driver"
)

// A Sender publishes persistent messages, pipelined, and waits for their confirms.
type Sender struct {
	transport.Session
	broker
	key string // or "" for each message's subject

	link    *driver.Link
	current driver.Slot[*publisher]
	// proven is the largest payload that the broker has taken. A larger one goes
	// alone, since a broker that finds it too large fails all that is unconfirmed.
	proven atomic.Int64
}

// NewSender returns a sender to the queue that u names or, with the parameter
// exchange, to that, by routing_key or else by each message's subject. Its other
// parameters are vhost, declare, heartbeat, timeout and, for amqps, ca, cert and key.
func NewSender(u *url.URL, opts driver.Options) (*Sender, error) {
	p := driver.NewParams(u.RawQuery)
	s := &Sender{broker: newBroker(u, p), key: p.String("routing_key")}
	if s.queue != "" && (s.exchange != "" || s.key != "") || s.queue == "" && s.declare != "" {
		p.Fail(errors.New("a target is either a queue, with or without declare, or an exchange, with or without routing_key"))
	}
	s.key = cmp.Or(s.key, s.queue)
	s.link = driver.NewLink(s.address, opts)
	s.Session = s.link
	return s, p.Err()
}

// Open implements [transport.Sender].
func (s *Sender) Open(ctx context.Context) error { return s.link.Start(ctx, s.run) }

func (s *Sender) run(ctx, abort context.Context) error {
	c, err := s.connect(ctx, abort, s.link.Clock, func(ch *amqp.Channel) error {
		defer ch.Close()
		if s.queue != "" {
			return s.ensureQueue(ch)
		}
		return ch.ExchangeDeclarePassive(s.exchange, "", false, false, false, false, nil)
	})
	if err != nil {
		return err
	}
	defer c.end(nil)
	s.proven.Store(surelyTaken)
	defer s.current.Fill(newPublisher(s, c))()
	s.link.Up()
	for blocks := c.NotifyBlocked(make(chan amqp.Blocking, 1)); ; {
		select {
		case block, open := <-blocks:
			if !open {
				blocks = nil
			} else if block.Active {
				s.link.Log.Warn("the broker takes no messages for now", "reason", block.Reason)
			}
		case <-ctx.Done():
			return nil // with nothing owed to the broker, and one that blocks would not answer a goodbye
		case <-c.life.Done():
			return context.Cause(c.life)
		}
	}
}

// surelyTaken is a size that no broker refuses.
const surelyTaken = 4 << 10

// Send implements [transport.Sender].
func (s *Sender) Send(ctx context.Context, batch []transport.Envelope) []error {
	p, err := s.current.Await(ctx)
	if err != nil {
		return transport.FailFrom(nil, len(batch), 0, err)
	}
	unproven := func(pub *publication) bool { return int64(len(pub.Body)) > s.proven.Load() }
	return driver.SendInParts(batch,
		func(e transport.Envelope) (*publication, error) {
			return publicationOf(e, cmp.Or(s.key, e.Subject), p.Config.FrameSize)
		},
		func(group []*publication, next *publication) bool { return !unproven(group[0]) && !unproven(next) },
		func(group []*publication) []error {
			outcomes := p.publish(ctx, group)
			if outcomes[0] == nil && unproven(group[0]) {
				s.proven.Store(int64(len(group[0].Body)))
			}
			return outcomes
		})
}

const window = 512

// Window implements [transport.Sender].
func (*Sender) Window() int { return window }

// Close implements [transport.Sender].
func (s *Sender) Close(ctx context.Context) error {
	s.link.Stop(ctx)
	return nil
}

// Feeds implements [transport.Feeder]. It knows of no binding but the receiver's own, to every key or to this one.
func (s *Sender) Feeds(from transport.Receiver) func(subject string) bool {
	r, ok := from.(*Receiver)
	switch {
	case !ok || !driver.SameAddress(r.address, s.address) || r.vhost != s.vhost:
		return nil
	case s.queue != "" || r.exchange != s.exchange:
		return driver.FeedsIf(s.queue != "" && r.queue == s.queue)
	case s.key != "" || slices.Contains(r.keys, "#"):
		return driver.FeedsIf(slices.Contains(r.keys, "#") || slices.Contains(r.keys, s.key))
	}
	return func(subject string) bool { return subject != "" && slices.Contains(r.keys, subject) }
}
