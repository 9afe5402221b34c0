package runtime_test

import (
	"context"
	"testing"
	"time"

	"github.com/bridgectl/bridgectl/runtime"
	"github.com/bridgectl/bridgectl/runtime/store"
	"github.com/bridgectl/bridgectl/runtime/store/sqlite"
	"github.com/bridgectl/bridgectl/transport"
)

func TestAcknowledgedOnlyOnceEveryTargetAccepted(t *testing.T) {
	bubble(t, func(r *rig) {
		var second target
		second.fail(errDown)
		r.route.To = runtime.To(&r.out, &second)
		r.start()
		r.put("a", "b")
		r.pass(2 * time.Hour)
		r.expect("a b", "", 2) // an outage fills no store, and the first target gets no repeat

		second.fail(nil)
		r.finish()
		r.expect("a b", "", 0)
		equal(r, "at the second target", second.ids(), "a b")
	})
}

func TestRetriesBackOff(t *testing.T) {
	bubble(t, func(r *rig) {
		r.cfg.RetryMin, r.cfg.RetryMax = time.Second, time.Hour
		r.out.fail(errDown)
		r.start()
		r.put("a")
		r.pass(63 * time.Second) // 6 pauses take from 31.5 s to 63 s, and 7 take more
		equal(r, "attempts", len(r.out.attempts.all()), 7)
	})
}

func TestRetryAfterIsHonouredUpToAMinute(t *testing.T) {
	for asked, pause := range map[time.Duration]time.Duration{30 * time.Second: 30 * time.Second, time.Minute: time.Minute, 24 * time.Hour: time.Minute} {
		t.Run(asked.String(), func(t *testing.T) {
			bubble(t, func(r *rig) {
				r.out.fail(transport.RetryAfter(errDown, asked))
				r.start()
				r.put("a")
				r.out.fail(nil)
				r.pass(pause - 1)
				r.expect("", "", 1)
				r.pass(1)
				r.expect("a", "", 0)
			})
		})
	}
}

func TestRefusalIsDeadLetteredForItsTargetAlone(t *testing.T) {
	bubble(t, func(r *rig) {
		var second target
		second.fail(errRefused, "b")
		r.route.To = runtime.To(&r.out, &second)
		r.start(func(_ context.Context, e *transport.Envelope) error { e.Subject = "changed"; return nil })
		r.put("a", "b", "c")
		r.expect("a b c", "b@2", 0)
		equal(r, "attempts at the second target", words(&second.attempts), "a b c")
		l := r.dead.all()[0]
		equal(r, "letter", [3]string{l.Route, l.Reason, l.Envelope.Subject}, [3]string{"r", "refused", "changed"})
		equal(r, "has a time", l.Time.IsZero(), false)
	})
}

func TestFailedDeadLetterWriteIsRetriedBeforeTheAcknowledgement(t *testing.T) {
	for dead, stepErr := range map[string]error{"a": errStep, "a@1": nil} {
		bubble(t, func(r *rig) {
			r.dead.fail(errDown)
			r.out.fail(errRefused)
			r.start(failing(stepErr))
			r.put("a")
			r.pass(time.Hour)
			r.expect("", "", 1)
			r.dead.fail(nil)
			r.finish()
			r.expect("", dead, 0)
		})
	}
}

func TestSendersPanicFailsOneMessageOnly(t *testing.T) {
	bubble(t, func(r *rig) {
		hold, release := r.stuck(nil)
		r.out.answer(func(ctx context.Context, e transport.Envelope) error {
			if e.ID == "b" {
				panic("oops")
			}
			return hold(ctx, &e)
		})
		r.start()
		r.put("a")
		r.put("b", "c", "d") // one batch
		release()
		r.expect("a c d", "b@1", 0)
	})
}

func TestDefaultStoreIsAFile(t *testing.T) {
	t.Chdir(t.TempDir())
	bubble(t, func(r *rig) {
		r.cfg.DeadLetters = nil
		for _, id := range []string{"a", "b"} { // it opens again after a stop
			r.start(failing(errStep))
			r.put(id)
			r.finish()
			r.must(r.stop())
		}
		file := sqlite.New(runtime.DefaultStore)
		defer file.Close()
		letters, err := file.List(r.Context(), store.Query{})
		r.must(err)
		equal(r, "letters", len(letters), 2)
	})
}

// A rationed target takes two messages at a time. It lingers, so its batch is full.
type rationed struct{ *target }

func (rationed) Capabilities() transport.Capabilities {
	return transport.Capabilities{Linger: time.Millisecond, Quota: func() int { return 2 }}
}

func TestTheSourceIsToldAfterEachQuota(t *testing.T) {
	bubble(t, func(r *rig) {
		r.route.To = runtime.To(rationed{&r.out})
		r.out.window = 5
		r.out.answer(slowly(time.Second))
		r.start()
		r.put(numbers(5)...)
		r.pass(2500 * time.Millisecond)
		r.expect("0 1", "", 3)
		r.finish()
		r.expect("0 1 2 3 4", "", 0)
	})
}
