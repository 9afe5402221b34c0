package mqtt

import (
	"context"
	"errors"
	"math"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/bridgectl/bridgectl/transport"
	"github.com/bridgectl/bridgectl/transport/internal/params"
	"github.com/bridgectl/bridgectl/transport/internal/session"
)

// A Receiver subscribes in a persistent session, so the broker keeps whatever is
// not acknowledged, and whatever is published while the receiver is away.
type Receiver struct {
	*session.Receiver
	broker
	filters   []string
	group     string // of a shared subscription
	expiry    uint32 // of the session, in seconds
	prefetch  uint16
	ephemeral bool

	names      atomic.Pointer[[]string] // the client IDs that are left to try
	mostBehind atomic.Int64
}

const (
	never = math.MaxUint32 * time.Second
	// ephemeralExpiry lets a session outlive a broken connection, and not a crash for long.
	ephemeralExpiry = 5 * time.Minute
)

// NewReceiver returns a receiver of the topic filter in u's path, and of those in
// its parameter topic. Its other parameters are a sender's, and share,
// session_expiry and prefetch.
func NewReceiver(u *url.URL, opts transport.Options) (*Receiver, error) {
	p, opts := params.Parse(u.RawQuery), opts.WithDefaults()
	r := &Receiver{broker: newBroker(u, p), ephemeral: opts.Ephemeral}
	if err := r.setFilters(strings.TrimPrefix(u.Path, "/"), p.All("topic"), p.String("share")); err != nil {
		p.Fail(err)
	}

	expiry, prefetch := never, 2*window
	if r.ephemeral {
		expiry = ephemeralExpiry
		prefetch = math.MaxUint16 // so that a backlog waits where MostBehind sees it
	}
	r.expiry = uint32(max(min(p.Duration("session_expiry", expiry), never)/time.Second, 1))
	r.prefetch = uint16(p.Int("prefetch", prefetch, 1, math.MaxUint16))
	r.names.Store(new(r.clientIDs(opts)))

	caps := transport.Capabilities{
		Address: r.addressOf(r.group, r.filters...), MostBehind: r.MostBehind,
		Consumes: r.group != "", KeepsBacklog: r.clientID == "" && !r.ephemeral,
	}
	caps.Address.Receives = r.wants
	r.Receiver = session.NewReceiver(session.Config{Capabilities: caps, Options: opts, Peer: r.address, Timeout: r.timeout}, r.open)
	return r, p.Err()
}

func (r *Receiver) setFilters(path string, more []string, group string) error {
	if path != "" {
		more = append([]string{path}, more...)
	}
	if len(more) == 0 {
		return errors.New("the URL has no topic filter; for every topic, end it with /#")
	}
	for i, filter := range more {
		own := group
		if rest, shared := strings.CutPrefix(filter, "$share/"); shared {
			if own, filter, _ = strings.Cut(rest, "/"); own == "" || filter == "" {
				return errors.New("a shared filter has the form $share/GROUP/FILTER")
			}
		}
		if strings.ContainsAny(own, "/+#") || !validText(own) || i > 0 && own != r.group || group != "" && own != group {
			return errors.New("all filters must be shared in one group, whose name has no /, + or #, or none")
		}
		if err := checkFilter(filter); err != nil {
			return err
		}
		r.group = own
		if !slices.Contains(r.filters, filter) {
			r.filters = append(r.filters, filter)
		}
	}
	return nil
}

func (r *Receiver) wants(topic string) bool {
	return slices.ContainsFunc(r.filters, func(filter string) bool { return matches(filter, topic) })
}

// MostBehind is the longest backlog seen. Only an ephemeral receiver measures it.
func (r *Receiver) MostBehind() int { return int(r.mostBehind.Load()) }

func (r *Receiver) open(_ context.Context, intake transport.Intake) (session.Reader, error) {
	// It outlives each connection: if the broker lost the session, it has the only copies.
	inbox := session.NewInbox(int(r.prefetch))
	connections := 0
	dial := func(sc *session.Conn) (session.Serve, error) {
		c, err := r.resume(sc)
		if err != nil {
			return nil, err
		}
		c.Log.Info("connected", "client_id", r.ClientID(), "resumed", c.welcome.SessionPresent)
		connections++
		if connections > 1 && !c.welcome.SessionPresent {
			c.Log.Warn("the broker has lost the session, and any message that it held")
		}
		return func(ctx context.Context) error {
			s := newSubscriber(ctx, r, c, inbox)
			defer s.stop()
			return c.serve(ctx, goodbye(r.ephemeral), s.handle)
		}, nil
	}
	return session.Reader{Dial: dial, Work: func(ctx, _ context.Context) { inbox.Forward(ctx, intake) }}, nil
}
