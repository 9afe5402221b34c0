package sqs

import (
	"cmp"
	"context"
	"errors"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/sqs"

	"github.com/bridgectl/bridgectl/transport"
	"github.com/bridgectl/bridgectl/transport/internal/params"
	"github.com/bridgectl/bridgectl/transport/internal/session"
)

// A Sender sends to a queue in batches, which calls of Send that overlap share.
type Sender struct {
	*session.Sender
	place
	group   string // "" unless the queue is FIFO
	timeout time.Duration
	client  atomic.Pointer[sqs.Client]
	sent    session.History
}

// NewSender returns a sender to the queue that u names. Its parameters are region,
// endpoint, profile, account, timeout, linger and, for a FIFO queue, group.
func NewSender(u *url.URL, opts transport.Options) (*Sender, error) {
	p := params.Parse(u.RawQuery, opts.Dir)
	s := &Sender{place: newPlace(u, p)}
	config := s.config(p, opts)
	config.Capabilities.Linger = p.Duration("linger", 5*time.Millisecond)
	s.timeout = config.Timeout
	if strings.HasSuffix(s.name, ".fifo") {
		if s.group = cmp.Or(p.String("group"), "bridgectl"); !validGroup().MatchString(s.group) {
			p.Fail(errors.New("the URL parameter group must be up to 128 letters, digits and punctuation marks"))
		}
	}
	s.Sender = session.NewSender(config, session.Target{Window: maxEntries, Timeout: s.timeout, Prepare: s.prepare, Dial: s.dial})
	return s, p.Err()
}

func (s *Sender) prepare(ctx context.Context) error {
	s.sent.Forget() // another process may have been sending since
	client, err := s.newClient(ctx)
	if err == nil {
		s.client.Store(client)
	}
	return err
}

// dial finds the queue. The session is connected from then until a call fails.
func (s *Sender) dial(c *session.Conn) (session.Publisher, error) {
	url, err := s.find(c, s.client.Load())
	return &batcher{Conn: c, s: s, url: url}, err
}

// fits reports whether one call can take some entries and more.
func fits(entries []entry, more ...entry) bool {
	size := 0
	for _, e := range slices.Concat(entries, more) {
		size += e.size
	}
	return len(entries)+len(more) <= maxEntries && size <= maxBytes
}
