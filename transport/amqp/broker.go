package amqp

import (
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	amqp "github.com/rabbitmq/amqp091-go"

	"github.com/bridgectl/bridgectl/internal/netaddr"
	"github.com/bridgectl/bridgectl/transport"
	"github.com/bridgectl/bridgectl/transport/internal/params"
	"github.com/bridgectl/bridgectl/transport/internal/session"
)

// A broker is what a receiver's and a sender's URL have in common.
type broker struct {
	scheme          string
	address, vhost  string
	queue, exchange string
	declare         string // the type of the queue, if it is to be made
	tls             *tls.Config
	sasl            []amqp.Authentication
	receives        bool

	heartbeat, timeout time.Duration
}

// maxName is the length of a short string, which names and most properties are.
const maxName = 255

func newBroker(u *url.URL, p *params.Reader) broker {
	b := broker{
		scheme: u.Scheme, address: netaddr.HostPort(u, "5672"),
		vhost: p.String("vhost"), queue: p.String("queue"), exchange: p.String("exchange"), declare: p.String("declare"),
		heartbeat: p.Duration("heartbeat", 10*time.Second), timeout: p.Duration("timeout", 30*time.Second),
	}
	// The path is the queue, unless a parameter says where to go. Then it is the
	// virtual host, as in the URLs that brokers hand out.
	switch path := strings.TrimPrefix(u.Path, "/"); {
	case b.queue == "" && b.exchange == "":
		b.queue = path
	case b.vhost == "":
		b.vhost = path
	case path != "":
		p.Fail(errors.New("the URL names its virtual host twice: in its path, and as vhost"))
	}
	b.vhost = cmp.Or(b.vhost, "/")

	password, _ := u.User.Password()
	b.sasl = []amqp.Authentication{&amqp.PlainAuth{Username: u.User.Username(), Password: password}}
	if u.User == nil {
		b.sasl[0] = &amqp.PlainAuth{Username: "guest", Password: "guest"}
	}
	if u.Scheme == "amqps" {
		b.address, b.tls = netaddr.HostPort(u, "5671"), p.ClientTLS()
		if u.User == nil && b.tls.Certificates != nil {
			b.sasl = append([]amqp.Authentication{&amqp.ExternalAuth{}}, b.sasl...)
		}
	}
	switch {
	case u.Hostname() == "":
		p.Fail(errors.New("the URL has no host"))
	case b.queue == "" && b.exchange == "":
		p.Fail(errors.New("the URL names no queue and no exchange; write amqp://host/QUEUE, or add ?exchange=NAME"))
	case b.declare != "" && b.declare != "classic" && b.declare != "quorum":
		p.Fail(errors.New("the URL parameter declare must be classic or quorum"))
	case b.heartbeat < time.Second:
		p.Fail(errors.New("the URL parameter heartbeat must be at least 1s"))
	}
	return b
}

// checkNames refuses a name that the library would cut short.
func (b *broker) checkNames(p *params.Reader, keys ...string) {
	if slices.ContainsFunc(append([]string{b.queue, b.exchange, b.vhost}, keys...), func(name string) bool { return len(name) > maxName }) {
		p.Fail(fmt.Errorf("a name or a routing key is over %d bytes", maxName))
	}
}

// A conn is one connection to a broker. The library's calls take no context, so
// to end one, the connection is dropped.
type conn struct {
	*session.Conn
	client *amqp.Connection
	socket *socket
}

// connect returns a connection, and a channel of it.
func (b *broker) connect(sc *session.Conn) (*conn, *amqp.Channel, error) {
	raw, err := sc.Dial(b.address, b.tls)
	if err != nil {
		return nil, nil, err
	}
	if b.receives {
		raw = newLenient(raw)
	}
	c := &conn{Conn: sc, socket: &socket{Conn: raw}}
	properties := amqp.NewConnectionProperties()
	properties.SetClientConnectionName("bridgectl")
	c.client, err = amqp.Open(c.socket, amqp.Config{SASL: b.sasl, Vhost: b.vhost, Heartbeat: b.heartbeat, Locale: "en_US", Properties: properties})
	if err != nil {
		return nil, nil, err
	}
	closed := c.client.NotifyClose(make(chan *amqp.Error, 1))
	go func() { c.Drop(reason(<-closed)) }()
	ch, err := c.client.Channel()
	return c, ch, err
}

// ensureQueue makes a durable queue if the URL asks for that, and otherwise checks that it is there.
func (b *broker) ensureQueue(ch *amqp.Channel, name string) (err error) {
	if b.declare == "" {
		_, err = ch.QueueDeclarePassive(name, true, false, false, false, nil)
	} else {
		_, err = ch.QueueDeclare(name, true, false, false, false, amqp.Table{amqp.QueueTypeArg: b.declare})
	}
	return err
}

// reason words what the library reports at the end of a connection or a channel.
func reason(closed *amqp.Error) error {
	if closed == nil {
		return amqp.ErrClosed
	}
	return closed
}

// addressOf returns the address of the queue and the exchange that the URL names, with some routing keys.
func (b *broker) addressOf(keys ...string) transport.Address {
	a := transport.Address{
		Identity: fmt.Sprintf("%s %q", b.server(b.exchange, b.queue), slices.Compact(slices.Sorted(slices.Values(keys)))),
		Display:  b.scheme + "://" + b.address + "/" + b.queue,
		Server:   b.server("", b.queue),
	}
	if b.exchange != "" {
		a.Display = b.scheme + "://" + b.address + "?exchange=" + b.exchange
		a.Server = b.server(b.exchange, "")
	}
	return a
}

func (b *broker) server(exchange, queue string) string {
	return fmt.Sprintf("amqp://%s %q %q %q", netaddr.Canonical(b.address), b.vhost, exchange, queue)
}
