package amqp

import (
	"cmp"
	"context"
	"errors"
	"net/url"
	"time"

	amqp "github.com/rabbitmq/amqp091-go"

	"github.com/bridgectl/bridgectl/transport"
	"github.com/bridgectl/bridgectl/transport/driver"
)

// A Sender publishes persistent messages, pipelined, and waits for their confirms.
type Sender struct {
	transport.Session
	broker
	place transport.Address
	key   string // or "" for each message's subject

	link    *driver.Link
	current driver.Slot[*publisher]
}

// NewSender returns a sender to the queue that u names or, with the parameter
// exchange, to that, by routing_key or else by each message's subject. Its other
// parameters are vhost, declare, heartbeat, timeout and, for amqps, ca, cert and key.
func NewSender(u *url.URL, opts transport.Options) (*Sender, error) {
	p := driver.NewParams(u.RawQuery)
	s := &Sender{broker: newBroker(u, p), key: p.String("routing_key")}
	if s.queue != "" && (s.exchange != "" || s.key != "") || s.queue == "" && s.declare != "" {
		p.Fail(errors.New("a target is either a queue, with or without declare, or an exchange, with or without routing_key"))
	}
	s.place = s.addressOf()
	if s.key != "" {
		s.place = s.addressOf(s.key)
		s.place.Subject = s.key
	}
	s.key = cmp.Or(s.key, s.queue)
	s.checkNames(p, s.key)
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
			defer s.link.Clock.AfterFunc(farewell, func() { c.end(nil) }).Stop()
			return c.Close()
		case <-c.life.Done():
			return context.Cause(c.life)
		}
	}
}

// farewell is how long a goodbye may take. Nothing is owed to the broker by then,
// and one that is short of memory does not answer.
const farewell = time.Second

// Send implements [transport.Sender].
func (s *Sender) Send(ctx context.Context, batch []transport.Envelope) []error {
	p, err := s.current.Await(ctx)
	if err != nil {
		return transport.FailFrom(nil, len(batch), 0, err)
	}
	return driver.SendInParts(batch,
		func(e transport.Envelope) (*publication, error) {
			return publicationOf(e, cmp.Or(s.key, e.Subject), p.Config.FrameSize)
		},
		func(group []*publication, next *publication) bool { return p.isProven(group[0]) && p.isProven(next) },
		func(group []*publication) []error { return p.publish(ctx, group) })
}

const window = 512

// Window implements [transport.Sender].
func (*Sender) Window() int { return window }

// Close implements [transport.Sender].
func (s *Sender) Close(ctx context.Context) error {
	s.link.Stop(ctx)
	return nil
}

// Capabilities declares what it is and can do.
func (s *Sender) Capabilities() transport.Capabilities {
	return transport.Capabilities{Address: s.place, Session: s}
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
