package servicebus

import (
	"context"
	"errors"
	"net"
	"sync/atomic"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/azidentity"
	"github.com/Azure/azure-sdk-for-go/sdk/messaging/azservicebus"

	"github.com/bridgectl/bridgectl/transport/internal/session"
)

// A conn is a client that has only ever one socket. Left to itself the SDK
// would notice a broken one only in a call, and reconnect unseen, on its own timers.
type conn struct {
	*session.Conn
	namespace
	client *azservicebus.Client
	dialed atomic.Bool
}

var errClosed = errors.New("the connection was closed")

// newConn connects on first use. Every call has had its answer or is given up by
// the time that it ends, so there is no goodbye to wait for.
func newConn(sc *session.Conn, n namespace) (*conn, error) {
	c := &conn{Conn: sc, namespace: n}
	if err := c.newClient(); err != nil {
		return nil, err
	}
	c.Cleanup(func() { _ = c.client.Close(c) }) // it ends the SDK's goroutines
	return c, nil
}

// call gives f until the timeout, the end of ctx or that of the connection.
func (c *conn) call(ctx context.Context, f func(context.Context) error) error {
	ctx, cancel := c.Clock.WithTimeout(ctx, c.timeout)
	defer cancel()
	defer context.AfterFunc(c, cancel)()
	err := f(ctx)
	if errors.Is(err, context.Canceled) && c.Err() != nil {
		return context.Cause(c)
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

func (c *conn) dial(context.Context, azservicebus.NewWebSocketConnArgs) (net.Conn, error) {
	if c.dialed.Swap(true) {
		c.Drop(errClosed)
		return nil, context.Cause(c)
	}
	raw, err := c.Dial(c.hostPort(), c.tls)
	if err != nil {
		return nil, err
	}
	if c.receives {
		raw = newMender(raw)
	}
	return socket{raw, c.Drop}, nil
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
