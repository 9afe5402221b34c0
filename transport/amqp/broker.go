// Package amqp is the transport for amqp:// and amqps://: AMQP 0-9-1, as RabbitMQ speaks it.
package amqp

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/url"
	"slices"
	"strings"
	"time"

	amqp "github.com/rabbitmq/amqp091-go"

	"github.com/bridgectl/bridgectl/clock"
	"github.com/bridgectl/bridgectl/internal/netaddr"
	"github.com/bridgectl/bridgectl/transport"
	"github.com/bridgectl/bridgectl/transport/driver"
)

// A broker is what a receiver's and a sender's URL have in common.
type broker struct {
	scheme          string
	address, vhost  string
	queue, exchange string
	declare         string // the type of the queue, if it is to be made
	tls             *tls.Config
	sasl            []amqp.Authentication

	heartbeat, timeout time.Duration
}

// maxName is the length of a short string, which names and most properties are.
const maxName = 255

func newBroker(u *url.URL, p *driver.Params) broker {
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
		b.tls.ServerName = u.Hostname()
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
func (b *broker) checkNames(p *driver.Params, keys ...string) {
	if slices.ContainsFunc(append([]string{b.queue, b.exchange, b.vhost}, keys...), func(name string) bool { return len(name) > maxName }) {
		p.Fail(fmt.Errorf("a name or a routing key is over %d bytes", maxName))
	}
}

// A conn is one connection to a broker. The library's calls take no context, so
// to end one, its socket is closed.
type conn struct {
	*amqp.Connection
	socket *socket
	life   context.Context
	end    context.CancelCauseFunc
}

// connect returns a connection once prepare has succeeded on a channel of it. The
// connection lasts until it breaks, is ended, or abort is.
func (b *broker) connect(ctx, abort context.Context, clk clock.Clock, prepare func(*amqp.Channel) error) (*conn, error) {
	ctx, cancel := clk.WithTimeout(ctx, b.timeout)
	defer cancel()
	raw, err := new(net.Dialer).DialContext(ctx, "tcp", b.address)
	if err != nil {
		return nil, err
	}
	c := &conn{socket: &socket{Conn: raw}}
	if b.tls != nil {
		c.socket.Conn = tls.Client(raw, b.tls)
	}
	c.life, c.end = context.WithCancelCause(abort)
	context.AfterFunc(c.life, func() { raw.Close() })

	inTime := context.AfterFunc(ctx, func() { c.end(fmt.Errorf("the broker did not answer within %s", b.timeout)) })
	err = b.open(c, prepare)
	if !inTime() {
		<-c.life.Done()
		err = context.Cause(c.life)
	}
	if err != nil {
		c.end(err)
		return nil, err
	}
	closed := c.NotifyClose(make(chan *amqp.Error, 1))
	go func() { c.end(reason(<-closed)) }()
	return c, nil
}

func (b *broker) open(c *conn, prepare func(*amqp.Channel) error) (err error) {
	properties := amqp.NewConnectionProperties()
	properties.SetClientConnectionName("bridgectl")
	c.Connection, err = amqp.Open(c.socket, amqp.Config{SASL: b.sasl, Vhost: b.vhost, Heartbeat: b.heartbeat, Locale: "en_US", Properties: properties})
	if err != nil {
		return err
	}
	ch, err := c.Channel()
	if err != nil {
		return err
	}
	return prepare(ch)
}

// ensureQueue makes a durable queue if the URL asks for that, and otherwise checks that it is there.
func (b *broker) ensureQueue(ch *amqp.Channel) (err error) {
	if b.declare == "" {
		_, err = ch.QueueDeclarePassive(b.queue, true, false, false, false, nil)
	} else {
		_, err = ch.QueueDeclare(b.queue, true, false, false, false, amqp.Table{amqp.QueueTypeArg: b.declare})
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
