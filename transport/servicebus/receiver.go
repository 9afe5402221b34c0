package servicebus

import (
	"context"
	"errors"
	"net/url"
	"sync"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/messaging/azservicebus"

	"github.com/bridgectl/bridgectl/internal/wait"
	"github.com/bridgectl/bridgectl/transport"
	"github.com/bridgectl/bridgectl/transport/driver"
)

type message = *azservicebus.ReceivedMessage

// A Receiver takes messages in peek-lock mode, and renews each lock for as long as it holds the message.
type Receiver struct {
	transport.Session
	namespace
	prefetch int

	link    *driver.Link
	started wait.Latch
	client  *azservicebus.Client
	keeper  *driver.Keeper[message]
}

// NewReceiver returns a receiver of the queue or the subscription that u names.
// Its parameters are a sender's, and prefetch.
func NewReceiver(u *url.URL, opts driver.Options) (*Receiver, error) {
	p := driver.NewParams(u.RawQuery)
	r := &Receiver{namespace: newNamespace(u, p), prefetch: p.Int("prefetch", 32, 1, 1000)}
	r.link = driver.NewLink(r.host, opts)
	r.Session = r.link
	return r, p.Err()
}

// Consumes implements [transport.Consumer].
func (*Receiver) Consumes() bool { return true }

// Open implements [transport.Receiver].
func (r *Receiver) Open(ctx context.Context, intake transport.Intake) error {
	// One client serves until Close, since a lock can be renewed over a later connection.
	client, err := r.newClient(1)
	if err != nil {
		return err
	}
	var q lender
	if r.subscription == "" {
		q.Receiver, err = client.NewReceiverForQueue(r.entity, nil)
	} else {
		q.Receiver, err = client.NewReceiverForSubscription(r.entity, r.subscription, nil)
	}
	keeper := &driver.Keeper[message]{Queue: q, Link: r.link, Batch: r.prefetch, Timeout: r.timeout}
	if err == nil {
		err = r.link.Start(ctx, func(ctx, _ context.Context) error { return r.receive(ctx, q, keeper, intake) }, keeper.Run)
	}
	if err != nil {
		return errors.Join(err, client.Close(ctx))
	}
	r.client, r.keeper = client, keeper
	return nil
}

func (r *Receiver) receive(ctx context.Context, q lender, keeper *driver.Keeper[message], intake transport.Intake) error {
	// The SDK connects on first use, and a peek is the one use that answers on an empty queue.
	peeking, cancel := r.link.Clock.WithTimeout(ctx, r.timeout)
	_, err := q.PeekMessages(peeking, 1, nil)
	if cancel(); err != nil {
		return err
	}
	r.link.Up(r.entity)
	r.started.Set(true)
	for {
		messages, err := q.ReceiveMessages(ctx, r.prefetch, nil)
		if err != nil {
			return err
		} else if len(messages) == 0 {
			return errors.New("the link broke") // the SDK reports that as no messages
		}
		err = keeper.Lend(ctx, intake, messages, r.lockOf(messages[0]), func(m message) transport.Delivery {
			return transport.Delivery{Envelope: envelopeOf(m, r.entity)}
		})
		if err != nil {
			return err
		}
	}
}

// The bounds on what a lock is taken to last, whatever the two clocks say.
const (
	shortestLock = time.Second
	longestLock  = 5 * time.Minute
)

func (r *Receiver) lockOf(m message) time.Duration {
	if m.LockedUntil == nil {
		return time.Minute
	}
	return min(max(m.LockedUntil.Sub(r.link.Clock.Now()), shortestLock), longestLock)
}

// Started implements [transport.Receiver].
func (r *Receiver) Started() <-chan struct{} { return r.started.Done() }

// Close abandons what is not acknowledged.
func (r *Receiver) Close(ctx context.Context) error {
	r.link.Stop(ctx)
	if r.started.Set(false); r.client != nil {
		r.keeper.Close(ctx)
		_ = r.client.Close(ctx) // nothing is left to lose
		r.client = nil
	}
	return nil
}

// A lender is a receiver as a [driver.LockingQueue].
type lender struct{ *azservicebus.Receiver }

func (q lender) Renew(ctx context.Context, held []message) error {
	_, err := each(held, func(m message) error {
		own := *m // the SDK writes to it, with no lock
		return q.RenewMessageLock(ctx, &own, nil)
	})
	return err
}

func (q lender) Delete(ctx context.Context, done []message) ([]message, error) {
	return each(done, func(m message) error { return q.CompleteMessage(ctx, m, nil) })
}

func (q lender) Release(ctx context.Context, held []message) error {
	_, err := each(held, func(m message) error { return q.AbandonMessage(ctx, m, nil) })
	return err
}

// each settles messages side by side, since each takes a round trip, and returns
// those that failed. One whose lock is lost is past help, and will come again.
func each(messages []message, settle func(message) error) (failed []message, last error) {
	errs := make([]error, len(messages))
	var calls sync.WaitGroup
	for i, m := range messages {
		calls.Go(func() { errs[i] = settle(m) })
	}
	calls.Wait()
	for i, err := range errs {
		if coded, ok := errors.AsType[*azservicebus.Error](err); err != nil && (!ok || coded.Code != azservicebus.CodeLockLost) {
			failed, last = append(failed, messages[i]), err
		}
	}
	return failed, last
}
