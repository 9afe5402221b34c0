package runtime_test

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/bridgectl/bridgectl/clock"
	"github.com/bridgectl/bridgectl/runtime"
	"github.com/bridgectl/bridgectl/runtime/steps"
	"github.com/bridgectl/bridgectl/transport"
)

func (r *rig) guard(b steps.Breaker) {
	r.route.To = runtime.To(steps.Guard(clock.Real{}, b, &r.out))
}

func TestBreakerSparesATargetThatIsDown(t *testing.T) {
	bubble(t, func(r *rig) {
		r.guard(steps.Breaker{Failures: 2, OpenFor: time.Minute})
		r.out.fail(errDown)
		r.start()
		r.put("a", "b")
		r.pass(50 * time.Second)
		equal(r, "attempts", words(&r.out.attempts), "a a")
		health := r.rt.DeepHealth(r.Context()).Targets[0]
		equal(r, "state", health.State, runtime.TargetFailing)
		equal(r, "error", health.Error, "the circuit is open, after: the target is down")
		r.out.fail(nil)
		r.pass(20 * time.Second)
		r.expect("a b", "", 0)
	})
}

func TestBreakerWithRejectDeadLetters(t *testing.T) {
	bubble(t, func(r *rig) {
		r.guard(steps.Breaker{Failures: 1, Reject: true})
		r.out.fail(errDown)
		r.start()
		r.put("a")
		r.pass(time.Second)
		r.expect("", "a@1", 0)
	})
}

func TestBadMessagesDoNotHoldABreakerOpen(t *testing.T) {
	for bad, within := range map[string]time.Duration{"0": 10 * time.Second, "0 1 2 3 4 5": 5 * time.Minute} {
		bubble(t, func(r *rig) {
			r.guard(steps.Breaker{})
			r.out.fail(transport.Suspect(errDown), strings.Fields(bad)...)
			r.start()
			r.put(numbers(100)...)
			r.pass(within)
			equal(r, "delivered", len(r.out.accepted.all()), 100-len(strings.Fields(bad)))
			r.finish()
			equal(r, "dead letters", len(r.dead.all()), len(strings.Fields(bad)))
		})
	}
}

type answeredError struct{ error }

func (answeredError) Answer() string { return "no price" }

func TestDeadLetterKeepsTheAnswer(t *testing.T) {
	bubble(t, func(r *rig) {
		r.out.fail(transport.Permanent(answeredError{errors.New("400")}))
		r.start()
		r.put("a")
		equal(r, "reason", r.dead.all()[0].Reason, "400: no price")
	})
}
