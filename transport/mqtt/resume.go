package mqtt

import (
	"crypto/rand"

	"github.com/eclipse/paho.golang/packets"

	"github.com/bridgectl/bridgectl/transport"
	"github.com/bridgectl/bridgectl/transport/internal/session"
)

// clientIDs returns the names under which to look for the session, in order.
// Under the last one, a session is made if there is none.
func (r *Receiver) clientIDs(opts transport.Options) []string {
	derive := func(parts ...string) string {
		if r.group != "" {
			parts = append(parts, r.group, opts.Instance)
		}
		return r.deriveID(parts...)
	}
	switch {
	case r.ephemeral && r.clientID != "":
		return []string{r.clientID + rand.Text()[:8]} // or it would drain and remove the session of a route with this URL
	case r.ephemeral:
		return []string{derive(rand.Text())}
	case r.clientID != "":
		return []string{r.clientID}
	case opts.Route == "":
		return []string{derive(append([]string{"", "from"}, r.filters...)...)}
	}
	// The filters are no part of it, or to change one would orphan the backlog.
	own := derive(opts.Route, "from")
	if opts.FormerRoute == "" || opts.FormerRoute == opts.Route {
		return []string{own}
	}
	return []string{own, derive(opts.FormerRoute, "from"), own}
}

// ClientID is the name of the session at the broker.
func (r *Receiver) ClientID() string { return (*r.names.Load())[0] }

// resume connects under the first name that has a session. MQTT cannot ask for
// one without making it, so one that was not there is removed again.
func (r *Receiver) resume(sc *session.Conn) (*conn, error) {
	for {
		names := *r.names.Load()
		c, err := r.connect(sc, &packets.Connect{
			ClientID:   names[0],
			Properties: &packets.Properties{SessionExpiryInterval: &r.expiry, ReceiveMaximum: &r.prefetch},
		})
		if err != nil {
			return nil, err
		}
		if c.welcome.SessionPresent || len(names) == 1 {
			r.names.Store(new(names[:1]))
			return c, nil
		}
		r.names.Store(new(names[1:]))
		if _, err := goodbye(true).WriteTo(c.socket); err != nil {
			return nil, err
		}
		c.socket.Close()
	}
}

func goodbye(removeSession bool) *packets.Disconnect {
	bye := &packets.Disconnect{Properties: new(packets.Properties)}
	if removeSession {
		bye.Properties.SessionExpiryInterval = new(uint32(0))
	}
	return bye
}
