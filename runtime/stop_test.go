package runtime_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/bridgectl/bridgectl/runtime"
	"github.com/bridgectl/bridgectl/transport"
)

func TestStopClosesIntakeThenDrainsThenClosesSenders(t *testing.T) {
	bubble(t, func(r *rig) {
		r.start(taking(8 * time.Second))
		r.put("a", "b", "c")
		stop := r.begin(r.stop)
		r.put("late")
		r.pass(23 * time.Second)
		stop.waits()
		equal(r, "state", r.runner.Health(r.Context()).State, runtime.RouteStopping)
		equal(r, "the calls to the sender", words(&r.out.calls), "open")

		r.pass(time.Second)
		r.must(stop.result())
		r.expect("a b c", "", 1)
		equal(r, "the calls to the sender", words(&r.out.calls), "open close")
	})
}

func TestStopCancelsOnlyAfterTheTimeout(t *testing.T) {
	for configured, timeout := range map[time.Duration]time.Duration{0: 25 * time.Second, time.Minute: time.Minute} {
		bubble(t, func(r *rig) {
			r.cfg.ShutdownTimeout = configured
			r.start(taking(time.Hour))
			r.put("a")
			stop := r.begin(r.stop)
			r.pass(timeout - 1)
			stop.waits()
			r.pass(1)
			r.must(stop.result())
			r.is(r.only(&r.failed).Err, runtime.ErrConsumerStopping)
			r.expect("", "", 1)
		})
	}
}

func TestStragglerFailsWhateverItReturns(t *testing.T) {
	for _, returned := range []error{nil, errStep, errRefused, runtime.ErrStop} {
		t.Run(fmt.Sprint(returned), func(t *testing.T) {
			bubble(t, func(r *rig) {
				var later record[string]
				step, release := r.stuck(returned)
				r.start(step, noting(&later))
				r.put("a")
				stop := r.begin(r.stop)
				r.pass(runtime.DefaultShutdownTimeout)
				release()
				r.must(stop.result())
				r.is(r.only(&r.failed).Err, runtime.ErrConsumerStopping)
				equal(r, "later step", words(&later), "")
				r.expect("", "", 1)
			})
		})
	}
}

func TestPolicyMatchesAStragglerAndItsRetryEndsAtOnce(t *testing.T) {
	for name, tt := range map[string]struct {
		step  runtime.Step
		match error
	}{
		"by name":           {taking(time.Hour), runtime.ErrConsumerStopping},
		"catch-all":         {taking(time.Hour), nil},
		"between two tries": {failing(errStep), nil},
	} {
		t.Run(name, func(t *testing.T) {
			bubble(t, func(r *rig) {
				var runs record[string]
				r.cfg.RetryMin = time.Hour
				r.route.OnError = []runtime.ErrorPolicy{{Match: errDown}, {Match: tt.match, Retries: 1000}}
				r.start(noting(&runs), tt.step)
				r.put("a")
				r.must(r.stop())
				r.is(r.only(&r.failed).Err, runtime.ErrConsumerStopping)
				equal(r, "policy", *r.only(&r.failed).Policy, r.route.OnError[1])
				equal(r, "runs", words(&runs), "a")
				r.expect("", "", 1)
			})
		})
	}
}

func TestStopAbandonsAStepThatNeverReturns(t *testing.T) {
	bubble(t, func(r *rig) {
		var first atomic.Bool
		step, release := r.stuck(nil)
		r.start(func(ctx context.Context, e *transport.Envelope) error {
			if first.Swap(true) {
				return nil
			}
			return step(ctx, e)
		})
		ids := numbers(40) // more than a lane holds
		r.put(ids...)
		stop := r.begin(r.stop)
		r.pass(runtime.DefaultShutdownTimeout + runtime.DefaultStopGrace)
		r.is(stop.result(), runtime.ErrAbandoned)
		r.expect("", "", len(ids))
		equal(r, "the calls to the sender", words(&r.out.calls), "open close")

		r.start()
		release() // the old start sends nothing more
		r.expect(strings.Join(ids, " "), "", 0)
	})
}

func TestEndOfAStopsContextCancelsAtOnce(t *testing.T) {
	bubble(t, func(r *rig) {
		r.start(taking(time.Hour))
		r.put("a")
		first := r.begin(r.stop)
		ctx, cancel := context.WithCancel(r.Context())
		second := r.begin(func() error { return r.rt.Stop(ctx) })
		second.waits()
		cancel()
		r.must(errors.Join(first.result(), second.result()))
		r.expect("", "", 1)
	})
}

func TestStopLeavesAtTheSourceWhatCannotBeSettled(t *testing.T) {
	for name, outcome := range map[string]error{"target down": errDown, "store down": errRefused} {
		t.Run(name, func(t *testing.T) {
			bubble(t, func(r *rig) {
				r.out.fail(outcome)
				r.dead.fail(errDown)
				r.start()
				r.put("a", "b")
				r.must(r.stop())
				r.expect("", "", 2)
			})
		})
	}
}
