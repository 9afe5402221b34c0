package runtime

import (
	"context"
	"errors"
	"fmt"

	"github.com/bridgectl/bridgectl/runtime/lease"
	"github.com/bridgectl/bridgectl/runtime/store"
	"github.com/bridgectl/bridgectl/transport"
)

// A Role is an instance's part in an exclusive route.
type Role string

// The roles.
const (
	Owner   Role = "owner"
	Standby Role = "standby"
)

// SessionManager returns what holds an exclusive route's lease, and nil for any other route.
func (r *RouteRunner) SessionManager() *lease.SessionManager { return r.manager }

func (r *RouteRunner) prepareLease() {
	cfg, name := r.leaseConfig(), fmt.Sprintf("route %q", r.route.ID)
	r.manager, r.locator = lease.NewSessionManager(cfg, name), lease.NewLocator(cfg, name)
	r.manager.Denied = r.standBy
}

func (r *RouteRunner) standBy() {
	if !r.standingBy.Swap(true) {
		r.log.Info("standing by")
		r.rt.changed.Notify()
	}
}

func (r *RouteRunner) leaseConfig() lease.Config {
	cfg := &r.rt.cfg
	grace := cfg.StopGrace * 2 / 5 // a drainer's last completion and its release both fit
	return lease.Config{Store: cfg.Store, Holder: r.rt.holder, TTL: cfg.LeaseTTL, Grace: grace, Clock: cfg.Clock, Logger: r.log}
}

// Forwards reports whether a standby keeps the route's source open, and forwards
// what comes to the owner.
func (r *Route) Forwards() bool {
	_, listens := r.From.(transport.Listener)
	return r.Exclusive && listens
}

// A candidacy is an exclusive route from Start to Stop. It has a start for each
// time that it holds the lease, and its own gate admits what it forwards.
type candidacy struct {
	*RouteRunner
	*life
}

func (r *RouteRunner) stand(ctx context.Context) (*life, error) {
	c := candidacy{r, r.newLife(ctx)}
	if r.route.Forwards() {
		if err := r.route.From.Open(ctx, c); err != nil {
			c.cancel(err)
			return nil, err
		}
	}
	r.standingBy.Store(false)
	running, resign := context.WithCancel(c.ctx)
	forwarded, resigned := make(chan struct{}), make(chan struct{})
	c.gate.drained = func() { close(forwarded) }
	go func() {
		defer close(resigned)
		r.manager.Run(running, false, func(term context.Context, f store.Fence) error { return c.own(running, term, f) })
	}()
	c.shutDown = func() {
		cfg := &r.rt.cfg
		draining, cancel := cfg.Clock.WithTimeout(c.ctx, cfg.ShutdownTimeout)
		defer cancel()
		resign()
		<-resigned
		select {
		case <-forwarded:
		case <-draining.Done():
		}
		if c.cancel(ErrConsumerStopping); r.route.Forwards() {
			c.err = errors.Join(c.err, r.closeSource())
		}
		r.ended()
	}
	return c.life, nil
}

// own runs the route until it is stopped, and then drains it, or until the term
// ends, and then does not.
func (c candidacy) own(running, term context.Context, f store.Fence) error {
	defer c.rt.changed.Notify()
	s, err := c.takeOver(term, f)
	if errors.Is(err, ErrConsumerStopping) {
		<-running.Done() // the stop is about to end it
		return nil
	} else if err != nil {
		return err
	}
	c.log.Info("became the owner", "token", f.Token)
	c.rt.changed.Notify()
	select {
	case <-running.Done():
	case <-term.Done():
	case <-s.ctx.Done(): // the store refused its token
	}

	hurry, cancel := context.WithCancel(term)
	defer cancel()
	defer context.AfterFunc(c.ctx, cancel)()
	s.beginStop()
	c.rt.changed.Notify()
	if err := s.awaitStop(hurry); running.Err() != nil {
		c.err = err
	} else if c.standBy(); err != nil {
		c.log.Warn("did not stop cleanly", "error", err)
	}
	if cause := context.Cause(s.ctx); errors.Is(cause, store.ErrFenced) {
		return cause
	}
	return nil
}

// takeOver opens the route, suspended if the standby was, unless it is stopping.
func (c candidacy) takeOver(term context.Context, f store.Fence) (*start, error) {
	c.lifecycle.Lock()
	defer c.lifecycle.Unlock()
	_, shut := c.gate.state()
	if errors.Is(shut, ErrConsumerStopping) {
		return nil, shut
	}
	c.standingBy.Store(false)
	return c.open(term, f, shut)
}
