package runtime_test

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/bridgectl/bridgectl/internal/wait"
	"github.com/bridgectl/bridgectl/runtime"
	"github.com/bridgectl/bridgectl/transport"
)

func TestCallerGetsTheOutcomeInPlaceOfTheStore(t *testing.T) {
	for name, tt := range map[string]struct {
		step, send, want error
		delivered        string
	}{
		"delivered": {delivered: "a"},
		"stopped":   {step: runtime.ErrStop},
		"failed":    {step: errStep, want: errStep},
		"refused":   {send: errRefused, want: errRefused},
	} {
		t.Run(name, func(t *testing.T) {
			bubble(t, func(r *rig) {
				r.requests()
				r.out.fail(tt.send)
				r.start(failing(tt.step))
				err := r.serve("a").result()
				r.is(err, tt.want)
				equal(r, "permanent", transport.IsPermanent(err), tt.want != nil)
				r.expect(tt.delivered, "", 0)
			})
		})
	}
}

func TestCallerWaitsForEveryTargetAndHoldsUpNoOther(t *testing.T) {
	bubble(t, func(r *rig) {
		r.requests()
		var second target
		second.fail(errDown, "a")
		r.route.To = runtime.To(&r.out, &second)
		r.start()
		a := r.serve("a")
		r.must(r.serve("b").result())
		r.pass(time.Hour)
		a.waits()
		second.fail(nil)
		r.pass(wait.LongestPause)
		r.must(a.result())
		r.expect("a b", "", 0)
	})
}

func TestRequestThatEndsEarlyFreesItsSlot(t *testing.T) {
	bubble(t, func(r *rig) {
		from := r.requests()
		r.out.fail(errDown)
		r.start()
		r.is(from.Serve(r.Context(), func() (transport.Envelope, error) { return transport.Envelope{}, errStep }), errStep)

		ctx, hangUp := context.WithCancel(r.Context())
		request := r.begin(func() error {
			return from.Serve(ctx, func() (transport.Envelope, error) { return transport.Envelope{}, nil })
		})
		equal(r, "in flight", r.runner.InFlight(), 1)
		hangUp()
		r.is(request.result(), context.Canceled)
		equal(r, "in flight", r.runner.InFlight(), 0)
	})
}

func TestShutIntakeTurnsCallersAway(t *testing.T) {
	bubble(t, func(r *rig) {
		r.requests()
		r.route.MaxInFlight = 1
		r.start(taking(time.Second))
		r.must(r.runner.Suspend())
		r.is(r.serve("suspended").result(), runtime.ErrSuspended)
		r.must(r.runner.Resume())

		accepted, queued := r.serve("a"), r.serve("queued")
		stop := r.begin(r.stop)
		r.is(queued.result(), runtime.ErrConsumerStopping)
		r.is(r.serve("late").result(), runtime.ErrConsumerStopping)
		r.pass(time.Second)
		r.must(errors.Join(accepted.result(), stop.result()))
		r.expect("a", "", 0)
	})
}

func TestStragglersCallerIsAnsweredBeforeTheSourceCloses(t *testing.T) {
	for _, place := range []string{"step", "send", "abandoned step"} {
		t.Run(place, func(t *testing.T) {
			bubble(t, func(r *rig) {
				from := r.requests()
				step, want := taking(time.Hour), error(nil)
				switch place {
				case "send":
					step = failing(nil)
				case "abandoned step":
					step, _ = r.stuck(nil)
					want = runtime.ErrAbandoned
				}
				var refusing target // its refusal must not make the answer permanent
				refusing.fail(errRefused)
				r.out.fail(errDown)
				r.route.To = runtime.To(&refusing, &r.out)
				r.start(step)
				request := r.serve("a")
				from.closing = func() { <-request.done }
				r.is(r.stop(), want)
				r.is(request.result(), runtime.ErrConsumerStopping)
				equal(r, "permanent", transport.IsPermanent(request.err), false)
				r.expect("", "", 0)
			})
		})
	}
}
