package servicebus

import (
	"context"
	"errors"
	"net/url"
	"slices"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/messaging/azservicebus"
	"github.com/Azure/go-amqp"

	"github.com/bridgectl/bridgectl/transport"
	"github.com/bridgectl/bridgectl/transport/driver"
)

// A Sender sends to a queue or a topic, in batches.
type Sender struct {
	transport.Session
	namespace
	batch int

	link    *driver.Link
	current driver.Slot[*target]
}

// A target is a sender's link on one connection.
type target struct {
	*conn
	sender *azservicebus.Sender
}

// NewSender returns a sender to the queue or the topic that u names. Its parameters
// are batch, timeout, emulator, ca, cert and key.
func NewSender(u *url.URL, opts transport.Options) (*Sender, error) {
	p := driver.NewParams(u.RawQuery)
	s := &Sender{namespace: newNamespace(u, p), batch: p.Int("batch", 100, 1, 100)}
	if strings.Contains(s.entity, subscriptions) {
		p.Fail(errors.New("a target is a queue or a topic, not a subscription"))
	}
	s.link = driver.NewLink(s.host, opts)
	s.Session = s.link
	return s, p.Err()
}

// Open implements [transport.Sender].
func (s *Sender) Open(ctx context.Context) error {
	return s.link.Start(ctx, func(ctx, _ context.Context) error {
		return serve(ctx, s.namespace, s.link, &s.current, newTarget)
	})
}

func newTarget(ctx context.Context, c *conn) (*target, error) {
	sender, err := c.client.NewSender(c.entity, nil)
	if err != nil {
		return nil, err
	}
	// The SDK connects on first use, and to size a batch is a use.
	_, err = sender.NewMessageBatch(ctx, nil)
	return &target{c, sender}, err
}

// Send implements [transport.Sender].
func (s *Sender) Send(ctx context.Context, batch []transport.Envelope) []error {
	t, err := live(ctx, &s.current)
	if err != nil {
		return transport.FailFrom(nil, len(batch), 0, err)
	}
	return driver.SendInParts(batch, messageOf, sameSession, func(part []*azservicebus.Message) []error { return t.send(ctx, part) })
}

// sameSession keeps a batch to one session, as a partitioned entity demands.
func sameSession(part []*azservicebus.Message, next *azservicebus.Message) bool {
	a, b := part[0].SessionID, next.SessionID
	return a == b || a != nil && b != nil && *a == *b
}

// send returns an outcome for each message.
func (t *target) send(ctx context.Context, messages []*azservicebus.Message) (outcomes []error) {
	for most := len(messages); len(messages) > 0; {
		n, err := t.sendSome(ctx, messages[:min(most, len(messages))])
		switch {
		case n > 1 && (isUnfit(err) || rejection(err) == amqp.ErrCondNotAllowed):
			most = 1 // to find which message it was, or because the entity takes no such batch
			continue
		case isUnfit(err):
			err = transport.Permanent(err)
		case err != nil:
			if n > 0 {
				t.fail(err) // the link may be in the middle of a transfer
			}
			n = len(messages)
		}
		outcomes, messages = append(outcomes, slices.Repeat([]error{err}, n)...), messages[n:]
	}
	return outcomes
}

// sendSome sends the first n messages, as many as fit in a batch, which succeeds or fails as a whole.
func (t *target) sendSome(ctx context.Context, messages []*azservicebus.Message) (n int, err error) {
	if err := ctx.Err(); err != nil {
		return 0, err
	}
	err = t.call(ctx, func(ctx context.Context) error {
		n = 1
		batch, err := t.sender.NewMessageBatch(ctx, nil)
		if err != nil {
			return err
		}
		if batch.AddMessage(messages[0], nil) != nil { // a message may be larger than a batch can be
			return t.sender.SendMessage(ctx, messages[0], nil)
		}
		for n < len(messages) && batch.AddMessage(messages[n], nil) == nil {
			n++
		}
		return t.sender.SendMessageBatch(ctx, batch, nil)
	})
	return n, err
}

// isUnfit reports whether an error blames what was sent.
func isUnfit(err error) bool {
	return errors.Is(err, azservicebus.ErrMessageTooLarge) || rejection(err) == amqp.ErrCondMessageSizeExceeded ||
		// The SDK calls argument-error and argument-out-of-range a lost connection, and shows only their text.
		hasCode(err, azservicebus.CodeConnectionLost) && strings.Contains(err.Error(), "Condition: com.microsoft:argument-")
}

// rejection is why a transfer was rejected. Why a link ended may be another message's fault.
func rejection(err error) amqp.ErrCond {
	_, detached := errors.AsType[*amqp.LinkError](err)
	if rejected, ok := errors.AsType[*amqp.Error](err); ok && !detached {
		return rejected.Condition
	}
	return ""
}

// Window implements [transport.Sender].
func (s *Sender) Window() int { return s.batch }

// Close implements [transport.Sender].
func (s *Sender) Close(ctx context.Context) error {
	s.link.Stop(ctx)
	return nil
}

// Capabilities declares what it is and can do.
func (s *Sender) Capabilities() transport.Capabilities {
	return transport.Capabilities{Address: s.address(), Session: s}
}
