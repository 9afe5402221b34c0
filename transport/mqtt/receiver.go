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
	opts      transport.Options

	move       *move       // from a former session, or nil
	leaves     *move       // is set in the receiver that empties that session
	hadSession atomic.Bool // in this process
	latest     atomic.Pointer[subscriber]
	mostBehind atomic.Int64
}

const (
	never = math.MaxUint32 * time.Second
	// ephemeralExpiry lets a session outlive a broken connection, and not a crash for long.
	ephemeralExpiry = 5 * time.Minute

	// A broker's limit on what it queues does not count what it has sent, so a large
	// prefetch buys time. What exceeds the inbox waits in the socket.
	defaultPrefetch = 4096
	inboxSize       = 2 * window

	// In MQTT 3.1.1 the broker alone decides how many it sends ahead, and does not tell. This is Mosquitto's number.
	defaultPrefetch311 = 20
)

// NewReceiver returns a receiver of the topic filter in u's path, and of those in
// its parameter topic. Its other parameters are a sender's, and share,
// session_expiry and prefetch.
func NewReceiver(u *url.URL, opts transport.Options) (*Receiver, error) {
	p, opts := params.Parse(u.RawQuery, opts.Dir), opts.WithDefaults()
	r := &Receiver{broker: newBroker(u, p), ephemeral: opts.Ephemeral, opts: opts}
	if err := r.setFilters(strings.TrimPrefix(u.Path, "/"), p.All("topic"), p.String("share")); err != nil {
		p.Fail(err)
	}

	expiry, prefetch := never, defaultPrefetch
	if r.ephemeral {
		expiry = ephemeralExpiry
		prefetch = math.MaxUint16 // so that a backlog waits where MostBehind sees it
	}
	if r.v311 {
		prefetch = defaultPrefetch311
	} else { // 3.1.1 cannot ask for one
		expiry = p.Duration("session_expiry", expiry)
	}
	r.expiry = uint32(max(min(expiry, never)/time.Second, 1))
	r.prefetch = uint16(p.Int("prefetch", prefetch, 1, math.MaxUint16))

	caps := transport.Capabilities{
		Address: r.addressOf(r.group, r.filters...), MostBehind: r.MostBehind,
		Consumes: r.group != "", KeepsBacklog: r.clientID == "" && !r.ephemeral, NoHeaders: r.v311,
	}
	caps.Address.Receives = r.wants
	if !r.ephemeral {
		caps.Pressure = r.pressure
	}
	r.name()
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

// How many unacknowledged messages make for pressure. Brokers do not tell their limit,
// and Mosquitto's is 1,000, which counts these too once the connection is gone.
const (
	mayDiscardFrom  = 10
	willDiscardFrom = 500
)

func (r *Receiver) pressure() transport.Pressure {
	s := r.latest.Load()
	if s == nil {
		return transport.NoPressure
	}
	full := r.prefetch
	if r.v311 {
		full -= full / 2 // so small a window is seldom seen whole while acknowledgements flow
	}
	switch held := s.unacknowledged.Load(); {
	case held >= int64(min(willDiscardFrom, full)) || s.conn.stalled.Load():
		return transport.WillDiscard
	case held >= mayDiscardFrom:
		return transport.MayDiscard
	}
	return transport.NoPressure
}

func (r *Receiver) open(_ context.Context, intake transport.Intake) (session.Reader, error) {
	size := min(int(r.prefetch), inboxSize)
	switch {
	case r.v311:
		size = inboxSize
	case r.ephemeral:
		size = int(r.prefetch)
	}
	if r.ephemeral {
		r.hadSession.Store(false)
	}
	// It outlives each connection: if the broker lost the session, it has the only copies.
	inbox := session.NewInbox(size)
	dial := func(sc *session.Conn) (session.Serve, error) {
		if r.move != nil {
			if err := r.move.look(sc); err != nil {
				return nil, err
			}
		}
		c, err := r.resume(sc)
		if err != nil {
			return nil, err
		}
		c.Log.Info("connected", "client_id", r.clientID, "resumed", c.welcome.SessionPresent)
		return func(ctx context.Context) error {
			s := newSubscriber(ctx, r, c, inbox)
			defer s.stop()
			return c.serve(ctx, s.handle)
		}, nil
	}
	work := func(ctx, abort context.Context) {
		if r.move != nil {
			r.move.forward(ctx, abort, inbox, intake)
		} else {
			inbox.Forward(ctx, intake)
		}
	}
	return session.Reader{Dial: dial, Work: work}, nil
}
