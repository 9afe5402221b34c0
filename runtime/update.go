package runtime

import (
	"context"
	"errors"
	"fmt"
	"slices"
)

// Update removes the routes with some IDs, and puts others in place of those
// with their IDs or beside them. The routes that go are stopped as by
// [RouteRunner.Stop], and all others keep running. If a new route cannot start,
// the old ones are put back as they were.
func (rt *Runtime) Update(ctx context.Context, remove []string, put ...Route) error {
	rt.updating.Lock()
	defer rt.updating.Unlock()
	before, _ := rt.snapshot()
	for _, id := range remove {
		if _, err := rt.Route(id); err != nil {
			return err
		}
	}
	after := slices.DeleteFunc(slices.Clone(before), func(r *RouteRunner) bool { return slices.Contains(remove, r.route.ID) })
	for i, route := range put {
		r, err := newRunner(rt, route)
		if err != nil {
			return err
		}
		if slices.ContainsFunc(put[:i], func(other Route) bool { return other.ID == route.ID }) {
			return fmt.Errorf("two routes have the ID %q", route.ID)
		}
		if old := indexOf(after, route.ID); old >= 0 {
			after[old] = r
		} else {
			after = append(after, r)
		}
	}
	defer rt.reportOrphans(ctx)
	return rt.change(ctx, before, after)
}

// change stops all that go before it starts any that come, which may need their ports.
func (rt *Runtime) change(ctx context.Context, before, after []*RouteRunner) (err error) {
	going, coming := without(before, after), without(after, before)
	were := make([]RouteState, len(going))
	for i, r := range going {
		were[i] = r.current.Load().state()
	}
	rt.swap(ctx, going, after)
	for _, r := range coming {
		err = r.enter(ctx, RouteRunning)
		if err != nil {
			break
		}
	}
	if err == nil {
		return nil
	}
	rt.swap(ctx, coming, before)
	for i, r := range going {
		err = errors.Join(err, r.enter(context.WithoutCancel(ctx), were[i]))
	}
	return err
}

// swap retires some routes, and then makes others the runtime's.
func (rt *Runtime) swap(ctx context.Context, going, runners []*RouteRunner) {
	for _, r := range going {
		r.retired.Store(true)
	}
	if err := stopAll(ctx, going); err != nil {
		rt.cfg.Logger.Warn("a route did not stop cleanly", "error", err)
	}
	for _, r := range runners {
		r.retired.Store(false)
	}
	defer rt.changed.Notify()
	rt.mu.Lock()
	defer rt.mu.Unlock()
	rt.runners = runners
}

// enter brings a stopped route into a state, if its runtime is running.
func (r *RouteRunner) enter(ctx context.Context, state RouteState) (err error) {
	if state == RouteRunning || state == RouteSuspended {
		err = r.Start(ctx)
	}
	if err == nil && state == RouteSuspended {
		err = r.Suspend()
	}
	if errors.Is(err, ErrNotRunning) {
		return nil
	}
	return err
}

func without(these, those []*RouteRunner) []*RouteRunner {
	return slices.DeleteFunc(slices.Clone(these), func(r *RouteRunner) bool { return slices.Contains(those, r) })
}
