package runtime_test

import (
	"testing"

	"github.com/bridgectl/bridgectl/runtime"
	"github.com/bridgectl/bridgectl/transport/memory"
)

func idleRoute(id string, out *target) runtime.Route {
	return runtime.Route{ID: id, From: new(memory.Queue).Receiver(), To: runtime.To(out)}
}

func (r *rig) update(remove []string, put ...runtime.Route) *call {
	return r.begin(func() error { return r.rt.Update(r.Context(), remove, put...) })
}

func TestUpdateLeavesOtherRoutesAlone(t *testing.T) {
	bubble(t, func(r *rig) {
		var removed, added target
		r.build(idleRoute("removed", &removed))
		r.start()
		old, err := r.rt.Route("removed")
		r.must(err)
		r.must(r.update([]string{"removed"}, idleRoute("added", &added)).result())
		r.put("a")
		r.expect("a", "", 0)
		equal(r, "the untouched target", words(&r.out.calls), "open")
		equal(r, "the removed target", words(&removed.calls), "open close")
		equal(r, "the added target", words(&added.calls), "open")
		r.is(old.Start(r.Context()), runtime.ErrNotRunning)
	})
}

func TestUpdateDrainsAChangedRoute(t *testing.T) {
	bubble(t, func(r *rig) {
		step, release := r.stuck(nil)
		r.start(step)
		r.put("a")
		var next target
		update := r.update(nil, runtime.Route{ID: "r", From: r.in.Receiver(), To: runtime.To(&next)})
		r.put("b")
		update.waits()
		equal(r, "the new target during the drain", words(&next.calls), "")
		release()
		r.must(update.result())
		r.expect("a", "", 0)
		equal(r, "delivered by the new route", next.ids(), "b")
	})
}

func TestUpdateRollsBack(t *testing.T) {
	for state, prepare := range map[runtime.RouteState]func(*rig) error{
		runtime.RouteRunning:   func(*rig) error { return nil },
		runtime.RouteSuspended: func(r *rig) error { return r.runner.Suspend() },
		runtime.RouteStopped:   func(r *rig) error { return r.runner.Stop(r.Context()) },
	} {
		bubble(t, func(r *rig) {
			r.start()
			r.must(prepare(r))
			var first, last target
			r.is(r.update(nil, idleRoute("r", &first), idleRoute("bad", &target{openErr: errDown}), idleRoute("last", &last)).result(), errDown)
			equal(r, "the route before the bad one", words(&first.calls), "open close")
			equal(r, "the route after it", words(&last.calls), "")
			routes := r.rt.DeepHealth(r.Context()).Routes
			equal(r, "routes", len(routes), 1)
			equal(r, "state", routes[0].State, state)
		})
	}
}

func TestARefusedUpdateStopsNothing(t *testing.T) {
	bubble(t, func(r *rig) {
		r.start()
		twin := idleRoute("twin", new(target))
		r.says(r.update([]string{"r"}, twin, twin).result(), "two routes")
		r.says(r.update(nil, runtime.Route{ID: "r"}).result(), "no source")
		r.is(r.update([]string{"r", "unknown"}).result(), runtime.ErrNoRoute)
		equal(r, "the target", words(&r.out.calls), "open")
	})
}

func TestStopDuringAnUpdate(t *testing.T) {
	bubble(t, func(r *rig) {
		step, release := r.stuck(nil)
		r.start(step)
		r.put("a")
		var next target
		update := r.update(nil, idleRoute("r", &next))
		stop := r.begin(r.stop)
		release()
		r.must(update.result())
		r.must(stop.result())
		r.expect("a", "", 0)
		equal(r, "the new target", words(&next.calls), "")
		r.start()
		equal(r, "the new target after a start", words(&next.calls), "open")
	})
}
