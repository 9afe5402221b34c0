package session

import (
	"context"
	"crypto/tls"
	"log/slog"
	"net"

	"github.com/bridgectl/bridgectl/clock"
	"github.com/bridgectl/bridgectl/internal/wait"
	"github.com/bridgectl/bridgectl/transport"
)

// A Conn is the session's side of one connection. As a context it ends with the
// connection, and its cause says why.
type Conn struct {
	context.Context
	// Drop ends the connection. The session then dials again.
	Drop context.CancelCauseFunc
	// Open outlasts the connection, and ends when its receiver or sender has closed.
	Open  context.Context
	Clock clock.Clock
	Log   *slog.Logger

	end      *end
	cleanups []func()
}

// Dial returns a socket that closes with the connection. It has TLS unless config is nil.
func (c *Conn) Dial(address string, config *tls.Config) (net.Conn, error) {
	socket, err := new(net.Dialer).DialContext(c, "tcp", address)
	if err != nil {
		return nil, err
	}
	context.AfterFunc(c, func() { socket.Close() })
	if config == nil {
		return socket, nil
	}
	config = config.Clone()
	config.ServerName, _, _ = net.SplitHostPort(address) // it has just been dialed
	secure := tls.Client(socket, config)
	return secure, secure.HandshakeContext(c)
}

// Cleanup has f called after the connection has ended. Call it while dialing.
func (c *Conn) Cleanup(f func()) { c.cleanups = append(c.cleanups, f) }

func (c *Conn) close() {
	c.Drop(nil)
	for _, f := range c.cleanups {
		f()
	}
}

// Bind returns a context that also ends with the connection.
func (c *Conn) Bind(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancelCause(ctx)
	stop := context.AfterFunc(c, func() { cancel(context.Cause(c)) })
	return ctx, func() {
		stop()
		cancel(nil)
	}
}

// Serve is the [Serve] of a connection that has nothing to read, and no goodbye to say.
func (c *Conn) Serve(ctx context.Context) error {
	select {
	case <-ctx.Done():
	case <-c.Done():
	}
	return context.Cause(c)
}

// Up reports that a receiver has all it needs, with its subscriptions.
func (c *Conn) Up(topics ...string) {
	c.Log.Info("connected")
	c.Report(transport.Connected, transport.Health{Connected: true, Subscribed: true, ActiveTopics: topics})
}

// Report is Up for a receiver that gets there in steps.
func (c *Conn) Report(kind transport.EventKind, h transport.Health) {
	c.end.state.Report(kind, h)
	if h.Subscribed {
		c.end.started.Set(true)
	}
}

// A Current holds the latest connection of an end. Its zero value has none.
type Current[C interface{ Err() error }] struct {
	mu   wait.Guard
	conn *C
}

// Set replaces the connection.
func (c *Current[C]) Set(conn C) { c.mu.Change(func() { c.conn = &conn }) }

// Await returns the connection, once there is one that has not ended.
func (c *Current[C]) Await(ctx context.Context) (conn C, err error) {
	err = c.mu.Until(ctx, func() bool {
		if c.conn == nil {
			return false
		}
		conn = *c.conn
		return conn.Err() == nil
	})
	return conn, err
}
