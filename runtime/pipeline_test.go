package runtime_test

import (
	"context"
	"fmt"
	"testing"

	"github.com/bridgectl/bridgectl/runtime"
	"github.com/bridgectl/bridgectl/transport"
	"github.com/bridgectl/bridgectl/transport/memory"
)

func TestOutcomes(t *testing.T) {
	panics := func(context.Context, *transport.Envelope) error { panic("oops") }
	for name, tt := range map[string]struct {
		step                   runtime.Step
		outcome                string
		err                    error
		later, delivered, dead string
	}{
		"completed":    {failing(nil), "completed", nil, "a", "a", ""},
		"stopped":      {failing(runtime.ErrStop), "stopped", nil, "", "", ""},
		"wrapped stop": {failing(fmt.Errorf("filtered: %w", runtime.ErrStop)), "stopped", nil, "", "", ""},
		"failed":       {failing(errStep), "failed", errStep, "", "", "a"},
		"panic":        {panics, "failed", runtime.ErrPanic, "", "", "a"},
	} {
		t.Run(name, func(t *testing.T) {
			bubble(t, func(r *rig) {
				var later record[string]
				r.start(tt.step, noting(&later))
				r.put("a")
				r.expect(tt.delivered, tt.dead, 0)
				equal(r, "later step", words(&later), tt.later)

				fired, silent := &r.completed, &r.failed
				if tt.err != nil {
					fired, silent = silent, fired
				}
				equal(r, "outcome", r.only(fired).Outcome.String(), tt.outcome)
				r.is(r.only(fired).Err, tt.err)
				equal(r, "calls of the other hook", len(silent.all()), 0)
			})
		})
	}
}

func TestPanicFailsOneMessageOnly(t *testing.T) {
	bubble(t, func(r *rig) {
		r.start(func(_ context.Context, e *transport.Envelope) error {
			if e.ID == "b" {
				panic("oops")
			}
			return nil
		})
		r.put("a", "b", "c")
		r.expect("a c", "b", 0)
	})
}

func TestPanicOfAHookOrKeyChangesNoOutcome(t *testing.T) {
	bubble(t, func(r *rig) {
		hook := func(runtime.Result) { panic("oops") }
		r.route.OnComplete, r.route.OnFailure = hook, hook
		r.route.Concurrency, r.route.Key = 2, func(transport.Envelope) string { panic("oops") }
		r.start(failing(errStep, "b"))
		r.put("a", "b", "c")
		r.expect("a c", "b", 0)
	})
}

func TestStepsChangeWhatIsSent(t *testing.T) {
	bubble(t, func(r *rig) {
		var out memory.Queue
		r.route.To = runtime.To(out.Sender())
		mark := func(s string) runtime.Step {
			return func(_ context.Context, e *transport.Envelope) error { e.Headers["path"] += s; return nil }
		}
		r.start(mark("1"), runtime.Chain(mark("2"), mark("3")))
		r.put("a")
		sent, err := out.Take(r.Context(), 1)
		r.must(err)
		equal(r, "header", sent[0].Headers["path"], "123")
	})
}

func TestErrorPolicy(t *testing.T) {
	type policies = []runtime.ErrorPolicy
	for name, tt := range map[string]struct {
		policies        policies
		runs            int
		delivered, dead string
	}{
		"no retry by default": {nil, 1, "", "a"},
		"enough retries":      {policies{{Retries: 3}}, 4, "a", ""},
		"too few retries":     {policies{{Retries: 2}}, 3, "", "a"},
		"wrapped match":       {policies{{Match: errStep, Retries: 9}}, 4, "a", ""},
		"another error":       {policies{{Match: errDown, Retries: 9}}, 1, "", "a"},
		"first match counts":  {policies{{Match: errStep}, {Retries: 9}}, 1, "", "a"},
	} {
		t.Run(name, func(t *testing.T) {
			bubble(t, func(r *rig) {
				runs := 0
				r.route.OnError = tt.policies
				r.start(func(_ context.Context, e *transport.Envelope) error {
					equal(r, "payload at the start of a run", string(e.Payload), "x")
					e.Payload[0] = 'y'
					runs++
					if runs <= 3 {
						return fmt.Errorf("wrapped: %w", errStep)
					}
					return nil
				})
				r.in.Put(transport.Envelope{ID: "a", Payload: []byte("x")})
				r.finish()
				r.expect(tt.delivered, tt.dead, 0)
				equal(r, "runs", runs, tt.runs)
				results := append(r.completed.all(), r.failed.all()...)
				equal(r, "calls of the hooks", len(results), 1)
				equal(r, "retries", results[0].Retries, tt.runs-1)
				for _, l := range r.dead.all() {
					equal(r, "payload of the letter", string(l.Envelope.Payload), "x")
				}
			})
		})
	}
}
