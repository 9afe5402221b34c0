package amqp

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	amqp "github.com/rabbitmq/amqp091-go"

	"github.com/bridgectl/bridgectl/transport"
	"github.com/bridgectl/bridgectl/transport/internal/session"
)

// A publisher gives each group of messages a channel to itself, so that a return,
// or the channel's end, can only be about that group.
type publisher struct {
	*conn
	s    *Sender
	busy chan struct{} // has an entry for each channel in use
	idle chan *channel
	// proven is the size of a payload that the broker has taken. A larger one goes
	// alone, since a broker that finds it too large fails all that is unconfirmed.
	proven atomic.Int64
}

type channel struct {
	*amqp.Channel
	returns <-chan amqp.Return
	closed  <-chan *amqp.Error
}

const maxChannels = 32

func newPublisher(s *Sender, c *conn) *publisher {
	n := min(maxChannels, c.client.Config.ChannelMax)
	return &publisher{conn: c, s: s, busy: make(chan struct{}, n), idle: make(chan *channel, n)}
}

// farewell is how long a goodbye may take. Nothing is owed to the broker by then,
// and one that is short of memory does not answer.
const farewell = time.Second

func (p *publisher) Serve(ctx context.Context) error {
	blocks := p.client.NotifyBlocked(make(chan amqp.Blocking, 1))
	go func() {
		for block := range blocks {
			if block.Active {
				p.Log.Warn("the broker takes no messages for now", "reason", block.Reason)
			}
		}
	}()
	if err := p.Conn.Serve(ctx); err != nil {
		return err
	}
	defer p.Clock.AfterFunc(farewell, func() { p.Drop(nil) }).Stop()
	return p.client.Close()
}

func (p *publisher) Send(ctx context.Context, batch []transport.Envelope, progress func()) []error {
	return session.SendInParts(batch,
		func(e transport.Envelope) (*publication, error) {
			return publicationOf(e, cmp.Or(p.s.key, e.Subject), p.client.Config.FrameSize)
		},
		func(group []*publication, next *publication) bool {
			return p.isProven(group[0]) && p.isProven(next) && p.s.singly.Load() <= 0
		},
		func(group []*publication) []error { return p.publish(ctx, group, progress) })
}

func (p *publisher) isProven(pub *publication) bool { return int64(len(pub.Body)) <= p.proven.Load() }

// publish returns an outcome for each message. The library's calls can block and
// take no context, so they have a goroutine, which ends with the connection at the latest.
func (p *publisher) publish(ctx context.Context, group []*publication, progress func()) []error {
	select {
	case p.busy <- struct{}{}:
	case <-ctx.Done():
		return all(group, context.Cause(ctx))
	}
	done := make(chan []error, 1)
	go func() {
		defer func() { <-p.busy }()
		done <- p.attempt(ctx, group, progress)
	}()
	select {
	case outcomes := <-done:
		return outcomes
	case <-ctx.Done():
		return all(group, context.Cause(ctx))
	}
}

func (p *publisher) attempt(ctx context.Context, group []*publication, progress func()) []error {
	ch, err := p.takeChannel()
	if err != nil {
		p.Drop(err)
		return all(group, context.Cause(p))
	}
	defer func() { p.idle <- ch }()
	if ctx.Err() != nil {
		return all(group, context.Cause(ctx))
	}
	outcomes := p.confirm(ch, group, progress)
	if outcomes[0] == nil {
		p.s.singly.Add(-1)
	}
	if outcomes[0] == nil && !p.isProven(group[0]) {
		p.proven.Store(int64(len(group[0].Body)))
	}
	return outcomes
}

func all(group []*publication, err error) []error { return slices.Repeat([]error{err}, len(group)) }

func (p *publisher) takeChannel() (*channel, error) {
	for {
		select {
		case ch := <-p.idle:
			if !ch.IsClosed() {
				return ch, nil
			}
		default:
			return p.openChannel()
		}
	}
}

func (p *publisher) openChannel() (*channel, error) {
	ch, err := p.client.Channel()
	if err != nil {
		return nil, err
	}
	// The library drops a return that waits too long, so there is room for a whole group's.
	c := &channel{ch, ch.NotifyReturn(make(chan amqp.Return, window)), ch.NotifyClose(make(chan *amqp.Error, 1))}
	if err := ch.Confirm(false); err != nil {
		return nil, err
	}
	return c, nil
}

var errNacked = errors.New("the broker did not take the message; is its queue full?")

func (p *publisher) confirm(ch *channel, group []*publication, progress func()) []error {
	confirms := make([]*amqp.DeferredConfirmation, 0, len(group))
	err := p.socket.corked(func() {
		for _, pub := range group {
			confirm, err := ch.PublishWithDeferredConfirm(p.s.exchange, pub.key, true, false, pub.Publishing)
			if err != nil {
				if !ch.IsClosed() {
					p.Drop(err)
				}
				return
			}
			confirms = append(confirms, confirm)
			progress()
		}
	})
	if err != nil {
		p.Drop(err)
	}
	outcomes := all(group, cmp.Or(p.whyDropped(), p.nacked(group[0])))
	for i, confirm := range confirms {
		if confirm.Wait() {
			outcomes[i] = nil
		}
		progress()
	}
	if ch.IsClosed() {
		why := p.whyClosed(ch, len(group))
		for i := range outcomes {
			if outcomes[i] != nil {
				outcomes[i] = why
			}
		}
	}
	// A message that no queue took is confirmed all the same, after it has been returned.
	for len(ch.returns) > 0 {
		back := <-ch.returns
		for i, pub := range group {
			if pub.MessageId == back.MessageId && pub.key == back.RoutingKey && bytes.Equal(pub.Body, back.Body) {
				outcomes[i] = p.unroutable(back)
			}
		}
	}
	return outcomes
}

// nacked takes a queue for full if it has taken a message as large. Behind an
// exchange, each message may have other queues.
func (p *publisher) nacked(pub *publication) error {
	if p.s.queue != "" && p.isProven(pub) {
		return errNacked
	}
	return transport.Suspect(errNacked)
}

// whyClosed blames a message for good only if it was alone, and the broker found fault with it.
func (p *publisher) whyClosed(ch *channel, messages int) error {
	closed := <-ch.closed
	if closed != nil && closed.Code == amqp.PreconditionFailed && messages == 1 {
		return transport.Permanent(closed)
	}
	if closed != nil && closed.Server && mayBlameMessage(closed) {
		p.s.singly.Store(window)
		if closed.Recover { // the connection is still up
			return transport.Suspect(closed)
		}
	}
	p.Drop(reason(closed)) // so that the session shows it, and checks its target again
	return p.whyDropped()
}

// whyDropped returns nil while the connection lasts.
func (p *publisher) whyDropped() error {
	err := context.Cause(p)
	if closed, ok := errors.AsType[*amqp.Error](err); ok && mayBlameMessage(closed) || session.HungUp(err) {
		return transport.Suspect(err)
	}
	return err
}

// mayBlameMessage leaves out a missing exchange, and a broker that shuts down.
func mayBlameMessage(closed *amqp.Error) bool {
	return closed.Code != amqp.NotFound && closed.Code != amqp.ConnectionForced
}

// unroutable takes a queue that is gone for an outage, and a key that leads nowhere
// for the message's fault.
func (p *publisher) unroutable(back amqp.Return) error {
	if p.s.queue == "" {
		return transport.Permanent(fmt.Errorf("no queue is bound to the exchange for the routing key %q (%s)", back.RoutingKey, back.ReplyText))
	}
	err := errors.New("the queue is gone")
	p.Drop(err)
	return err
}
