package runtime

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/bridgectl/bridgectl/internal/wait"
)

// ReadinessLevel returns the level now.
func (rt *Runtime) ReadinessLevel(ctx context.Context) Level { return rt.health(ctx).Level }

// AtLeast reports whether the runtime is at a level, or above it.
func (rt *Runtime) AtLeast(ctx context.Context, want Level) bool {
	return rt.ReadinessLevel(ctx) >= want
}

// WaitLevel waits until the runtime is at a level, or above it.
func (rt *Runtime) WaitLevel(ctx context.Context, want Level) error {
	if err := rt.changed.Until(ctx, func() bool { return rt.AtLeast(ctx, want) }); err != nil {
		return fmt.Errorf("the level is %s, not %s: %w", rt.ReadinessLevel(ctx), want, err)
	}
	return nil
}

// WaitRouteReady waits until a route is [RouteHealth.Ready].
func (rt *Runtime) WaitRouteReady(ctx context.Context, id string) (unknown error) {
	err := rt.changed.Until(ctx, func() bool {
		var r *RouteRunner
		r, unknown = rt.Route(id)
		return unknown != nil || r.Health(ctx).Ready
	})
	if err != nil {
		return fmt.Errorf("route %s is not ready: %w", id, err)
	}
	return unknown
}

// QuiescentOptions say when a runtime counts as quiescent.
type QuiescentOptions struct {
	// MinQuiet is for how long nothing must have been in flight, counted from the call.
	MinQuiet time.Duration
	// Outbox waits for the routes' outboxes to be empty as well.
	Outbox bool
}

// WaitQuiescent waits until no route has had a message in flight for a while.
// Messages that a source has yet to hand over are not in flight.
func (rt *Runtime) WaitQuiescent(ctx context.Context, opts QuiescentOptions) error {
	for ctx.Err() == nil {
		changed := rt.idleChanged.Next()
		runners, _ := rt.snapshot()
		if !slices.ContainsFunc(runners, func(r *RouteRunner) bool { return r.InFlight() > 0 }) && rt.staysQuiet(ctx, changed, opts) {
			return nil
		}
		select {
		case <-changed:
		case <-ctx.Done():
		}
	}
	return fmt.Errorf("the runtime is not quiescent: %w", context.Cause(ctx))
}

func (rt *Runtime) staysQuiet(ctx context.Context, changed <-chan struct{}, opts QuiescentOptions) bool {
	drained := func() bool {
		return !opts.Outbox || !rt.usesStore.Load() || !slices.ContainsFunc(rt.drainers(), func(d *OutboxDrainer) bool { return d.WaitIdle(ctx, 0) != nil })
	}
	if !drained() {
		return false
	}
	timer := rt.cfg.Clock.NewTimer(opts.MinQuiet)
	defer timer.Stop()
	select {
	case <-timer.C():
		return drained() && !wait.Closed(changed)
	case <-changed:
	case <-ctx.Done():
	}
	return false
}
