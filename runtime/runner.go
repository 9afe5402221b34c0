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
)

// ErrNotRunning is returned for what needs a started route or runtime.
var ErrNotRunning = errors.New("not running")

const defaultMaxInFlight = 1024

// A RouteRunner runs one route of a [Runtime]. It is safe for concurrent use.
type RouteRunner struct {
	rt    *Runtime
	route Route
	steps Step
	log   *slog.Logger

	lifecycle   sync.Mutex  // held to begin a start or a stop, never to wait for one
	replaying   bool        // guarded by lifecycle
	retired     atomic.Bool // by an Update
	current     atomic.Pointer[start]
	started     wait.Latch
	idleChanged wait.Signal
	counts      struct{ received, acknowledged, stopped, failed, retries, deadLettered atomic.Int64 }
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
	return &RouteRunner{rt: rt, route: route, steps: Chain(route.Steps...), log: rt.cfg.Logger.With("route", route.ID)}, nil
}

// Start starts a route of a running runtime that was stopped on its own. It
// first lets a stop that is under way end. ctx does not bound the route's life.
func (r *RouteRunner) Start(ctx context.Context) error {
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
	switch s := r.current.Load(); {
	case !r.rt.runs(r):
		return nil, fmt.Errorf("the runtime is %w", ErrNotRunning)
	case r.replaying:
		return nil, errors.New("cannot start during a replay")
	case s != nil && s.state() == RouteStopping:
		return s.stopped, nil
	case s != nil:
		return nil, nil
	}
	if err := r.open(ctx); err != nil {
		return nil, err
	}
	r.log.Info("started")
	r.started.Set(true)
	r.rt.changed.Notify()
	return nil, nil
}

// Stop closes intake and lets every accepted message finish. Only after
// [Config.ShutdownTimeout], or once ctx ends, does it cancel the rest, which stay
// unacknowledged. It then waits for [Config.StopGrace] at most, and returns
// [ErrAbandoned] if a step still runs. The transports close last.
func (r *RouteRunner) Stop(ctx context.Context) error {
	r.lifecycle.Lock()
	s := r.current.Load()
	if s != nil {
		s.beginStop()
	}
	r.lifecycle.Unlock()
	if s == nil {
		return nil
	}
	return r.named(s.awaitStop(ctx))
}

// Suspend pauses intake alone: what is in flight goes on, and sessions stay up.
func (r *RouteRunner) Suspend() error { return r.setGate(ErrSuspended) }

// Resume undoes Suspend.
func (r *RouteRunner) Resume() error { return r.setGate(nil) }

func (r *RouteRunner) setGate(shut error) error {
	s := r.current.Load()
	if s == nil || s.state() == RouteStopping {
		return r.named(ErrNotRunning)
	}
	s.gate.set(shut)
	r.rt.changed.Notify()
	return nil
}

// Started is closed while the route is started, suspended or not.
func (r *RouteRunner) Started() <-chan struct{} { return r.started.Done() }

// InFlight is the number of messages that are accepted and not yet settled.
func (r *RouteRunner) InFlight() (count int) {
	if s := r.current.Load(); s != nil {
		count, _ = s.gate.state()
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
