package mqtt

import (
	"context"
	"crypto/rand"
	"errors"
	"math"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/eclipse/paho.golang/packets"

	"github.com/bridgectl/bridgectl/internal/wait"
	"github.com/bridgectl/bridgectl/transport"
	"github.com/bridgectl/bridgectl/transport/driver"
)

// A Receiver subscribes in a persistent session, so the broker keeps whatever is
// not acknowledged, and whatever is published while the receiver is away.
type Receiver struct {
	transport.Session
	broker
	filters      []string
	group        string // of a shared subscription
	expiry       uint32 // of the session, in seconds
	prefetch     uint16
	ephemeral    bool
	keepsBacklog bool

	link       *driver.Link
	started    wait.Latch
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
	p, opts := driver.NewParams(u.RawQuery), opts.WithDefaults()
	r := &Receiver{broker: newBroker(u, p), ephemeral: opts.Ephemeral}
	if err := r.setFilters(strings.TrimPrefix(u.Path, "/"), p.All("topic"), p.String("share")); err != nil {
		p.Fail(err)
	}

	// The filters are no part of the client ID, or to change one would orphan the backlog.
	identity, expiry, prefetch := []string{opts.Route, "from"}, never, 2*window
	switch {
	case r.ephemeral:
		identity, expiry = append(identity, rand.Text()), ephemeralExpiry
		prefetch = math.MaxUint16 // so that a backlog waits where MostBehind sees it
		if r.clientID != "" {
			r.clientID += rand.Text()[:8] // or it would drain and remove the session of a route with this URL
		}
	case opts.Route == "":
		identity = append(identity, r.filters...)
	}
	if r.group != "" {
		identity = append(identity, r.group, opts.Instance)
	}
	r.keepsBacklog = r.clientID == "" && !r.ephemeral
	r.nameClient(identity...)
	r.expiry = uint32(max(min(p.Duration("session_expiry", expiry), never)/time.Second, 1))
	r.prefetch = uint16(p.Int("prefetch", prefetch, 1, math.MaxUint16))
	r.link = driver.NewLink(r.address, opts)
	r.Session = r.link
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

// ClientID is the name of the session at the broker.
func (r *Receiver) ClientID() string { return r.clientID }

// Capabilities declares what it is and can do.
func (r *Receiver) Capabilities() transport.Capabilities {
	address := r.addressOf(r.group, r.filters...)
	address.Receives = r.wants
	return transport.Capabilities{Address: address, Session: r, Consumes: r.group != "", KeepsBacklog: r.keepsBacklog, MostBehind: r.MostBehind}
}

// MostBehind is the longest backlog seen. Only an ephemeral receiver measures it.
func (r *Receiver) MostBehind() int { return int(r.mostBehind.Load()) }

// Open implements [transport.Receiver].
func (r *Receiver) Open(ctx context.Context, intake transport.Intake) error {
	// It outlives each connection: if the broker lost the session, it has the only copies.
	inbox := driver.NewInbox(int(r.prefetch))
	connections := 0
	return r.link.Start(ctx, func(ctx, abort context.Context) error {
		c, err := r.connect(ctx, r.link.Clock, &packets.Connect{
			Properties: &packets.Properties{SessionExpiryInterval: &r.expiry, ReceiveMaximum: &r.prefetch},
		})
		if err != nil {
			return err
		}
		r.link.Log.Info("connected", "client_id", r.clientID, "resumed", c.welcome.SessionPresent)
		connections++
		if connections > 1 && !c.welcome.SessionPresent {
			r.link.Log.Warn("the broker has lost the session, and any message that it held")
		}
		goodbye := &packets.Disconnect{Properties: new(packets.Properties)}
		if r.ephemeral {
			goodbye.Properties.SessionExpiryInterval = new(uint32(0))
		}
		s := newSubscriber(ctx, r, c, inbox)
		defer s.stop()
		return alarm(r.link, c.serve(ctx, abort, goodbye, s.handle))
	}, func(ctx context.Context) { inbox.Forward(ctx, intake) })
}

// Started is closed once every subscription has been granted.
func (r *Receiver) Started() <-chan struct{} { return r.started.Done() }

// Close leaves the subscriptions in place.
func (r *Receiver) Close(ctx context.Context) error {
	r.link.Stop(ctx)
	r.started.Set(false)
	return nil
}
