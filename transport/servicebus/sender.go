package servicebus

import (
	"context"
	"errors"
	"net/url"
	"slices"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/messaging/azservicebus"

	"github.com/bridgectl/bridgectl/transport"
	"github.com/bridgectl/bridgectl/transport/driver"
)

// A Sender sends to a queue or a topic, in batches.
type Sender struct {
	transport.Session
	namespace
	batch int

	link    *driver.Link
	current driver.Slot[*conn]
}

// A conn is a sender's link, until a call fails.
type conn struct {
	*azservicebus.Sender
	fail context.CancelCauseFunc
}

// NewSender returns a sender to the queue or the topic that u names. Its parameters
// are batch, timeout, emulator, ca, cert and key.
func NewSender(u *url.URL, opts driver.Options) (*Sender, error) {
	p := driver.NewParams(u.RawQuery)
	s := &Sender{namespace: newNamespace(u, p), batch: p.Int("batch", 100, 1, 100)}
	if s.subscription != "" {
		p.Fail(errors.New("a target is a queue or a topic, not a subscription"))
	}
	s.link = driver.NewLink(s.host, opts)
	s.Session = s.link
	return s, p.Err()
}

// Open implements [transport.Sender].
func (s *Sender) Open(ctx context.Context) error { return s.link.Start(ctx, s.run) }

func (s *Sender) run(ctx, abort context.Context) error {
	client, err := s.newClient(0)
	if err != nil {
		return err
	}
	defer func() {
		closing, cancel := s.link.Clock.WithTimeout(abort, s.timeout)
		defer cancel()
		_ = client.Close(closing) // nothing is left to lose
	}()
	sender, err := client.NewSender(s.entity, nil)
	if err != nil {
		return err
	}
	// The SDK connects on first use, and to size a batch is a use.
	connecting, cancel := s.link.Clock.WithTimeout(ctx, s.timeout)
	_, err = sender.NewMessageBatch(connecting, nil)
	if cancel(); err != nil {
		return err
	}
	life, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	defer s.current.Fill(&conn{sender, fail})()
	s.link.Up()
	<-life.Done()
	return context.Cause(life)
}

// Send implements [transport.Sender].
func (s *Sender) Send(ctx context.Context, batch []transport.Envelope) []error {
	c, err := s.current.Await(ctx)
	if err != nil {
		return transport.FailFrom(nil, len(batch), 0, err)
	}
	return driver.SendInParts(batch, messageOf, sameSession, func(part []*azservicebus.Message) (outcomes []error) {
		for len(outcomes) < len(part) {
			n, err := s.sendSome(ctx, c, part[len(outcomes):])
			if err != nil && !transport.IsPermanent(err) {
				if n = len(part) - len(outcomes); ctx.Err() == nil {
					c.fail(err)
				}
			}
			outcomes = append(outcomes, slices.Repeat([]error{err}, n)...)
		}
		return outcomes
	})
}

// sameSession keeps a batch to one session, as a partitioned entity demands.
func sameSession(part []*azservicebus.Message, next *azservicebus.Message) bool {
	a, b := part[0].SessionID, next.SessionID
	return a == b || a != nil && b != nil && *a == *b
}

// sendSome sends the first n messages, as many as fit in a batch, which succeeds or fails as a whole.
func (s *Sender) sendSome(ctx context.Context, c *conn, messages []*azservicebus.Message) (n int, err error) {
	if err := ctx.Err(); err != nil {
		return 0, err
	}
	ctx, cancel := s.link.Clock.WithTimeout(ctx, s.timeout)
	defer cancel()
	batch, err := c.NewMessageBatch(ctx, nil)
	if err != nil {
		return 0, err
	}
	for n < len(messages) && batch.AddMessage(messages[n], nil) == nil {
		n++
	}
	if n > 1 {
		return n, c.SendMessageBatch(ctx, batch, nil)
	}
	// A message alone may be larger than a batch can be.
	if err = c.SendMessage(ctx, messages[0], nil); errors.Is(err, azservicebus.ErrMessageTooLarge) {
		err = transport.Permanent(err)
	}
	return 1, err
}

// Window implements [transport.Sender].
func (s *Sender) Window() int { return s.batch }

// Close implements [transport.Sender].
func (s *Sender) Close(ctx context.Context) error {
	s.link.Stop(ctx)
	return nil
}

// Feeds implements [transport.Feeder]. A topic does not count, since a subscription's rules may keep a message out.
func (s *Sender) Feeds(from transport.Receiver) func(subject string) bool {
	r, ok := from.(*Receiver)
	return driver.FeedsIf(ok && r.subscription == "" && strings.EqualFold(r.host+"/"+r.entity, s.host+"/"+s.entity))
}
