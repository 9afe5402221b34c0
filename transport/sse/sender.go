package sse

import (
	"context"
	"log/slog"
	"net/http"
	"net/url"
	"slices"
	"sync/atomic"
	"time"

	"github.com/bridgectl/bridgectl/internal/wait"
	"github.com/bridgectl/bridgectl/transport"
	"github.com/bridgectl/bridgectl/transport/internal/params"
	"github.com/bridgectl/bridgectl/transport/internal/web"
)

// A Sender serves each message to every client that listens. It accepts a
// message once that is flushed to one of them, and holds it while there is none.
type Sender struct {
	endpoint *web.Endpoint
	buffer   int // bytes, for each client
	log      *slog.Logger

	dropped atomic.Int64

	mu      wait.Guard // signals a change of the clients, or of what is flushed
	open    bool
	clients []*client
}

// A client is one listener. The sender's lock guards its queue.
type client struct {
	queue   []*chunk
	backlog int // bytes that are queued or being written
	wake    chan struct{}
	leave   context.CancelFunc
}

// A chunk is the events of one batch.
type chunk struct {
	text    []byte
	flushed atomic.Bool
}

// NewSender returns a sender that listens at u. Its parameters are buffer, token
// and, for sses, cert, key and ca.
func NewSender(u *url.URL, opts transport.Options) (*Sender, error) {
	p := params.Parse(u.RawQuery+"&"+u.EscapedFragment(), opts.Dir)
	return &Sender{
		buffer: p.Size("buffer", 8<<20), log: opts.WithDefaults().Logger,
		endpoint: web.NewEndpoint(u, p, u.Scheme == "sses", opts),
	}, p.Err()
}

// Addr is the address that the sender listens on.
func (s *Sender) Addr() string { return s.endpoint.Addr() }

// WaitClientConnected waits until at least n clients listen.
func (s *Sender) WaitClientConnected(ctx context.Context, n int) error {
	return s.mu.Until(ctx, func() bool { return len(s.clients) >= n })
}

// Dropped counts the clients that were disconnected because their buffer was full.
func (s *Sender) Dropped() int64 { return s.dropped.Load() }

// Capabilities declares what it is and can do.
func (s *Sender) Capabilities() transport.Capabilities {
	return transport.Capabilities{Address: s.endpoint.Address}
}

// Open implements [transport.Sender].
func (s *Sender) Open(ctx context.Context) error {
	s.mu.Do(func() { s.open = true })
	return s.endpoint.Serve(ctx, http.HandlerFunc(s.serve))
}

// Send implements [transport.Sender].
func (s *Sender) Send(ctx context.Context, batch []transport.Envelope) []error {
	ch := new(chunk)
	for _, e := range batch {
		ch.text = appendEvent(ch.text, e)
	}
	offered := map[*client]bool{}
	err := s.mu.Until(ctx, func() bool {
		for _, c := range slices.Clone(s.clients) {
			if !offered[c] && ctx.Err() == nil {
				offered[c] = true
				s.offer(c, ch)
			}
		}
		return ch.flushed.Load()
	})
	if err != nil {
		return transport.FailFrom(nil, len(batch), 0, err)
	}
	return nil
}

// offer is called with the lock held.
func (s *Sender) offer(c *client, ch *chunk) {
	if c.backlog > s.buffer {
		s.log.Warn("disconnected an SSE client that fell behind", "dropped", s.dropped.Add(1))
		s.remove(c)
		return
	}
	c.queue, c.backlog = append(c.queue, ch), c.backlog+len(ch.text)
	select {
	case c.wake <- struct{}{}:
	default:
	}
}

// remove is called with the lock held.
func (s *Sender) remove(c *client) {
	defer s.mu.Changed.Notify()
	c.leave()
	s.clients = slices.DeleteFunc(s.clients, func(other *client) bool { return other == c })
}

func (s *Sender) serve(w http.ResponseWriter, r *http.Request) {
	if r.Method != http.MethodGet {
		w.Header().Set("Allow", http.MethodGet)
		http.Error(w, "listen with GET", http.StatusMethodNotAllowed)
		return
	}
	ctx, leave := context.WithCancel(r.Context())
	c := &client{wake: make(chan struct{}, 1), leave: leave}
	defer s.mu.Do(func() { s.remove(c) })
	s.mu.Change(func() {
		s.clients = append(s.clients, c)
		if !s.open {
			s.remove(c)
		}
	})

	w.Header().Set("Content-Type", mediaType)
	w.Header().Set("Cache-Control", "no-store")
	w.Header().Set("X-Accel-Buffering", "no") // or nginx would hold events back
	for err := http.NewResponseController(w).Flush(); err == nil; {
		select {
		case <-c.wake:
			err = s.flush(ctx, w, c)
		case <-ctx.Done():
			return
		}
	}
}

// flush writes a client's queue, or gives up when ctx ends.
func (s *Sender) flush(ctx context.Context, w http.ResponseWriter, c *client) error {
	control, interrupted := http.NewResponseController(w), make(chan struct{})
	stop := context.AfterFunc(ctx, func() {
		defer close(interrupted)
		_ = control.SetWriteDeadline(time.Unix(1, 0)) // if that fails, so has the write
	})
	defer func() {
		if !stop() {
			<-interrupted // w must not be used after the handler returns
		}
	}()
	var queue []*chunk
	s.mu.Do(func() { queue, c.queue = c.queue, nil })
	for _, ch := range queue {
		if _, err := w.Write(ch.text); err != nil {
			return err
		}
		if err := control.Flush(); err != nil {
			return err
		}
		s.mu.Do(func() { c.backlog -= len(ch.text) })
		ch.flushed.Store(true)
		s.mu.Changed.Notify()
	}
	return nil
}

const window = 64

// Window implements [transport.Sender].
func (*Sender) Window() int { return window }

// Close lets the clients read what they are owed until ctx ends, and disconnects them.
func (s *Sender) Close(ctx context.Context) error {
	_ = s.mu.Until(ctx, func() bool { // those that are too slow lose the rest
		return !slices.ContainsFunc(s.clients, func(c *client) bool { return c.backlog > 0 })
	})
	s.mu.Do(func() {
		for s.open = false; len(s.clients) > 0; {
			s.remove(s.clients[0])
		}
	})
	s.endpoint.Close(ctx)
	return nil
}
