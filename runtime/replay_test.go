package runtime_test

import (
	"context"
	"testing"
	"time"

	"github.com/bridgectl/bridgectl/runtime"
	"github.com/bridgectl/bridgectl/runtime/store"
	"github.com/bridgectl/bridgectl/transport"
)

// bury stores a dead letter of the route.
func (r *rig) bury(id, target string) {
	r.Helper()
	_, err := r.dead.Swap(r.Context(), nil, store.Letter{Route: "r", Target: target, Envelope: transport.Envelope{ID: id}})
	r.must(err)
}

// replay replays every letter, and returns the IDs of those reported as failed.
func (r *rig) replay() (failed string, err error) {
	var ids record[string]
	err = r.runner.Replay(r.Context(), r.dead.all(), time.Minute, func(l store.Letter, err error) {
		if err != nil {
			ids.add(l.Envelope.ID)
		}
	})
	return words(&ids), err
}

func TestReplay(t *testing.T) {
	for name, tt := range map[string]struct {
		target                      string // of letter a; b is always for the first
		step, send, want            error  // send is the second target's outcome
		first, second, dead, failed string
	}{
		"to its target, past the steps": {target: "2", step: errStep, first: "b", second: "a"},
		"refused again":                 {target: "2", send: errRefused, first: "b", dead: "a@2", failed: "a"},
		"target gone":                   {target: "3", first: "b", dead: "a@3", failed: "a"},
		"target down":                   {target: "2", send: errDown, want: context.DeadlineExceeded, dead: "a@2 b@1", failed: "a"},
		"through the steps to all":      {first: "a b", second: "a"},
		"stopped by a step":             {step: runtime.ErrStop, first: "b"},
		"failed again":                  {step: errStep, first: "b", dead: "a", failed: "a"},
		"kept for the one that refuses": {send: errRefused, first: "a b", dead: "a@2", failed: "a"},
		"kept for the one that is down": {send: errDown, want: context.DeadlineExceeded, first: "a", dead: "b@1 a@2", failed: "a"},
	} {
		t.Run(name, func(t *testing.T) {
			bubble(t, func(r *rig) {
				var second target
				second.fail(tt.send)
				r.route.Steps, r.route.To = []runtime.Step{failing(tt.step)}, runtime.To(&r.out, &second)
				r.build()
				r.bury("a", tt.target)
				r.bury("b", "1")
				r.put("untouched")

				failed, err := r.replay()
				r.is(err, tt.want)
				equal(r, "failed", failed, tt.failed)
				r.expect(tt.first, tt.dead, 1)
				equal(r, "at the second target", second.ids(), tt.second)
				equal(r, "the calls to the sender", words(&second.calls), "open close")
			})
		})
	}
}

func TestReplayKeepsAnotherRoutesLetter(t *testing.T) {
	bubble(t, func(r *rig) {
		r.route.ID = "other"
		r.build()
		r.bury("a", "1")
		failed, err := r.replay()
		r.must(err)
		equal(r, "failed", failed, "a")
		r.expect("", "a@1", 0)
	})
}

func TestReplayEndsIfTheStoreFails(t *testing.T) {
	for target, delivered := range map[string]string{"": "", "1": "a"} {
		bubble(t, func(r *rig) {
			r.build()
			r.bury("a", target)
			r.bury("b", target)
			r.dead.fail(errDown)
			_, err := r.replay()
			r.is(err, errDown)
			equal(r, "delivered", r.out.ids(), delivered)
		})
	}
}

func TestReplayAndAStartExcludeEachOther(t *testing.T) {
	bubble(t, func(r *rig) {
		replay := func() error { _, err := r.replay(); return err }
		r.bury("a", "")
		r.start(taking(time.Second))
		r.says(replay(), "cannot replay")

		r.must(r.runner.Stop(r.Context()))
		first := r.begin(replay)
		r.says(replay(), "cannot replay")
		r.says(r.runner.Start(r.Context()), "during a replay")
		r.pass(time.Second)
		r.must(first.result())
		r.must(r.runner.Start(r.Context()))
		r.expect("a", "", 0)
	})
}

func TestTwoReplaysSendALetterOnce(t *testing.T) {
	bubble(t, func(a *rig) {
		shared := a.link()
		_, err := shared.Swap(a.Context(), nil, store.Letter{Route: "r", Target: "1", Envelope: transport.Envelope{ID: "a"}})
		a.must(err)
		letters, err := shared.List(a.Context(), store.Query{})
		a.must(err)
		b := a.peer()
		for _, r := range []*rig{a, b} {
			r.cfg.DeadLetters = nil
			r.build()
		}
		replay := func(r *rig, patience time.Duration) error {
			return r.runner.Replay(r.Context(), letters, patience, func(store.Letter, error) {})
		}
		a.out.answer(slowly(2 * ttl))
		first := a.begin(func() error { return replay(a, time.Hour) })
		b.says(replay(b, time.Second), "another replay")
		b.must(replay(b, time.Hour))
		a.must(first.result())
		equal(a, "delivered", a.out.ids()+b.out.ids(), "a")
	})
}
