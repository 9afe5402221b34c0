package sqs

import (
	"cmp"
	"context"
	"errors"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/bridgectl/bridgectl/transport"
	"github.com/bridgectl/bridgectl/transport/driver"
)

// A Sender sends to a queue in batches, which calls of Send that overlap share.
type Sender struct {
	transport.Session
	place
	group           string // "" unless the queue is FIFO
	timeout, linger time.Duration

	link    *driver.Link
	current driver.Slot[*batcher]
}

// NewSender returns a sender to the queue that u names. Its parameters are region,
// endpoint, profile, account, timeout, linger and, for a FIFO queue, group.
func NewSender(u *url.URL, opts transport.Options) (*Sender, error) {
	p := driver.NewParams(u.RawQuery)
	s := &Sender{place: newPlace(u, p), timeout: p.Duration("timeout", 30*time.Second), linger: p.Duration("linger", 5*time.Millisecond)}
	if strings.HasSuffix(s.name, ".fifo") {
		if s.group = cmp.Or(p.String("group"), "bridgectl"); !validGroup().MatchString(s.group) {
			p.Fail(errors.New("the URL parameter group must be up to 128 letters, digits and punctuation marks"))
		}
	}
	s.link = driver.NewLink(s.name, opts)
	s.Session = s.link
	return s, p.Err()
}

// Open implements [transport.Sender]. The session is connected from finding the queue until a call fails.
func (s *Sender) Open(ctx context.Context) error {
	client, err := s.newClient(ctx)
	if err != nil {
		return err
	}
	return s.link.Start(ctx, func(ctx, _ context.Context) error {
		url, err := s.find(ctx, client, s.link, s.timeout)
		if err != nil {
			return err
		}
		b := &batcher{s: s, client: client, url: url, ctx: ctx, failed: make(chan error, 1)}
		defer s.current.Fill(b)()
		s.link.Up()
		select {
		case err = <-b.failed:
		case <-ctx.Done():
		}
		return err
	})
}

// Send implements [transport.Sender].
func (s *Sender) Send(ctx context.Context, batch []transport.Envelope) []error {
	b, err := s.current.Await(ctx)
	if err != nil {
		return transport.FailFrom(nil, len(batch), 0, err)
	}
	return driver.SendInParts(batch,
		func(e transport.Envelope) (entry, error) { return entryOf(e, s.group) },
		func(part []entry, e entry) bool { return fits(part, e) },
		func(part []entry) []error { return b.send(ctx, part) })
}

// Window implements [transport.Sender].
func (*Sender) Window() int { return maxEntries }

// Close implements [transport.Sender].
func (s *Sender) Close(ctx context.Context) error {
	s.link.Stop(ctx)
	return nil
}

// Capabilities declares what it is and can do.
func (s *Sender) Capabilities() transport.Capabilities {
	return transport.Capabilities{Address: s.address(), Session: s, Linger: s.linger}
}

// fits reports whether one call can take some entries and more.
func fits(entries []entry, more ...entry) bool {
	size := 0
	for _, e := range slices.Concat(entries, more) {
		size += e.size
	}
	return len(entries)+len(more) <= maxEntries && size <= maxBytes
}
