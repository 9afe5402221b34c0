package runtime

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/bridgectl/bridgectl/internal/wait"
	"github.com/bridgectl/bridgectl/runtime/lease"
	"github.com/bridgectl/bridgectl/runtime/store"
)

// ErrNotRunning is returned for what needs a started route or runtime.
var ErrNotRunning = errors.New("not running")

const (
	defaultMaxInFlight = 1024
	defaultOutboxDepth = 1_000_000
)

// A RouteRunner runs one route of a [Runtime]. It is safe for concurrent use.
type RouteRunner struct {
	rt    *Runtime
	route Route
	steps Step
	log   *slog.Logger

	lifecycle   sync.Mutex            // held to begin a start or a stop, never to wait for one
	replaying   bool                  // guarded by lifecycle
	retired     atomic.Bool           // by an Update
	life        atomic.Pointer[life]  // from Start to the end of Stop
	current     atomic.Pointer[start] // for as long, or while an exclusive route is ours
	started     wait.Latch
	idleChanged wait.Signal
	counts      struct{ received, acknowledged, stopped, failed, retries, deadLettered, forwarded atomic.Int64 }

	drainers   []*OutboxDrainer
	manager    *lease.SessionManager
	locator    *lease.Locator
	standingBy atomic.Bool // it has asked for the lease in vain
}

func newRunner(rt *Runtime, route Route) (*RouteRunner, error) {
	if err := route.validate(); err != nil {
		return nil, fmt.Errorf("route %q: %w", route.ID, err)
	}
	route.MaxInFlight = cmp.Or(route.MaxInFlight, defaultMaxInFlight)
	route.Concurrency = min(max(route.Concurrency, 1), route.MaxInFlight)
	if last := route.refuseFeedback(); last != nil {
		route.Steps = append(slices.Clip(route.Steps), last)
	}
	route.OutboxDepth = cmp.Or(route.OutboxDepth, defaultOutboxDepth)
	r := &RouteRunner{rt: rt, route: route, steps: Chain(route.Steps...), log: rt.cfg.Logger.With("route", route.ID)}
	if route.Delivery == SharedOutbox {
		r.prepareOutbox()
	}
	if route.Exclusive {
		r.prepareLease()
	}
	return r, nil
}

// Start starts a route of a running runtime that was stopped on its own. It
// first lets a stop that is under way end. ctx does not bound the route's life.
func (r *RouteRunner) Start(ctx context.Context) error {
	if r.route.needsStore() && r.rt.runs(r) {
		// This can take long, so it holds no lock that a Stop needs.
		if err := r.rt.cfg.Store.Open(ctx); err != nil {
			return r.named(err)
		}
	}
	for {
		stopping, err := r.tryStart(ctx)
		if stopping == nil {
			return r.named(err)
		}
		select {
		case <-stopping:
		case <-ctx.Done():
			return r.named(ctx.Err())
		}
	}
}

func (r *RouteRunner) tryStart(ctx context.Context) (stopping <-chan struct{}, err error) {
	r.lifecycle.Lock()
	defer r.lifecycle.Unlock()
	switch l := r.life.Load(); {
	case !r.rt.runs(r):
		return nil, fmt.Errorf("the runtime is %w", ErrNotRunning)
	case r.replaying:
		return nil, errors.New("cannot start during a replay")
	case l.state() == RouteStopping:
		return l.stopped, nil
	case l != nil:
		return nil, nil
	}
	l, err := r.begin(ctx)
	if err != nil {
		return nil, err
	}
	r.life.Store(l)
	r.log.Info("started")
	r.started.Set(true)
	r.rt.changed.Notify()
	return nil, nil
}

func (r *RouteRunner) begin(ctx context.Context) (*life, error) {
	if r.route.needsStore() {
		r.rt.usesStore.Store(true)
	}
	if r.route.Exclusive {
		return r.stand(ctx)
	}
	s, err := r.open(ctx, store.Fence{}, nil)
	if err != nil {
		return nil, err
	}
	return s.life, nil
}

// ended is the last of a stop.
func (r *RouteRunner) ended() {
	r.life.Store(nil)
	r.rt.changed.Notify()
	r.log.Info("stopped")
}

// Stop closes intake and lets every accepted message finish. Only after
// [Config.ShutdownTimeout], or once ctx ends, does it cancel the rest, which stay
// unacknowledged. It then waits for [Config.StopGrace] at most, and returns
// [ErrAbandoned] if a step still runs. The transports close last.
func (r *RouteRunner) Stop(ctx context.Context) error {
	r.lifecycle.Lock()
	l := r.life.Load()
	if l != nil && l.state() != RouteStopping {
		r.setGates(ErrConsumerStopping)
		r.started.Set(false)
		r.log.Info("intake closed")
		l.beginStop()
	}
	r.lifecycle.Unlock()
	if l == nil {
		return nil
	}
	return r.named(l.awaitStop(ctx))
}

// Suspend pauses intake alone: what is in flight goes on, and sessions stay up.
func (r *RouteRunner) Suspend() error { return r.pause(ErrSuspended) }

// Resume undoes Suspend.
func (r *RouteRunner) Resume() error { return r.pause(nil) }

func (r *RouteRunner) pause(shut error) error {
	r.lifecycle.Lock()
	defer r.lifecycle.Unlock()
	if l := r.life.Load(); l == nil || l.state() == RouteStopping {
		return r.named(ErrNotRunning)
	}
	r.setGates(shut)
	return nil
}

func (r *RouteRunner) setGates(shut error) {
	for _, l := range r.lives() {
		l.gate.set(shut)
	}
	r.rt.changed.Notify()
}

// lives returns the route's life and, if that is another, its current start's.
func (r *RouteRunner) lives() (lives []*life) {
	l := r.life.Load()
	if l != nil {
		lives = append(lives, l)
	}
	if s := r.current.Load(); s != nil && s.life != l {
		lives = append(lives, s.life)
	}
	return lives
}

// Started is closed while the route is started, suspended or not.
func (r *RouteRunner) Started() <-chan struct{} { return r.started.Done() }

// InFlight is the number of messages that are accepted and not yet settled.
func (r *RouteRunner) InFlight() (count int) {
	for _, l := range r.lives() {
		n, _ := l.gate.state()
		count += n
	}
	return count
}

// IdleChanged returns a channel that is closed when InFlight next reaches or
// leaves zero. Call it before InFlight, and no change can be missed.
func (r *RouteRunner) IdleChanged() <-chan struct{} { return r.idleChanged.Next() }

func (r *RouteRunner) named(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("route %s: %w", r.route.ID, err)
}
