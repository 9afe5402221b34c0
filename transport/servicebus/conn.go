package servicebus

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"sync/atomic"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/azidentity"
	"github.com/Azure/azure-sdk-for-go/sdk/messaging/azservicebus"

	"github.com/bridgectl/bridgectl/clock"
	"github.com/bridgectl/bridgectl/internal/wait"
	"github.com/bridgectl/bridgectl/transport/driver"
)

// A conn is a client that has one socket in its life. Left to itself the SDK
// would notice a broken one only in a call, and reconnect unseen, on its own timers.
type conn struct {
	namespace
	client *azservicebus.Client
	clock  clock.Clock

	life    context.Context
	fail    context.CancelCauseFunc
	dialed  atomic.Bool
	retired wait.Latch // once its slot is empty
}

// links are what a receiver or a sender has on a conn.
type links interface {
	comparable
	base() *conn
}

func (c *conn) base() *conn { return c }

var errClosed = errors.New("the connection was closed")

// serve is a [driver.Connection]. Once connect has made its links, slot holds them
// until the connection ends. Every call has had its answer by then or is given up,
// so there is no goodbye to wait for.
func serve[L links](ctx context.Context, n namespace, link *driver.Link, slot *driver.Slot[L], connect func(context.Context, *conn) (L, error), topics ...string) error {
	c := &conn{namespace: n, clock: link.Clock}
	c.life, c.fail = context.WithCancelCause(ctx)
	if err := c.newClient(); err != nil {
		c.fail(err)
		return err
	}
	defer func() {
		c.fail(nil)
		_ = c.client.Close(c.life) // it ends the SDK's goroutines
	}()
	var l L
	err := c.call(ctx, func(ctx context.Context) (err error) {
		l, err = connect(ctx, c)
		return err
	})
	if err != nil {
		return err
	}
	defer c.retired.Set(true)
	defer slot.Fill(l)()
	link.Up(topics...)
	<-c.life.Done()
	return context.Cause(c.life)
}

// live returns a slot's links, once it has some whose connection has not ended.
func live[L links](ctx context.Context, slot *driver.Slot[L]) (L, error) {
	for {
		l, err := slot.Await(ctx)
		if err != nil || l.base().life.Err() == nil {
			return l, err
		}
		<-l.base().retired.Done()
	}
}

// call gives f until the timeout, the end of ctx or that of the connection.
func (c *conn) call(ctx context.Context, f func(context.Context) error) error {
	ctx, cancel := c.clock.WithTimeout(ctx, c.timeout)
	defer cancel()
	defer context.AfterFunc(c.life, cancel)()
	err := f(ctx)
	if errors.Is(err, context.Canceled) && c.life.Err() != nil {
		return context.Cause(c.life)
	}
	return err
}

func (c *conn) newClient() (err error) {
	options := &azservicebus.ClientOptions{
		ApplicationID:    "bridgectl",
		RetryOptions:     azservicebus.RetryOptions{MaxRetries: -1, RetryDelay: -1},
		NewWebSocketConn: c.dial, // the SDK speaks plain AMQP over whatever this returns
	}
	if c.connectionString != "" {
		c.client, err = azservicebus.NewClientFromConnectionString(c.connectionString, options)
		return err
	}
	chain, err := azidentity.NewDefaultAzureCredential(nil)
	if err != nil {
		return err
	}
	c.client, err = azservicebus.NewClient(c.host, credential{chain, c}, options)
	return err
}

func (c *conn) dial(ctx context.Context, _ azservicebus.NewWebSocketConnArgs) (net.Conn, error) {
	if c.dialed.Swap(true) {
		c.fail(errClosed)
		return nil, context.Cause(c.life)
	}
	dial := (&tls.Dialer{Config: c.tls}).DialContext
	if c.emulator {
		dial = new(net.Dialer).DialContext
	}
	raw, err := dial(ctx, "tcp", c.hostPort())
	if err != nil {
		return nil, err
	}
	context.AfterFunc(c.life, func() { _ = raw.Close() }) // the SDK may have closed it
	return socket{raw, c.fail}, nil
}

// A socket reports its end.
type socket struct {
	net.Conn
	fail context.CancelCauseFunc
}

func (s socket) Read(p []byte) (int, error) {
	n, err := s.Conn.Read(p)
	if err != nil {
		s.fail(err)
	}
	return n, err
}

func (s socket) Close() error {
	s.fail(errClosed)
	return s.Conn.Close()
}

// A credential gives up with its connection. The SDK asks with a context that never ends.
type credential struct {
	chain azcore.TokenCredential
	conn  *conn
}

func (c credential) GetToken(ctx context.Context, options policy.TokenRequestOptions) (token azcore.AccessToken, err error) {
	err = c.conn.call(ctx, func(ctx context.Context) (err error) {
		token, err = c.chain.GetToken(ctx, options)
		return err
	})
	return token, err
}
