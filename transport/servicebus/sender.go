package servicebus

import (
	"cmp"
	"context"
	"errors"
	"net/url"
	"slices"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/messaging/azservicebus"
	"github.com/Azure/go-amqp"

	"github.com/bridgectl/bridgectl/transport"
	"github.com/bridgectl/bridgectl/transport/internal/params"
	"github.com/bridgectl/bridgectl/transport/internal/session"
)

// A Sender sends to a queue or a topic, in batches.
type Sender struct {
	*session.Sender
	namespace
	sent session.History
}

// A target is a sender's link on one connection.
type target struct {
	*conn
	sender *azservicebus.Sender
	sent   *session.History
}

// NewSender returns a sender to the queue or the topic that u names. Its parameters
// are batch, keep_id, timeout, emulator, ca, cert and key.
func NewSender(u *url.URL, opts transport.Options) (*Sender, error) {
	p := params.Parse(u.RawQuery, opts.Dir)
	s := &Sender{namespace: newNamespace(u, p), sent: session.History{KeepsFirstID: p.Bool("keep_id", true)}}
	if strings.Contains(s.entity, subscriptions) {
		p.Fail(errors.New("a target is a queue or a topic, not a subscription"))
	}
	s.Sender = session.NewSender(s.config(opts), session.Target{Window: p.Int("batch", 100, 1, 100), Timeout: s.timeout, Dial: s.dial})
	return s, p.Err()
}

func (s *Sender) dial(sc *session.Conn) (session.Publisher, error) {
	c, err := newConn(sc, s.namespace)
	if err != nil {
		return nil, err
	}
	sender, err := c.client.NewSender(c.entity, nil)
	if err != nil {
		return nil, err
	}
	// The SDK connects on first use, and to size a batch is a use.
	err = c.call(c, func(ctx context.Context) error {
		_, err := sender.NewMessageBatch(ctx, nil)
		return err
	})
	return &target{c, sender, &s.sent}, err
}

func (t *target) Send(ctx context.Context, batch []transport.Envelope, progress func()) []error {
	ctx, cancel := t.Bind(ctx)
	defer cancel()
	encode := func(e transport.Envelope) (*azservicebus.AMQPAnnotatedMessage, error) { return messageOf(e, t.sent) }
	return session.SendInParts(batch, encode, sameSession, func(part []*azservicebus.AMQPAnnotatedMessage) []error { return t.send(ctx, part, progress) })
}

// sameSession keeps a batch to one session, as a partitioned entity demands.
func sameSession(part []*azservicebus.AMQPAnnotatedMessage, next *azservicebus.AMQPAnnotatedMessage) bool {
	a, b := part[0].Properties.GroupID, next.Properties.GroupID
	return a == b || a != nil && b != nil && *a == *b
}

// send returns an outcome for each message.
func (t *target) send(ctx context.Context, messages []*azservicebus.AMQPAnnotatedMessage, progress func()) (outcomes []error) {
	for most := len(messages); len(messages) > 0; {
		n, err := t.sendSome(ctx, messages[:min(most, len(messages))])
		progress()
		switch {
		case n > 1 && (isUnfit(err) || isSuspect(err)):
			most = 1 // to find which message it was, or because the entity takes no such batch
			continue
		case isUnfit(err):
			err = transport.Permanent(err)
		case isSuspect(err):
			err, n = transport.Suspect(err), len(messages)
		case err != nil:
			err = cmp.Or(context.Cause(ctx), err)
			if n > 0 {
				t.Drop(err) // the link may be in the middle of a transfer
			}
			if n > 0 && session.HungUp(context.Cause(t)) {
				err = transport.Suspect(err)
			}
			n = len(messages)
		}
		outcomes, messages = append(outcomes, slices.Repeat([]error{err}, n)...), messages[n:]
	}
	return outcomes
}

// sendSome sends the first n messages, as many as fit in a batch, which succeeds or fails as a whole.
func (t *target) sendSome(ctx context.Context, messages []*azservicebus.AMQPAnnotatedMessage) (n int, err error) {
	if ctx.Err() != nil {
		return 0, context.Cause(ctx)
	}
	batch, err := t.sender.NewMessageBatch(ctx, nil)
	if err != nil {
		return 1, err
	}
	for n < len(messages) && batch.AddAMQPAnnotatedMessage(messages[n], nil) == nil {
		n++
	}
	if n == 0 { // a message may be larger than a batch can be
		return 1, t.sender.SendAMQPAnnotatedMessage(ctx, messages[0], nil)
	}
	return n, t.sender.SendMessageBatch(ctx, batch, nil)
}

// isUnfit reports whether an error blames what was sent.
func isUnfit(err error) bool {
	return errors.Is(err, azservicebus.ErrMessageTooLarge) || rejection(err) == amqp.ErrCondMessageSizeExceeded ||
		// The SDK calls argument-error and argument-out-of-range a lost connection, and shows only their text.
		hasCode(err, azservicebus.CodeConnectionLost) && strings.Contains(err.Error(), "Condition: com.microsoft:argument-")
}

// isSuspect reports whether an error may be about what was sent, such as a message
// with no session ID for an entity that requires one, or about the entity.
func isSuspect(err error) bool {
	conditions := []amqp.ErrCond{amqp.ErrCondNotAllowed, amqp.ErrCondInternalError, amqp.ErrCondDecodeError, amqp.ErrCondInvalidField, amqp.ErrCondNotImplemented, amqp.ErrCondPreconditionFailed}
	return err != nil && slices.ContainsFunc(conditions, func(c amqp.ErrCond) bool { return strings.Contains(err.Error(), "Condition: "+string(c)) })
}

// rejection is why a transfer was rejected. Why a link ended may be another message's fault.
func rejection(err error) amqp.ErrCond {
	_, detached := errors.AsType[*amqp.LinkError](err)
	if rejected, ok := errors.AsType[*amqp.Error](err); ok && !detached {
		return rejected.Condition
	}
	return ""
}
