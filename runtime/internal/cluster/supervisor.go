// Package cluster runs an exclusive route on one instance at a time. A supervisor
// runs a flow for each term of the route's lease. Between terms it stands by, and
// forwards callers' messages to the owner.
package cluster

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"

	"github.com/bridgectl/bridgectl/clock"
	"github.com/bridgectl/bridgectl/runtime/internal/flow"
	"github.com/bridgectl/bridgectl/runtime/internal/lease"
	"github.com/bridgectl/bridgectl/runtime/store"
	"github.com/bridgectl/bridgectl/transport"
)

// A Member is one instance's part in an exclusive route, across its starts.
type Member struct {
	Lease *lease.Manager
	// Forwarded counts the messages that it has passed on as a standby.
	Forwarded atomic.Int64

	route      *flow.Route
	locator    *locator
	client     http.RoundTripper
	changed    func()
	standingBy atomic.Bool
}

// NewMember returns a member, which calls changed whenever its role may have.
func NewMember(cfg lease.Config, route *flow.Route, client http.RoundTripper, changed func()) *Member {
	name := fmt.Sprintf("route %q", route.ID)
	m := &Member{Lease: lease.NewManager(cfg, name), route: route, locator: newLocator(cfg, name), client: client, changed: changed}
	m.Lease.Denied = m.standBy
	return m
}

// StandingBy reports whether the member has asked for the lease in vain.
func (m *Member) StandingBy() bool { return m.standingBy.Load() }

func (m *Member) standBy() {
	if !m.standingBy.Swap(true) {
		m.route.Log.Info("standing by")
		m.changed()
	}
}

// A Supervisor is an exclusive route from one start to its stop.
type Supervisor struct {
	*Member
	Config
	gate  *flow.Gate      // admits what is forwarded
	work  context.Context // ends when work is to be dropped
	abort context.CancelFunc

	mu      sync.Mutex // held to shut the gates, and to open a term's flow
	owned   atomic.Pointer[flow.Flow]
	stopErr error
}

// Config describes the route that a supervisor runs.
type Config struct {
	// NewFlow returns the flow for one term.
	NewFlow func(ctx context.Context, f store.Fence) *flow.Flow
	// Listener is the route's source if it stays open between terms.
	Listener    transport.Receiver
	MaxInFlight int
	IdleChanged func()
}

// Supervise returns a supervisor, whose work has the values of ctx and not its end.
func (m *Member) Supervise(ctx context.Context, cfg Config) *Supervisor {
	s := &Supervisor{Member: m, Config: cfg, gate: flow.NewGate(m.route.Clock, cfg.IdleChanged)}
	s.work, s.abort = context.WithCancel(context.WithoutCancel(ctx))
	m.standingBy.Store(false)
	return s
}

// Open opens the listener, if there is one. If it succeeds, Run must follow.
func (s *Supervisor) Open(ctx context.Context) error {
	if s.Listener == nil {
		return nil
	}
	return s.Listener.Open(ctx, s)
}

// Run owns the route whenever it can, and stops as a flow does when ctx ends.
func (s *Supervisor) Run(ctx context.Context) error {
	defer s.abort()
	timeUp := make(chan struct{})
	defer context.AfterFunc(ctx, func() {
		s.Shut(flow.ErrStopping)
		_ = clock.Wait(s.work, s.route.Clock, s.route.ShutdownTimeout) // an abort ends the wait too
		close(timeUp)
	})()
	s.Lease.Run(ctx, false, func(term context.Context, f store.Fence) error { return s.own(ctx, term, f) })
	select {
	case <-s.gate.Drained():
	case <-timeUp:
	}
	s.abort()
	if s.Listener == nil {
		return s.stopErr
	}
	return errors.Join(s.stopErr, s.route.CloseEnds(s.Listener))
}

// own runs the route until it is stopped, and then drains it, or until the term
// ends, and then does not.
func (s *Supervisor) own(ctx, term context.Context, fence store.Fence) error {
	f, err := s.takeOver(term, fence)
	if errors.Is(err, flow.ErrStopping) {
		<-ctx.Done() // the stop is about to end it
		return nil
	}
	if err != nil {
		return err
	}
	s.route.Log.Info("became the owner", "token", fence.Token)
	s.changed()
	defer s.changed()
	defer context.AfterFunc(term, f.Abort)()
	defer context.AfterFunc(s.work, f.Abort)()

	err = f.Run(ctx)
	s.owned.Store(nil)
	s.IdleChanged()
	if ctx.Err() != nil {
		s.stopErr = err
		return nil
	}
	s.standBy()
	if err != nil {
		s.route.Log.Warn("did not stop cleanly", "error", err)
	}
	if errors.Is(f.Cause(), store.ErrFenced) {
		return f.Cause()
	}
	return nil
}

// takeOver opens a flow, suspended if the standby was, unless the route is stopping.
func (s *Supervisor) takeOver(term context.Context, fence store.Fence) (*flow.Flow, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	shut := s.gate.WhyShut()
	if errors.Is(shut, flow.ErrStopping) {
		return nil, shut
	}
	s.standingBy.Store(false)
	f := s.NewFlow(term, fence)
	f.Shut(shut)
	if err := f.Open(term); err != nil {
		return nil, err
	}
	s.owned.Store(f)
	return f, nil
}

// Owned returns the flow of the current term, or nil for a standby.
func (s *Supervisor) Owned() *flow.Flow { return s.owned.Load() }

// Shut is [flow.Gate.Shut] for this term and those to come.
func (s *Supervisor) Shut(why error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.gate.Shut(why)
	if f := s.Owned(); f != nil {
		f.Shut(why)
	}
}

// WhyShut returns nil unless the route is suspended or stopping.
func (s *Supervisor) WhyShut() error { return s.gate.WhyShut() }

// InFlight counts the messages that are being forwarded or worked on.
func (s *Supervisor) InFlight() int {
	n := s.gate.InFlight()
	if f := s.Owned(); f != nil {
		n += f.InFlight()
	}
	return n
}

// Abort cuts a stop short.
func (s *Supervisor) Abort() { s.abort() }
