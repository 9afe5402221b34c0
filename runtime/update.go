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
// the old ones are put back.
func (rt *Runtime) Update(ctx context.Context, remove []string, put ...Route) error {
	rt.updating.Lock()
	defer rt.updating.Unlock()
	before, _ := rt.snapshot()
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
	if err := rt.replace(ctx, before, after); err != nil {
		return errors.Join(err, rt.replace(ctx, after, before))
	}
	return nil
}

// replace stops all that go before it starts any that come, which may need their ports.
func (rt *Runtime) replace(ctx context.Context, before, after []*RouteRunner) (err error) {
	going := without(before, after)
	for _, r := range going {
		r.retired.Store(true)
	}
	if err := stopAll(ctx, going); err != nil {
		rt.cfg.Logger.Warn("a route did not stop cleanly", "error", err)
	}
	rt.mu.Lock()
	rt.runners = after
	rt.mu.Unlock()
	defer rt.changed.Notify()
	for _, r := range without(after, before) {
		r.retired.Store(false)
		if failure := r.Start(ctx); !errors.Is(failure, ErrNotRunning) {
			err = errors.Join(err, failure)
		}
	}
	return err
}

func without(these, those []*RouteRunner) []*RouteRunner {
	return slices.DeleteFunc(slices.Clone(these), func(r *RouteRunner) bool { return slices.Contains(those, r) })
}
