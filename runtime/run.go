package runtime

import (
	"context"
	"errors"
	"sync"

	"github.com/bridgectl/bridgectl/runtime/internal/cluster"
	"github.com/bridgectl/bridgectl/runtime/internal/flow"
	"github.com/bridgectl/bridgectl/runtime/internal/outbox"
	"github.com/bridgectl/bridgectl/runtime/store"
	"github.com/bridgectl/bridgectl/transport"
)

// A service is a route at work: a flow, or a supervisor that runs one for each
// term of a lease.
type service interface {
	Open(context.Context) error
	Run(context.Context) error
	Abort()
	Shut(why error)
	WhyShut() error
	InFlight() int
}

// A run is a route from one Start to the end of its Stop.
type run struct {
	service
	// flow returns the one that takes messages now, or nil on a standby.
	flow    func() *flow.Flow
	stop    context.CancelFunc
	stopped chan struct{}
	err     error // of the stop
}

func (r *run) state() RouteState {
	if r == nil {
		return RouteStopped
	}
	switch shut := r.WhyShut(); {
	case shut == nil:
		return RouteRunning
	case errors.Is(shut, ErrSuspended):
		return RouteSuspended
	}
	return RouteStopping
}

// begin opens the route, and leaves it running.
func (r *RouteRunner) begin(ctx context.Context) error {
	current := r.newRun(ctx)
	if err := current.Open(ctx); err != nil {
		return err
	}
	running, stop := context.WithCancel(context.WithoutCancel(ctx))
	current.stop = stop
	r.current.Store(current)
	r.shared.Log.Info("started")
	r.started.Set(true)
	r.rt.changed.Notify()

	go func() {
		defer close(current.stopped)
		stopWatching := r.watchEnds()
		current.err = current.Run(running)
		stopWatching()
		r.current.Store(nil)
		r.intake.IdleChanged()
		r.rt.changed.Notify()
		r.shared.Log.Info("stopped")
	}()
	return nil
}

func (r *RouteRunner) newRun(ctx context.Context) *run {
	if r.member == nil {
		f := r.newFlow(ctx, store.Fence{})
		return &run{service: f, flow: func() *flow.Flow { return f }, stopped: make(chan struct{})}
	}
	cfg := cluster.Config{NewFlow: r.newFlow, MaxInFlight: r.route.MaxInFlight, IdleChanged: r.intake.IdleChanged}
	if r.route.Forwards() {
		cfg.Listener = r.route.From
	}
	s := r.member.Supervise(ctx, cfg)
	return &run{service: s, flow: s.Owned, stopped: make(chan struct{})}
}

func (r *RouteRunner) newFlow(ctx context.Context, fence store.Fence) *flow.Flow {
	cfg := flow.Config{
		Route: r.shared, Intake: &r.intake, Steps: r.pipeline.run, Targets: r.route.targets(),
		MaxInFlight: r.route.MaxInFlight, Concurrency: r.route.Concurrency, Key: r.route.Key,
	}
	if !r.route.Forwards() {
		cfg.Source = r.route.From
	}
	if r.outbox == nil {
		cfg.Sink = r.shared.Direct(cfg.Targets...)
		return flow.New(ctx, cfg)
	}
	var f *flow.Flow
	source := transport.CapabilitiesOf(r.route.From)
	risk := outbox.Risk{InUse: &r.rt.usesStore, Pressure: func() transport.Pressure {
		if f.AtRisk != nil && errors.Is(f.WhyShut(), flow.ErrStopping) && f.AtRisk() {
			return transport.WillDiscard
		}
		return source.Pressure()
	}}
	// Without steps, a spool only delivers what a route with steps has left.
	var spool *outbox.Spool
	if hasSteps := len(r.route.Steps) > 0; r.route.spools() && (hasSteps || risk.InUse.Load()) {
		spool = r.outbox.Spool(fence, risk, hasSteps)
		risk.Pressure = spool.Pressure
	}
	if r.route.Delivery == SharedOutbox {
		cfg.Sink = r.outbox.Sink(fence)
	} else {
		// A queue counts each return of a message, and a stop returns all that is held.
		cfg.AtRisk = func() bool { return source.Consumes && source.Pressure() != transport.NoPressure }
		cfg.Sink = r.outbox.Overflow(fence, risk)
	}
	if spool != nil {
		f = spool.NewFlow(ctx, cfg)
	} else {
		f = flow.New(ctx, cfg)
	}
	return f
}

// activeFlow returns the flow that takes the route's messages now, or nil.
func (r *RouteRunner) activeFlow() *flow.Flow {
	if current := r.current.Load(); current != nil {
		return current.flow()
	}
	return nil
}

// watchEnds passes the transports' changes on to those who wait for readiness.
func (r *RouteRunner) watchEnds() (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	var watchers sync.WaitGroup
	watchers.Go(func() { r.watchSource(ctx) })
	for _, session := range r.sessions() {
		watchers.Go(func() { r.watchSession(ctx, session) })
	}
	return func() {
		cancel()
		watchers.Wait()
	}
}

// watchSource reports each time that the source starts, which is once for each
// term of an exclusive route.
func (r *RouteRunner) watchSource(ctx context.Context) {
	for ctx.Err() == nil {
		started := r.route.From.Started()
		select {
		case <-started:
		case <-ctx.Done():
			return
		}
		r.rt.changed.Notify()
		_ = r.rt.changed.Until(ctx, func() bool { return r.route.From.Started() != started }) // the loop sees why it ended
	}
}

func (r *RouteRunner) watchSession(ctx context.Context, session transport.Session) {
	for ctx.Err() == nil {
		changed := session.Changed()
		r.rt.changed.Notify()
		select {
		case <-changed:
		case <-ctx.Done():
		}
	}
}
