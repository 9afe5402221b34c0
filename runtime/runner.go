package runtime

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/bridgectl/bridgectl/internal/wait"
	"github.com/bridgectl/bridgectl/runtime/internal/cluster"
	"github.com/bridgectl/bridgectl/runtime/internal/flow"
	"github.com/bridgectl/bridgectl/runtime/internal/outbox"
	"github.com/bridgectl/bridgectl/transport"
)

var (
	// ErrNotRunning is returned for what needs a started route or runtime.
	ErrNotRunning = errors.New("not running")
	// ErrSuspended refuses a message while its route is suspended.
	ErrSuspended = flow.ErrSuspended
	// ErrAbandoned is wrapped by the error of a Stop that could not wait for a step
	// or a send to return. Their messages stay unacknowledged at the source.
	ErrAbandoned = flow.ErrAbandoned
)

const defaultOutboxDepth = 1_000_000

// A RouteRunner runs one route of a [Runtime]. It is safe for concurrent use.
type RouteRunner struct {
	rt       *Runtime
	route    Route
	shared   *flow.Route
	intake   flow.Intake
	pipeline *pipeline
	outbox   *outbox.Outbox  // nil unless the route has one
	member   *cluster.Member // nil unless it is exclusive

	lifecycle   sync.Mutex // held to begin a start or a stop, never to wait for one
	replaying   bool       // guarded by lifecycle
	retired     atomic.Bool
	current     atomic.Pointer[run] // from Start to the end of Stop
	started     wait.Latch
	idleChanged wait.Signal
}

func newRunner(rt *Runtime, route Route) (*RouteRunner, error) {
	if err := route.validate(); err != nil {
		return nil, fmt.Errorf("route %q: %w", route.ID, err)
	}
	route.MaxInFlight = cmp.Or(route.MaxInFlight, flow.DefaultMaxInFlight)
	if route.Key == nil {
		route.Key = transport.CapabilitiesOf(route.From).Partition
	}
	r := &RouteRunner{rt: rt, route: route, shared: rt.share(route.ID)}
	r.pipeline = newPipeline(route, r.shared)
	r.intake.IdleChanged = func() {
		r.idleChanged.Notify()
		rt.idleChanged.Notify()
	}
	if route.hasOutbox() {
		r.outbox = outbox.New(rt.leases(r.shared), r.shared, route.targets(), cmp.Or(route.OutboxDepth, defaultOutboxDepth), route.Exclusive)
		// The key is of a message as it was received, and the outbox has it as the steps left it.
		if route.Delivery == Automatic && (route.Key == nil || len(route.Steps) == 0) {
			r.outbox.DrainIn(outbox.Lanes{Concurrency: route.Concurrency, Key: route.Key})
		}
	}
	if route.Exclusive {
		r.member = cluster.NewMember(rt.leases(r.shared), r.shared, rt.client, rt.changed.Notify)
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
		r.rt.usesStore.Store(true)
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
	switch current := r.current.Load(); {
	case !r.rt.runs(r):
		return nil, fmt.Errorf("the runtime is %w", ErrNotRunning)
	case r.replaying:
		return nil, errors.New("cannot start during a replay")
	case current.state() == RouteStopping:
		return current.stopped, nil
	case current != nil:
		return nil, nil
	}
	return nil, r.begin(ctx)
}

// Stop closes intake and lets every accepted message finish. Only after
// [Config.ShutdownTimeout], or once ctx ends, does it cancel the rest, which stay
// unacknowledged. It then waits for [Config.StopGrace] at most, and returns
// [ErrAbandoned] if a step still runs. The transports close last.
func (r *RouteRunner) Stop(ctx context.Context) error {
	current := r.closeIntake()
	if current == nil {
		return nil
	}
	select {
	case <-current.stopped:
	case <-ctx.Done():
		current.Abort()
		<-current.stopped
	}
	return r.named(current.err)
}

func (r *RouteRunner) closeIntake() *run {
	r.lifecycle.Lock()
	defer r.lifecycle.Unlock()
	current := r.current.Load()
	if current != nil && current.state() != RouteStopping {
		current.Shut(ErrConsumerStopping)
		r.started.Set(false)
		r.rt.changed.Notify()
		r.shared.Log.Info("intake closed")
		current.stop()
	}
	return current
}

// Suspend pauses intake alone: what is in flight goes on, and sessions stay up.
func (r *RouteRunner) Suspend() error { return r.pause(ErrSuspended) }

// Resume undoes Suspend.
func (r *RouteRunner) Resume() error { return r.pause(nil) }

func (r *RouteRunner) pause(why error) error {
	r.lifecycle.Lock()
	defer r.lifecycle.Unlock()
	current := r.current.Load()
	if current == nil || current.state() == RouteStopping {
		return r.named(ErrNotRunning)
	}
	current.Shut(why)
	r.rt.changed.Notify()
	return nil
}

// Started is closed while the route is started, suspended or not.
func (r *RouteRunner) Started() <-chan struct{} { return r.started.Done() }

// InFlight is the number of messages that are accepted and not yet settled.
func (r *RouteRunner) InFlight() int {
	if current := r.current.Load(); current != nil {
		return current.InFlight()
	}
	return 0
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
