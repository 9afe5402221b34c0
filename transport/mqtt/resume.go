package mqtt

import (
	"context"
	"crypto/rand"
	"time"

	"github.com/eclipse/paho.golang/packets"

	"github.com/bridgectl/bridgectl/transport/internal/session"
)

// name chooses the client ID.
func (r *Receiver) name() {
	derive := func(parts ...string) string {
		if r.group != "" {
			parts = append(parts, r.group, r.opts.Instance)
		}
		return r.deriveID(parts...)
	}
	switch route, former := r.opts.Route, r.opts.FormerRoute; {
	case r.ephemeral && r.clientID != "":
		r.clientID += rand.Text()[:8] // or it would drain and remove the session of a route with this URL
	case r.ephemeral:
		r.clientID = derive(rand.Text())
	case r.clientID != "":
	case route == "":
		r.clientID = derive(append([]string{"", "from"}, r.filters...)...)
	default:
		// The filters are no part of it, or to change one would orphan the backlog.
		r.clientID = derive(route, "from")
		if former != "" && former != route && !r.v311 { // no release with former IDs spoke 3.1.1
			r.move = newMove(r, derive(former, "from"))
		}
	}
}

// ClientID is the name of the session at the broker.
func (r *Receiver) ClientID() string { return r.clientID }

// resume connects to the session, which the broker makes if there is none.
func (r *Receiver) resume(sc *session.Conn) (*conn, error) {
	c, err := r.connect(sc, &packets.Connect{
		ClientID:   r.clientID,
		CleanStart: r.ephemeral && r.v311, // whose sessions last for one connection, or for ever
		Properties: &packets.Properties{SessionExpiryInterval: &r.expiry, ReceiveMaximum: &r.prefetch},
	})
	if err == nil {
		c.forget.Store(r.ephemeral)
	}
	return c, err
}

// expiryCap returns the session expiry that the broker has granted, if that is less than was asked.
func (r *Receiver) expiryCap(c *conn) *time.Duration {
	granted := valueOr(c.welcome.Properties.SessionExpiryInterval, r.expiry)
	if granted >= r.expiry {
		return nil
	}
	return new(time.Duration(granted) * time.Second)
}

// checkSession logs what a connection's welcome says of messages that are lost, or may be.
func (r *Receiver) checkSession(ctx context.Context, c *conn) {
	had := r.hadSession.Swap(true)
	if limit := r.expiryCap(c); limit != nil && !had {
		c.Log.Warn("the broker caps the session's expiry; a longer stop loses the backlog", "session_expiry", *limit)
	}
	if !had && !r.ephemeral && r.opts.Remember != nil {
		had = r.opts.Remember(ctx, "mqtt session "+r.address+" "+r.clientID)
	}
	if had && !c.welcome.SessionPresent {
		c.Log.Error("the broker has lost the session, with its backlog and what was published since", "client_id", r.clientID)
	}
}
