package runtime_test

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/bridgectl/bridgectl/runtime"
)

func TestMessagesFlowAgainAfterAStopThatCancelled(t *testing.T) {
	bubble(t, func(r *rig) {
		r.start(taking(time.Minute))
		r.put("a", "b")
		r.must(r.stop())
		r.expect("", "", 2)
		r.start()
		r.finish()
		r.expect("a b", "", 0)
	})
}

func TestRouteOutlivesTheContextOfStart(t *testing.T) {
	bubble(t, func(r *rig) {
		r.build()
		ctx, cancel := context.WithCancel(r.Context())
		r.must(r.rt.Start(ctx))
		cancel()
		r.put("a")
		r.expect("a", "", 0)
	})
}

func TestStartWaitsForAStopUnderWay(t *testing.T) {
	bubble(t, func(r *rig) {
		r.start(taking(time.Second))
		r.put("a")
		stop := r.begin(func() error { return r.runner.Stop(r.Context()) })
		start := r.begin(func() error { return r.runner.Start(r.Context()) })
		start.waits()
		r.is(r.runner.Resume(), runtime.ErrNotRunning)
		r.pass(time.Second)
		r.must(errors.Join(stop.result(), start.result()))
		r.start() // a second start does nothing
		equal(r, "the calls to the sender", words(&r.out.calls), "open close open")
	})
}

func TestSuspendPausesIntakeAlone(t *testing.T) {
	bubble(t, func(r *rig) {
		r.start(taking(time.Second))
		r.put("a")
		r.must(r.runner.Suspend())
		r.put("b")
		r.pass(time.Hour)
		r.expect("a", "", 1)
		equal(r, "state", r.runner.Health(r.Context()).State, runtime.RouteSuspended)
		equal(r, "the calls to the sender", words(&r.out.calls), "open")

		r.must(r.runner.Resume())
		r.finish()
		r.expect("a b", "", 0)
	})
}

func TestStoppedRuntimeRefusesItsRoutes(t *testing.T) {
	bubble(t, func(r *rig) {
		r.build()
		r.is(r.runner.Start(r.Context()), runtime.ErrNotRunning)
		r.is(r.runner.Suspend(), runtime.ErrNotRunning)
		r.is(r.runner.Resume(), runtime.ErrNotRunning)
	})
}

func TestStartsEveryRouteOrNone(t *testing.T) {
	for name, tt := range map[string]struct {
		source, target error
	}{"source": {source: errDown}, "target": {target: errDown}} {
		t.Run(name, func(t *testing.T) {
			bubble(t, func(r *rig) {
				var opened target
				r.build(runtime.Route{ID: "broken", From: &source{openErr: tt.source}, To: runtime.To(&opened, &target{openErr: tt.target})})
				r.is(r.rt.Start(r.Context()), errDown)
				equal(r, "calls to the first route's sender", words(&r.out.calls), "open close")
				equal(r, "calls to the broken route's sender", words(&opened.calls), "open close")
				equal(r, "level", r.rt.ReadinessLevel(r.Context()), runtime.Live)
			})
		})
	}
}

func TestNewRefuses(t *testing.T) {
	for want, spoil := range map[string]func(*rig){
		"needs an ID":           func(r *rig) { r.route.ID = "" },
		"two routes":            func(*rig) {},
		"no source":             func(r *rig) { r.route.From = nil },
		"no target":             func(r *rig) { r.route.To = nil },
		"a name and a sender":   func(r *rig) { r.route.To[0].Sender = nil },
		"two targets":           func(r *rig) { r.route.To = append(r.route.To, r.route.To...) },
		"a step is nil":         func(r *rig) { r.route.Steps = []runtime.Step{nil} },
		"OutboxDepth cannot be": func(r *rig) { r.route.Concurrency = -1 },
		"retries cannot be":     func(r *rig) { r.route.OnError = []runtime.ErrorPolicy{{Retries: -1}} },
		"durations cannot be":   func(r *rig) { r.cfg.ShutdownTimeout = -1 },
	} {
		bubble(t, func(r *rig) {
			spoil(r)
			_, err := runtime.New(r.cfg, r.route, r.route)
			r.says(err, want)
		})
	}
}
