package runtime_test

import (
	"context"
	"encoding/json"
	"testing"
	"time"

	"github.com/bridgectl/bridgectl/clock"
	"github.com/bridgectl/bridgectl/internal/wait"
	"github.com/bridgectl/bridgectl/runtime"
	"github.com/bridgectl/bridgectl/transport"
	"github.com/bridgectl/bridgectl/transport/memory"
)

var (
	connected  = transport.Health{Connected: true}
	subscribed = transport.Health{Connected: true, Subscribed: true, ActiveTopics: []string{"orders/#"}}
)

type sessionSource struct {
	source
	session
}

type sessionTarget struct {
	target
	session
}

func TestLevelsRiseAndFallAndWakeTheirWaiters(t *testing.T) {
	bubble(t, func(r *rig) {
		ctx, from, to := r.Context(), &sessionSource{}, &sessionTarget{}
		r.route.From, r.route.To = from, runtime.To(&r.out, to)
		r.build()
		level := runtime.Live
		for _, step := range []struct {
			name   string
			change func()
			want   runtime.Level
		}{
			{"new", func() {}, runtime.Live},
			{"started", func() { r.start() }, runtime.Running},
			{"source connected", func() { from.set(connected) }, runtime.Running},
			{"target connected", func() { to.set(subscribed) }, runtime.Connected},
			{"subscribed", func() { from.set(subscribed) }, runtime.Subscribed},
			{"receiver started", func() { from.started.Set(true) }, runtime.Full},
			{"suspended", func() { r.must(r.runner.Suspend()) }, runtime.Subscribed},
			{"resumed", func() { r.must(r.runner.Resume()) }, runtime.Full},
			{"subscription lost", func() { from.set(connected) }, runtime.Connected},
			{"target lost", func() { to.set(transport.Health{}) }, runtime.Running},
			{"both back", func() { from.set(subscribed); to.set(subscribed) }, runtime.Full},
			{"route stopped", func() { r.must(r.runner.Stop(ctx)) }, runtime.Subscribed},
			{"route started", func() { r.must(r.runner.Start(ctx)) }, runtime.Full},
			{"stopped", func() { r.must(r.stop()) }, runtime.Live},
		} {
			waiter := r.begin(func() error { return r.rt.WaitLevel(ctx, step.want) })
			if step.want > level {
				waiter.waits()
			}
			step.change()
			r.must(waiter.result())
			level = r.rt.ReadinessLevel(ctx)
			equal(r, step.name+": level", level, step.want)
			equal(r, step.name+": at least that", r.rt.AtLeast(ctx, level), true)
			equal(r, step.name+": at least the next", r.rt.AtLeast(ctx, level+1), false)
			equal(r, step.name+": ready", r.runner.Health(ctx).Ready, level == runtime.Full)
		}
	})
}

func TestWaitRouteReadyLooksAtOneRoute(t *testing.T) {
	bubble(t, func(r *rig) {
		r.build(runtime.Route{ID: "never", From: &source{}, To: runtime.To(&target{})})
		ready := r.begin(func() error { return r.rt.WaitRouteReady(r.Context(), "r") })
		ready.waits()
		r.start()
		r.must(ready.result())
		r.is(r.rt.WaitRouteReady(r.Context(), "unknown"), runtime.ErrNoRoute)

		ctx, cancel := clock.Real{}.WithTimeout(r.Context(), time.Minute)
		defer cancel()
		r.is(r.rt.WaitRouteReady(ctx, "never"), context.DeadlineExceeded)
		r.says(r.rt.WaitLevel(ctx, runtime.Full), "the level is subscribed, not full")
	})
}

func TestRunnersSignals(t *testing.T) {
	bubble(t, func(r *rig) {
		r.route.Steps = []runtime.Step{taking(time.Second)}
		r.build()
		started := r.runner.Started()
		equal(r, "started before Start", wait.Closed(started), false)
		r.start()
		equal(r, "started", wait.Closed(started), true)

		for _, step := range []struct {
			change   func()
			inFlight int
			signal   bool
		}{
			{func() { r.put("a") }, 1, true},
			{func() { r.put("b") }, 2, false},
			{func() { r.pass(time.Second) }, 1, false},
			{func() { r.pass(time.Second) }, 0, true},
		} {
			changed := r.runner.IdleChanged()
			step.change()
			equal(r, "in flight", r.runner.Health(r.Context()).InFlight, step.inFlight)
			equal(r, "idle changed", wait.Closed(changed), step.signal)
		}
		r.must(r.stop())
		equal(r, "started after Stop", wait.Closed(r.runner.Started()), false)
	})
}

func TestWaitQuiescentNeedsAnUnbrokenQuiet(t *testing.T) {
	bubble(t, func(r *rig) {
		r.out.fail(transport.RetryAfter(errDown, time.Minute))
		r.start()
		r.put("a")
		r.out.fail(nil)
		opts := runtime.QuiescentOptions{MinQuiet: time.Second}
		ctx, cancel := context.WithCancel(r.Context())
		quiet := r.begin(func() error { return r.rt.WaitQuiescent(r.Context(), opts) })
		cancelled := r.begin(func() error { return r.rt.WaitQuiescent(ctx, opts) })
		cancel()
		r.is(cancelled.result(), context.Canceled)

		r.pass(time.Minute + time.Second - 1)
		r.put("b") // in and out in no time
		r.pass(time.Second - 1)
		quiet.waits()
		r.pass(1)
		r.must(quiet.result())
	})
}

func TestDeepHealth(t *testing.T) {
	bubble(t, func(r *rig) {
		from, to := &struct {
			*memory.Receiver
			session
		}{Receiver: r.in.Receiver()}, &sessionTarget{}
		from.set(subscribed)
		to.set(transport.Health{Err: errDown})
		r.route.From, r.route.To = from, runtime.To(to)
		to.fail(errDown, "held")
		r.start(failing(runtime.ErrStop, "stopped"), failing(errStep, "failed"))
		r.put("delivered", "stopped", "failed", "held")

		got, err := json.Marshal(r.rt.DeepHealth(r.Context()))
		r.must(err)
		equal(r, "health", string(got), `{"level":"running","sessions":[`+
			`{"route":"r","connected":true,"subscribed":true,"active_topics":["orders/#"]},`+
			`{"route":"r","target":"1","connected":false,"subscribed":false,"active_topics":[],"error":"the target is down"}],`+
			`"routes":[{"id":"r","state":"running","ready":false,"in_flight":1,`+
			`"received":4,"acknowledged":3,"stopped":1,"failed":1,"dead_lettered":1,"retries":1}],`+
			`"targets":[{"route":"r","target":"1","state":"disconnected","since":"`+time.Now().Format(time.RFC3339)+`",`+
			`"error":"the target is down","stuck_on":{"id":"held","subject":""}}]}`)
	})
}

func TestLevelNames(t *testing.T) {
	for name, want := range map[string]runtime.Level{
		"live": runtime.Live, "running": runtime.Running, "connected": runtime.Connected,
		"subscribed": runtime.Subscribed, "full": runtime.Full,
		"down": runtime.Down, "Full": runtime.Down, "": runtime.Down,
	} {
		var got runtime.Level
		if err := got.UnmarshalText([]byte(name)); got != want || (err != nil) != (want == runtime.Down) {
			t.Errorf("%q gives %v, %v; want %v", name, got, err, want)
		}
	}
}
