package session

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/bridgectl/bridgectl/transport"
)

// ErrNoConfirm ends a send, and its connection, at the target's Timeout.
var ErrNoConfirm = errors.New("no confirm came")

// A Publisher is a protocol's connection to a target.
type Publisher interface {
	// Serve is its [Serve].
	Serve(ctx context.Context) error
	// Send is that of a [transport.Sender]. It calls progress, from any goroutine,
	// whenever a part of the batch has got through.
	Send(ctx context.Context, batch []transport.Envelope, progress func()) []error
}

// A Target is what a protocol provides for a sender.
type Target struct {
	Window int
	// Timeout is how long a send may make no progress. Then the connection is dropped.
	Timeout time.Duration
	// Prepare, if set, is called at each Open.
	Prepare func(context.Context) error
	Dial    func(*Conn) (Publisher, error)
}

// A Sender implements [transport.Sender] and [transport.Session].
type Sender struct {
	*end
	target  Target
	current Current[connection]
}

type connection struct {
	*Conn
	publisher Publisher
}

// NewSender returns a sender to a target.
func NewSender(config Config, target Target) *Sender {
	return &Sender{end: newEnd(config), target: target}
}

// Open implements [transport.Sender].
func (s *Sender) Open(ctx context.Context) error {
	if s.target.Prepare != nil {
		if err := s.target.Prepare(ctx); err != nil {
			return err
		}
	}
	return s.start(ctx, func(c *Conn) (Serve, error) {
		p, err := s.target.Dial(c)
		return func(ctx context.Context) error {
			s.current.Set(connection{c, p})
			c.Up()
			return p.Serve(ctx)
		}, err
	})
}

// Send implements [transport.Sender]. Its deadline starts once there is a connection.
func (s *Sender) Send(ctx context.Context, batch []transport.Envelope) []error {
	c, err := s.current.Await(ctx)
	if err != nil {
		return transport.FailFrom(nil, len(batch), 0, err)
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	deadline := s.clock.AfterFunc(s.target.Timeout, func() {
		if ctx.Err() == nil { // or a late answer has set the timer again
			err := fmt.Errorf("%w within %s", ErrNoConfirm, s.target.Timeout)
			c.Drop(err)
			cancel(err)
		}
	})
	defer deadline.Stop()
	return c.publisher.Send(ctx, batch, func() { deadline.Reset(s.target.Timeout) })
}

// Window implements [transport.Sender].
func (s *Sender) Window() int { return s.target.Window }

// Close implements [transport.Sender].
func (s *Sender) Close(ctx context.Context) error {
	s.background.Stop(ctx)
	return nil
}
