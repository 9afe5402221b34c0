package mqtt

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"github.com/eclipse/paho.golang/packets"

	"github.com/bridgectl/bridgectl/transport"
	"github.com/bridgectl/bridgectl/transport/internal/params"
	"github.com/bridgectl/bridgectl/transport/internal/session"
)

// A Sender publishes messages, pipelined and in order.
type Sender struct {
	*session.Sender
	broker
	topic string       // or "" for each message's subject
	quota atomic.Int32 // of the latest connection

	// These are for MQTT 3.1.1.
	repeats   repeats
	cautioned atomic.Bool
}

// NewSender returns a sender to the topic in u's path or, if it has none, to each
// message's subject. Its parameters are version, qos, client_id, keepalive, timeout,
// send_timeout and, for mqtts, ca, cert and key.
func NewSender(u *url.URL, opts transport.Options) (*Sender, error) {
	p := params.Parse(u.RawQuery, opts.Dir)
	s := &Sender{broker: newBroker(u, p), topic: strings.TrimPrefix(u.Path, "/")}
	if err := checkTopic(s.topic); s.topic != "" && err != nil {
		p.Fail(fmt.Errorf("%w; leave the topic out to keep each message's own", err))
	}
	// It has no session to find again, and must not take over that of a twin.
	s.clientID = cmp.Or(s.clientID, s.deriveID(opts.Route, "to", rand.Text()))
	config := session.Config{Options: opts, Peer: s.address, Timeout: s.timeout}
	config.Capabilities.Address = s.addressOf("", s.topic)
	config.Capabilities.Address.Subject = s.topic
	config.Capabilities.NoHeaders = s.v311
	config.Capabilities.Quota = func() int { return int(s.quota.Load()) }
	s.quota.Store(usualQuota)
	s.cautioned.Store(opts.Ephemeral) // a tester sees for itself what arrives
	s.Sender = session.NewSender(config, session.Target{Window: window, Timeout: p.Duration("send_timeout", 30*time.Second), Dial: s.dial})
	return s, p.Err()
}

func (s *Sender) dial(sc *session.Conn) (session.Publisher, error) {
	c, err := s.connect(sc, &packets.Connect{ClientID: s.clientID, CleanStart: true, Properties: new(packets.Properties)})
	if err != nil {
		return nil, err
	}
	if most := valueOr(c.welcome.Properties.MaximumQOS, 2); s.qos > most {
		return nil, fmt.Errorf("the broker has no QoS %d; to accept less, add ?qos=%d", s.qos, most)
	}
	p := newPublisher(s, c)
	s.quota.Store(int32(cap(p.free)))
	if !s.v311 {
		return p, nil
	}
	if !s.cautioned.Swap(true) {
		c.Log.Warn("MQTT 3.1.1 carries no headers or IDs, and its broker may acknowledge a publish that it denies; use MQTT 5 if the broker has it")
	}
	return publisher311{p}, nil
}

const (
	window = 512
	// usualQuota stands in until the broker has told its own. It is Mosquitto's.
	usualQuota = 20
)
