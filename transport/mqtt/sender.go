package mqtt

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/url"
	"strings"

	"github.com/eclipse/paho.golang/packets"

	"github.com/bridgectl/bridgectl/transport"
	"github.com/bridgectl/bridgectl/transport/driver"
)

// A Sender publishes messages, pipelined and in order.
type Sender struct {
	transport.Session
	broker
	topic   string // or "" for each message's subject
	link    *driver.Link
	current driver.Slot[*publisher]
}

// NewSender returns a sender to the topic in u's path or, if it has none, to each
// message's subject. Its parameters are qos, client_id, keepalive, timeout and,
// for mqtts, ca, cert and key.
func NewSender(u *url.URL, opts transport.Options) (*Sender, error) {
	p := driver.NewParams(u.RawQuery)
	s := &Sender{broker: newBroker(u, p), topic: strings.TrimPrefix(u.Path, "/")}
	if err := checkTopic(s.topic); s.topic != "" && err != nil {
		p.Fail(fmt.Errorf("%w; leave the topic out to keep each message's own", err))
	}
	// It has no session to find again, and must not take over that of a twin.
	s.nameClient(opts.Route, "to", rand.Text())
	s.link = driver.NewLink(s.address, opts)
	s.Session = s.link
	return s, p.Err()
}

// Open implements [transport.Sender].
func (s *Sender) Open(ctx context.Context) error { return s.link.Start(ctx, s.run) }

func (s *Sender) run(ctx, abort context.Context) error {
	c, err := s.connect(ctx, s.link.Clock, &packets.Connect{CleanStart: true, Properties: new(packets.Properties)})
	if err != nil {
		return err
	}
	if most := valueOr(c.welcome.Properties.MaximumQOS, 2); s.qos > most {
		return errors.Join(fmt.Errorf("the broker has no QoS %d; to accept less, add ?qos=%d", s.qos, most), c.socket.Close())
	}
	p := newPublisher(c)
	defer s.current.Fill(p)()
	s.link.Up()
	return alarm(s.link, c.serve(ctx, abort, &packets.Disconnect{Properties: new(packets.Properties)}, p.handle))
}

// alarm logs a takeover as an error, since only an operator can end it.
func alarm(link *driver.Link, err error) error {
	if errors.Is(err, ErrTakenOver) {
		link.Log.Error("session taken over; is the route running twice?", "error", err)
	}
	return err
}

// Send implements [transport.Sender].
func (s *Sender) Send(ctx context.Context, batch []transport.Envelope) []error {
	p, err := s.current.Await(ctx)
	if err != nil {
		return transport.FailFrom(nil, len(batch), 0, err)
	}
	return p.publish(ctx, len(batch), func(i int) (*packets.Publish, error) {
		e := batch[i]
		e.Subject = cmp.Or(s.topic, e.Subject)
		packet, err := PublishFromEnvelope(e)
		if err == nil {
			packet.QoS = s.qos
			packet.Retain = packet.Retain && valueOr(p.welcome.Properties.RetainAvailable, 1) == 1
		}
		return packet, err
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

// Capabilities declares what it is and can do.
func (s *Sender) Capabilities() transport.Capabilities {
	address := s.addressOf("", s.topic)
	address.Subject = s.topic
	return transport.Capabilities{Address: address, Session: s}
}
