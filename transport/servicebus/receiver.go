package servicebus

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"sync"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/messaging/azservicebus"

	"github.com/bridgectl/bridgectl/internal/wait"
	"github.com/bridgectl/bridgectl/transport"
	"github.com/bridgectl/bridgectl/transport/driver"
)

// A Receiver takes messages in peek-lock mode, and renews each lock for as long as it holds the message.
type Receiver struct {
	transport.Session
	namespace
	prefetch int

	link    *driver.Link
	current driver.Slot[*source]
	work    driver.Background // which outlasts a connection, as locks do
	started wait.Latch
	keeper  *driver.Keeper[*message]
}

// A source is a receiver's links on one connection.
type source struct {
	*conn
	taker *azservicebus.Receiver
	// manager asks for no messages, and renews and settles those of any link by their tokens.
	manager *azservicebus.Receiver
}

// settledTogether is how many messages are completed side by side, at least.
const settledTogether = 32

// NewReceiver returns a receiver of the queue or the subscription that u names.
// Its parameters are prefetch, timeout, emulator, ca, cert and key.
func NewReceiver(u *url.URL, opts transport.Options) (*Receiver, error) {
	p := driver.NewParams(u.RawQuery)
	r := &Receiver{namespace: newNamespace(u, p), prefetch: p.Int("prefetch", 1, 1, 1000)}
	r.link = driver.NewLink(r.host, opts)
	r.Session = r.link
	r.keeper = &driver.Keeper[*message]{Queue: lender{&r.current, r.link.Log}, Link: r.link, Batch: max(r.prefetch, settledTogether), Timeout: r.timeout}
	return r, p.Err()
}

// Capabilities declares what it is and can do.
func (r *Receiver) Capabilities() transport.Capabilities {
	return transport.Capabilities{Address: r.address(), Session: r, Consumes: true}
}

// Open implements [transport.Receiver].
func (r *Receiver) Open(ctx context.Context, intake transport.Intake) error {
	err := r.link.Start(ctx, func(ctx, _ context.Context) error {
		return serve(ctx, r.namespace, r.link, &r.current, newSource, r.entity)
	})
	if err != nil {
		return err
	}
	return r.work.Start(ctx, func(ctx context.Context) {
		var deleting sync.WaitGroup
		deleting.Go(func() { r.keeper.Run(ctx) })
		r.receive(ctx, intake)
		deleting.Wait()
	})
}

func newSource(ctx context.Context, c *conn) (s *source, err error) {
	// To the SDK a subscription is a queue with a longer path.
	s = &source{conn: c}
	if s.taker, err = c.client.NewReceiverForQueue(c.entity, nil); err != nil {
		return nil, err
	}
	if s.manager, err = c.client.NewReceiverForQueue(c.entity, nil); err != nil {
		return nil, err
	}
	// The SDK connects on first use, and a peek is the one use that answers on an empty queue.
	_, err = read(func() ([]*azservicebus.ReceivedMessage, error) { return s.manager.PeekMessages(ctx, 1, nil) })
	if err != nil && !errors.Is(err, errUnreadable) {
		return nil, err
	}
	return s, nil
}

func (r *Receiver) receive(ctx context.Context, intake transport.Intake) {
	for ctx.Err() == nil {
		s, err := live(ctx, &r.current)
		if err != nil {
			return
		}
		r.started.Set(true)
		if messages := s.take(ctx, r.prefetch); len(messages) > 0 {
			ttl := lockPeriod(messages[0].LockedUntil, r.link.Clock.Now())
			_ = r.keeper.Lend(ctx, intake, messages, ttl, r.deliveryOf) // the loop's condition sees why it ended
		}
	}
}

func (r *Receiver) deliveryOf(m *message) transport.Delivery {
	return transport.Delivery{Envelope: envelopeOf(m.ReceivedMessage, r.entity)}
}

// take waits for up to n messages. It returns none if ctx or the connection ends.
func (s *source) take(ctx context.Context, n int) (messages []*message) {
	received, err := read(func() ([]*azservicebus.ReceivedMessage, error) { return s.taker.ReceiveMessages(ctx, n, nil) })
	if err == nil && len(received) == 0 {
		err = errors.New("the link broke") // the SDK reports that as no messages
	}
	if err != nil && ctx.Err() == nil {
		s.fail(err)
	}
	for _, m := range received {
		messages = append(messages, &message{m, s})
	}
	return messages
}

var errUnreadable = errors.New("the SDK cannot read a message")

// read survives the SDK's panic at a property of a type that it does not expect,
// such as a DeadLetterReason that is a number, which any producer can set.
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

// Started implements [transport.Receiver].
func (r *Receiver) Started() <-chan struct{} { return r.started.Done() }

// Close abandons what is not acknowledged. It does not wait for a connection to do so.
func (r *Receiver) Close(ctx context.Context) error {
	r.work.Stop(ctx, func() { r.link.Stop(ctx) })
	settling, cancel := r.link.Clock.WithTimeout(ctx, r.timeout)
	defer cancel()
	if r.Health(ctx).Err != nil {
		cancel()
	}
	r.keeper.Close(settling)
	r.link.Stop(ctx)
	r.started.Set(false)
	return nil
}
