package servicebus

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/messaging/azservicebus"

	"github.com/bridgectl/bridgectl/transport"
	"github.com/bridgectl/bridgectl/transport/internal/params"
	"github.com/bridgectl/bridgectl/transport/internal/session"
)

// A Receiver takes messages in peek-lock mode, and renews each lock for as long as it holds the message.
type Receiver struct {
	*session.Receiver
	namespace
	prefetch int
	returns  session.Returns
}

// A source is the queue from one Open to its Close.
type source struct {
	r       *Receiver
	current session.Current[*reader]
}

// A reader is a receiver's two links on one connection.
type reader struct {
	*conn
	taker sdkReceiver
	// manager asks for no messages, and renews and settles those of any link by their tokens.
	manager sdkReceiver
}

// An sdkReceiver is what we use of the SDK's receiver.
type sdkReceiver interface {
	ReceiveMessages(context.Context, int, *azservicebus.ReceiveMessagesOptions) ([]*azservicebus.ReceivedMessage, error)
	RenewMessageLock(context.Context, *azservicebus.ReceivedMessage, *azservicebus.RenewMessageLockOptions) error
	CompleteMessage(context.Context, *azservicebus.ReceivedMessage, *azservicebus.CompleteMessageOptions) error
	AbandonMessage(context.Context, *azservicebus.ReceivedMessage, *azservicebus.AbandonMessageOptions) error
	Close(context.Context) error
}

// settledTogether is how many messages are completed side by side, at least.
const settledTogether = 32

// maxDeliveries is an entity's default, after which it dead-letters a message.
const maxDeliveries = 10

// NewReceiver returns a receiver of the queue or the subscription that u names.
// Its parameters are prefetch, timeout, emulator, ca, cert and key.
func NewReceiver(u *url.URL, opts transport.Options) (*Receiver, error) {
	p := params.Parse(u.RawQuery, opts.Dir)
	r := &Receiver{namespace: newNamespace(u, p), prefetch: p.Int("prefetch", 1, 1, 1000)}
	config := r.config(opts)
	config.Capabilities.Consumes, config.Capabilities.Pressure = true, r.returns.Pressure
	r.receives, r.returns.UsualLimit = true, maxDeliveries
	settling := session.Settling{Batch: max(r.prefetch, settledTogether), NeedsConnection: true}
	r.Receiver = session.NewLockingReceiver(config, settling, r.open)
	return r, p.Err()
}

func (r *Receiver) open(context.Context) (session.LockingSource[*message], error) {
	r.returns.Reset()
	return &source{r: r}, nil
}

func (q *source) Dial(sc *session.Conn) (session.Serve, error) {
	c, err := newConn(sc, q.r.namespace)
	if err != nil {
		return nil, err
	}
	// To the SDK a subscription is a queue with a longer path.
	taker, err := c.client.NewReceiverForQueue(c.entity, nil)
	if err != nil {
		return nil, err
	}
	manager, err := c.client.NewReceiverForQueue(c.entity, nil)
	if err != nil {
		return nil, err
	}
	// The SDK connects on first use, and a peek is the one use that answers on an empty queue.
	err = c.call(c, func(ctx context.Context) error {
		_, err := read(func() ([]*azservicebus.ReceivedMessage, error) { return manager.PeekMessages(ctx, 1, nil) })
		return err
	})
	if err != nil && !errors.Is(err, errUnreadable) {
		return nil, err
	}
	q.current.Set(&reader{c, taker, manager})
	c.Up(c.entity)
	return c.Serve, nil
}

func (q *source) Envelope(m *message) transport.Envelope {
	return envelopeOf(m.RawAMQPMessage, q.r.entity)
}

func (q *source) Receive(ctx context.Context) (messages []*message, ttl time.Duration) {
	s, err := q.current.Await(ctx)
	if err != nil {
		return nil, 0
	}
	received, err := read(func() ([]*azservicebus.ReceivedMessage, error) {
		return s.taker.ReceiveMessages(ctx, q.r.prefetch, nil)
	})
	if err == nil && len(received) == 0 {
		err = errors.New("the link broke") // the SDK reports that as no messages
	}
	if err != nil && ctx.Err() == nil {
		s.Drop(err)
	}
	if len(received) == 0 {
		return nil, 0
	}
	for _, m := range received {
		header := cmp.Or(m.RawAMQPMessage.Header, new(azservicebus.AMQPAnnotatedMessageHeader))
		messages = append(messages, &message{m, s, q.r.returns.Hold(int(header.DeliveryCount))})
	}
	return messages, lockPeriod(received[0].LockedUntil, s.Clock.Now())
}

var errUnreadable = errors.New("the SDK cannot read a message")

// read survives the SDK's panic at an annotation of a type that it does not expect.
func read(f func() ([]*azservicebus.ReceivedMessage, error)) (_ []*azservicebus.ReceivedMessage, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%w: %v", errUnreadable, cause)
		}
	}()
	return f()
}

// lockPeriod is what a new lock is taken to last. Its end is by the service's
// clock, which may differ from ours, so this errs on the short side.
func lockPeriod(until *time.Time, now time.Time) time.Duration {
	if until == nil || until.Sub(now) < time.Second/2 {
		return 5 * time.Second
	}
	return min(until.Sub(now), time.Minute)
}
