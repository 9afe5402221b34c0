package amqp

import (
	"cmp"
	"errors"
	"net/url"
	"sync/atomic"

	"github.com/bridgectl/bridgectl/transport"
	"github.com/bridgectl/bridgectl/transport/internal/params"
	"github.com/bridgectl/bridgectl/transport/internal/session"
)

// A Sender publishes persistent messages, pipelined, and waits for their confirms.
type Sender struct {
	*session.Sender
	broker
	key string // or "" for each message's subject
	// singly is how many messages are still to go alone. A message that makes the
	// broker close a channel fails its unconfirmed neighbours, which then arrive twice.
	singly atomic.Int64
}

// NewSender returns a sender to the queue that u names or, with the parameter
// exchange, to that, by routing_key or else by each message's subject. Its other
// parameters are vhost, declare, heartbeat, timeout and, for amqps, ca, cert and key.
func NewSender(u *url.URL, opts transport.Options) (*Sender, error) {
	p := params.Parse(u.RawQuery, opts.Dir)
	s := &Sender{broker: newBroker(u, p), key: p.String("routing_key")}
	if s.queue != "" && (s.exchange != "" || s.key != "") || s.queue == "" && s.declare != "" {
		p.Fail(errors.New("a target is either a queue, with or without declare, or an exchange, with or without routing_key"))
	}
	config := session.Config{Options: opts, Peer: s.address, Timeout: s.timeout}
	config.Capabilities.Address = s.addressOf()
	if s.key != "" {
		config.Capabilities.Address = s.addressOf(s.key)
		config.Capabilities.Address.Subject = s.key
	}
	s.key = cmp.Or(s.key, s.queue)
	s.checkNames(p, s.key)
	s.Sender = session.NewSender(config, session.Target{Window: window, Timeout: s.timeout, Dial: s.dial})
	return s, p.Err()
}

func (s *Sender) dial(sc *session.Conn) (session.Publisher, error) {
	c, ch, err := s.connect(sc)
	if err != nil {
		return nil, err
	}
	defer ch.Close()
	if s.queue != "" {
		err = s.ensureQueue(ch, s.queue)
	} else {
		err = ch.ExchangeDeclarePassive(s.exchange, "", false, false, false, false, nil)
	}
	return newPublisher(s, c), err
}

const window = 512
