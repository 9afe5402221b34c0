package runtime_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/bridgectl/bridgectl/clock"
	"github.com/bridgectl/bridgectl/runtime"
	"github.com/bridgectl/bridgectl/transport"
	"github.com/bridgectl/bridgectl/transport/memory"
)

// Through any failures, stops and restarts, each target gets each message, first
// in the source's order, unless a step stopped it or a dead letter stands for it.
func TestNothingIsLostOrOvertaken(t *testing.T) {
	for seed := range uint64(40) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			bubble(t, func(r *rig) { checkNothingLost(r, seed) })
		})
	}
}

func checkNothingLost(r *rig, seed uint64) {
	random := rand.New(rand.NewPCG(seed, 0))
	ids := numbers(120)
	some := func() []string {
		return append(slices.DeleteFunc(slices.Clone(ids), func(string) bool { return random.IntN(12) > 0 }), "never empty")
	}
	stopped, failed := some(), some()
	targets := []*target{{window: 1}, {window: 1 + random.IntN(20)}}
	refused := [][]string{some(), some()}
	for i, to := range targets {
		luck := rand.New(rand.NewPCG(seed, uint64(i)+1)) // one goroutine at a time sends to a target
		to.answer(func(ctx context.Context, e transport.Envelope) error {
			if luck.IntN(4) == 0 {
				return errDown
			}
			return runtime.Chain(uneven, failing(errRefused, refused[i]...))(ctx, &e)
		})
	}
	r.route.To, r.route.MaxInFlight = runtime.To(targets[0], targets[1]), 1+random.IntN(40)
	r.cfg.ShutdownTimeout, r.cfg.RetryMin = 20*time.Millisecond, 5*time.Millisecond
	r.start(uneven, failing(runtime.ErrStop, stopped...), failing(errStep, failed...))

	for batch := range slices.Chunk(ids, 4) {
		r.put(batch...)
		r.pass(time.Duration(random.IntN(20)) * time.Millisecond)
		r.dead.fail([]error{nil, nil, errDown}[random.IntN(3)])
		switch random.IntN(4) {
		case 0:
			r.must(r.stop())
			r.start()
		case 1:
			r.must(r.runner.Suspend())
		default:
			r.must(r.runner.Resume())
		}
	}
	r.dead.fail(nil)
	r.must(r.runner.Resume())
	r.finish()

	var wantDead []string
	for i, to := range targets {
		var want []string
		for _, id := range ids {
			switch {
			case slices.Contains(stopped, id):
			case slices.Contains(failed, id):
				wantDead = append(wantDead, id)
			case slices.Contains(refused[i], id):
				wantDead = append(wantDead, id+"@"+r.route.To[i].Name)
			default:
				want = append(want, id)
			}
		}
		equal(r, "first deliveries", firsts(to.accepted.all()), firsts(want))
	}
	dead := strings.Fields(r.dead.ids())
	slices.Sort(dead)
	slices.Sort(wantDead)
	equal(r, "dead letters", firsts(dead), firsts(wantDead))
}

// firsts lists IDs without their repeats.
func firsts(ids []string) string {
	var seen []string
	for _, id := range ids {
		if !slices.Contains(seen, id) {
			seen = append(seen, id)
		}
	}
	return strings.Join(seen, " ")
}

// Through crashes, stops and a store that fails in every way, whatever two instances
// have acknowledged reaches each target. An exclusive route keeps its order too.
func TestNothingAcknowledgedIsLost(t *testing.T) {
	for seed := range uint64(4) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			withOutbox(t, func(r *rig) { checkOutboxLosesNothing(r, seed) })
		})
	}
}

func checkOutboxLosesNothing(r *rig, seed uint64) {
	random := rand.New(rand.NewPCG(seed, 0))
	targets := []*target{{window: 1}, {window: 1 + random.IntN(20)}}
	r.route.Exclusive, r.route.OutboxDepth = seed%2 == 0, 5+random.IntN(40)
	boot := func() *rig {
		p := r.peer()
		p.route.To = runtime.To(targets[0], targets[1])
		p.start(uneven)
		return p
	}
	instances, ids := []*rig{boot(), boot()}, numbers(64)
	methods := []string{"Append", "Claim", "Complete", "Acquire", "Renew", "Release"}
	for batch := range slices.Chunk(ids, 4) {
		r.put(batch...)
		r.pass([]time.Duration{time.Millisecond, time.Second, ttl / 2}[random.IntN(3)])
		targets[random.IntN(2)].answer([]memory.SenderFunc{nil, slowly(time.Second / 4), down}[random.IntN(3)])
		switch i := random.IntN(2); random.IntN(7) {
		case 0:
			instances[i].crash()
			instances[i] = boot()
		case 1:
			r.must(instances[i].stop())
			instances[i] = boot()
		case 2:
			instances[i].link().fail(errStore)
		case 3:
			instances[i].link().fail(errUnanswered, methods[random.IntN(len(methods))])
		case 4:
			instances[i].link().hang(methods[random.IntN(len(methods))])
		default:
			instances[i].link().fail(nil)
		}
	}
	for i := range 2 {
		instances[i].link().fail(nil)
		targets[i].answer(nil)
	}
	r.finish()
	ctx, cancel := clock.Real{}.WithTimeout(r.Context(), 10*ttl)
	defer cancel()
	r.must(instances[0].rt.WaitQuiescent(ctx, runtime.QuiescentOptions{Outbox: true}))

	for _, to := range targets {
		got, want := to.accepted.all(), slices.Clone(ids)
		if !r.route.Exclusive {
			slices.Sort(got)
			slices.Sort(want)
		}
		equal(r, "first deliveries", firsts(got), firsts(want))
	}
}

func down(context.Context, transport.Envelope) error { return errDown }
