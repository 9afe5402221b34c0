package runtime

import (
	"context"
	"errors"
	"net/http"

	"github.com/bridgectl/bridgectl/runtime/internal/cluster"
	"github.com/bridgectl/bridgectl/runtime/internal/lease"
	"github.com/bridgectl/bridgectl/transport"
)

// A Role is an instance's part in an exclusive route.
type Role string

// The roles.
const (
	Owner   Role = "owner"
	Standby Role = "standby"
)

// A SessionManager holds an exclusive route's lease. Its method LeaseStateChanged
// returns one channel of the latest events, of which the oldest are dropped.
type SessionManager = lease.Manager

// A LeaseEvent is a change of a lease. Its Kind is "acquire", "renew", "release",
// "stepdown" or "loss".
type LeaseEvent = lease.Event

// SessionManager returns what holds an exclusive route's lease, and nil for any other route.
func (r *RouteRunner) SessionManager() *SessionManager {
	if r.member == nil {
		return nil
	}
	return r.member.Lease
}

// Forwards reports whether a standby keeps the route's source open, and forwards
// what comes to the owner.
func (r *Route) Forwards() bool {
	return r.Exclusive && transport.CapabilitiesOf(r.From).ListensAt != nil
}

// ForwardPath is where an instance takes the messages that standbys forward.
const ForwardPath = cluster.ForwardPath

// Forwarded takes the messages that standbys forward. It must be served at
// [ForwardPath] of [Config.Advertise], as package monitor does.
func (rt *Runtime) Forwarded() http.Handler {
	return cluster.Handler(rt.holder.Secret, func(ctx context.Context, route string, read func() (transport.Envelope, error)) error {
		r, err := rt.Route(route)
		if err != nil {
			return err
		}
		if f := r.activeFlow(); f != nil && r.route.Forwards() {
			return f.Serve(ctx, read)
		}
		return errors.New("this instance does not own the route")
	})
}
