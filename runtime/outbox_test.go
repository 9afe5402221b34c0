package runtime_test

import (
	"context"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/bridgectl/bridgectl/clock"
	"github.com/bridgectl/bridgectl/runtime"
	"github.com/bridgectl/bridgectl/runtime/store"
	"github.com/bridgectl/bridgectl/transport"
)

// longestPause is more than any pause before a retry or a poll.
const longestPause = 6 * time.Second

func TestTheSourceIsAcknowledgedAtTheCommit(t *testing.T) {
	withOutbox(t, func(r *rig) {
		r.out.fail(errDown)
		commit := r.link().hang("Append")
		r.start()
		r.put("1")
		r.expect("", "", 1)
		commit()
		r.expect("", "", 0)
		equal(r, "outbox", r.depths(), "r/1=1")
	})
}

func TestWhatArrivesDuringACommitSharesTheNext(t *testing.T) {
	withOutbox(t, func(r *rig) {
		r.start()
		commit := r.link().hang("Append")
		r.put("first")
		r.put(numbers(64)...)
		commit()
		equal(r, "commits", words(&r.link().groups), "1 64")
	})
	withOutbox(t, func(r *rig) {
		r.requests()
		r.start()
		commit := r.link().hang("Append")
		var calls []*call
		for _, id := range numbers(65) {
			calls = append(calls, r.serve(id))
		}
		calls[0].waits()
		commit()
		for _, c := range calls {
			r.must(c.result())
		}
		equal(r, "commits", words(&r.link().groups), "1 64")
	})
}

func TestALoneMessageWaitsForNoTimer(t *testing.T) {
	withOutbox(t, func(r *rig) {
		r.start()
		r.pass(longestPause)
		r.put("1")
		r.expect("1", "", 0)
		equal(r, "outbox", r.depths(), "r/1=0")
	})
}

func TestADeadTargetHoldsUpNoOtherAndKeepsItsOrder(t *testing.T) {
	withOutbox(t, func(r *rig) {
		dead := &struct {
			target
			session
		}{}
		dead.fail(errDown)
		r.route.To = runtime.To(&r.out, dead)
		r.start()
		ids := numbers(700)
		r.put(ids...)
		r.expect(strings.Join(ids, " "), "", 0)
		r.pass(3 * time.Second)
		h := r.rt.DeepHealth(r.Context())
		equal(r, "level", h.Level, runtime.Full)
		equal(r, "health", h.Outboxes[1], runtime.OutboxHealth{Route: "r", Target: "2", Depth: 700, OldestSeconds: 3})

		dead.fail(nil)
		r.pass(longestPause)
		equal(r, "delivered", dead.ids(), r.out.ids())
		equal(r, "outbox", r.depths(), "r/1=0 r/2=0")
	})
}

func TestAFullOutboxPushesBack(t *testing.T) {
	withOutbox(t, func(r *rig) {
		r.route.OutboxDepth = 2
		step, release := r.stuck(nil)
		r.out.answer(func(ctx context.Context, e transport.Envelope) error { return step(ctx, &e) })
		r.start()
		for _, id := range numbers(5) {
			r.put(id)
		}
		r.pass(longestPause)
		r.expect("", "", 3)
		equal(r, "outbox", r.depths(), "r/1=2")
		release()
		r.expect("0 1 2 3 4", "", 0)
	})
}

func TestAFailingStorePushesBack(t *testing.T) {
	for name, fault := range map[string]func(*link){
		"fails":            func(l *link) { l.fail(errStore, "Append") },
		"hangs":            func(l *link) { l.hang("Append") },
		"loses its answer": func(l *link) { l.fail(errUnanswered, "Append") },
	} {
		t.Run(name, func(t *testing.T) {
			withOutbox(t, func(r *rig) {
				r.out.fail(errDown)
				fault(r.link())
				r.start()
				r.put("1", "2")
				r.pass(longestPause)
				r.expect("", "", 2)
				r.link().fail(nil)
				r.finish()
				r.out.fail(nil)
				r.pass(longestPause)
				r.expect("1 2", "", 0)
			})
		})
	}
}

func TestACommitWithoutAnAnswerIsRepeatedOnlyAfterAPause(t *testing.T) {
	withOutbox(t, func(r *rig) {
		r.start()
		r.link().fail(errUnanswered, "Append")
		r.put("1")
		r.expect("1", "", 1)
	})
}

func TestARedeliveryIsStoredOnceWhileItsRowIsThere(t *testing.T) {
	withOutbox(t, func(r *rig) {
		r.out.fail(errDown)
		// The key is of the message as received, whatever the steps make of it.
		r.start(func(_ context.Context, e *transport.Envelope) error { e.Subject = ""; return nil })
		r.put("1", "1")
		r.put("1")
		r.in.Put(transport.Envelope{ID: "1", Subject: "another"})
		r.out.fail(nil)
		r.pass(longestPause)
		r.expect("1 1", "", 0)
		r.put("1")
		r.expect("1 1 1", "", 0)
	})
}

func TestAMessageSaidAgainAfterAnotherIsNoRedelivery(t *testing.T) {
	withOutbox(t, func(r *rig) {
		r.out.fail(errDown)
		r.start()
		for _, state := range []string{"on", "off", "on", "on"} {
			r.in.Put(transport.Envelope{ID: "lamp", Payload: []byte(state)})
		}
		r.out.fail(nil)
		r.pass(longestPause)
		r.expect("lamp lamp lamp", "", 0)
	})
}

func TestACommitIsBoundedInBytes(t *testing.T) {
	withOutbox(t, func(r *rig) {
		r.start()
		commit := r.link().hang("Append")
		r.put("first")
		for i, quarters := range []int{1, 1, 1, 1, 5, 1} {
			r.in.Put(transport.Envelope{ID: strconv.Itoa(i), Payload: make([]byte, quarters<<18)})
		}
		synctest.Wait()
		commit()
		equal(r, "commits", words(&r.link().groups), "1 4 1 1")
		r.expect("first 0 1 2 3 4 5", "", 0)
	})
}

func TestASlowLinkToTheStoreGetsMoreTime(t *testing.T) {
	withOutbox(t, func(r *rig) {
		r.link().before(func(ctx context.Context) error { return clock.Wait(ctx, clock.Real{}, 3*ttl) }, "Append", "Claim")
		r.start()
		r.put("1")
		r.pass(10 * time.Minute)
		r.expect("1", "", 0)
	})
}

func TestADrainerPollsIfItHearsOfNothing(t *testing.T) {
	withOutbox(t, func(a *rig) {
		b := a.peer()
		b.requests()
		a.link().deaf = true
		a.start()
		b.start()
		a.pass(longestPause)
		b.must(b.serve("1").result())
		equal(a, "delivered", a.out.ids(), "")
		a.pass(2 * time.Second)
		equal(a, "delivered", a.out.ids()+","+b.out.ids(), "1,")
	})
}

func TestOneInstanceDrainsASharedQueueAndWakesAtOnce(t *testing.T) {
	withOutbox(t, func(a *rig) {
		b := a.peer()
		b.requests()
		a.start()
		b.start()
		b.must(b.serve("1").result())
		a.must(a.stop())
		b.must(b.serve("2").result())
		equal(a, "delivered", a.out.ids()+","+b.out.ids(), "1,2")
	})
}

func TestADrainerOutlastsAFailingStore(t *testing.T) {
	for _, method := range []string{"Claim", "Complete"} {
		withOutbox(t, func(r *rig) {
			r.link().fail(errStore, method)
			r.start()
			r.put("1", "2")
			r.pass(longestPause)
			equal(r, "outbox", r.depths(), "r/1=2")
			r.link().fail(nil)
			r.pass(longestPause)
			r.expect("1 2", "", 0)
			equal(r, "outbox", r.depths(), "r/1=0")
		})
	}
}

func TestLoneMessagesTakeOneClaimEachAndShareRemovals(t *testing.T) {
	withOutbox(t, func(r *rig) {
		r.start()
		var claims atomic.Int32
		r.link().before(func(context.Context) error {
			claims.Add(1)
			return nil
		}, "Claim")
		for _, id := range numbers(20) {
			r.put(id)
		}
		equal(r, "claims", claims.Load(), 20)
		equal(r, "after the first and the next sixteen", r.depths(), "r/1=3")
		r.pass(5 * time.Millisecond)
		equal(r, "after a rest", r.depths(), "r/1=0")

		r.put("last")
		r.must(r.begin(func() error { return r.runner.Drainers()[0].WaitIdle(r.Context(), 0) }).result())
	})
}

func TestADrainerSaysWhenItIsIdle(t *testing.T) {
	withOutbox(t, func(r *rig) {
		r.out.answer(slowly(time.Second))
		r.start()
		d := r.runner.Drainers()[0]
		began, idle := d.IdleSince()
		equal(r, "idle at first", idle, true)
		quiet := r.begin(func() error { return d.WaitIdle(r.Context(), 2*time.Second) })

		r.put("1")
		_, idle = d.IdleSince()
		equal(r, "idle at work", idle, false)
		r.pass(3*time.Second - 1)
		quiet.waits()
		r.pass(1)
		r.must(quiet.result())
		since, _ := d.IdleSince()
		equal(r, "idle since", since.Sub(began), time.Second)

		r.must(r.stop())
		_, idle = d.IdleSince()
		equal(r, "idle when stopped", idle, false)
	})
}

func TestAFailingStoreIsNotAnIdleOne(t *testing.T) {
	withOutbox(t, func(r *rig) {
		r.start()
		r.link().fail(errStore, "Backlogs")
		ctx, cancel := context.WithCancel(r.Context())
		idle := r.begin(func() error { return r.runner.Drainers()[0].WaitIdle(ctx, 0) })
		r.pass(longestPause)
		cancel()
		r.is(idle.result(), context.Canceled)
		equal(r, "the store's error", r.rt.DeepHealth(r.Context()).StoreError, errStore.Error())
	})
}

func TestQuiescenceCanIncludeTheOutbox(t *testing.T) {
	withOutbox(t, func(r *rig) {
		r.out.answer(slowly(time.Second))
		r.start()
		r.put("1")
		quiescent := func(outbox bool) *call {
			return r.begin(func() error { return r.rt.WaitQuiescent(r.Context(), runtime.QuiescentOptions{Outbox: outbox}) })
		}
		r.must(quiescent(false).result())
		drained := quiescent(true)
		drained.waits()
		r.pass(time.Second)
		r.must(drained.result())
	})
}

// slowly answers each send after a while, and refuses the messages with some IDs.
func slowly(d time.Duration, refused ...string) func(context.Context, transport.Envelope) error {
	return func(ctx context.Context, e transport.Envelope) error {
		return runtime.Chain(taking(d), failing(errRefused, append([]string{"never empty"}, refused...)...))(ctx, &e)
	}
}

// A lingering target gets full batches, however the goroutines take turns.
type lingering struct{ *target }

func (lingering) Capabilities() transport.Capabilities {
	return transport.Capabilities{Linger: time.Millisecond}
}

func TestAGracefulStopMakesNoDuplicate(t *testing.T) {
	withOutbox(t, func(r *rig) {
		r.route.To = runtime.To(lingering{&r.out})
		r.out.window = 3
		r.out.answer(slowly(time.Second, "1"))
		r.link().fail(errStore, "Claim")
		r.start()
		r.put(numbers(5)...)
		r.must(r.stop())
		r.link().fail(nil)

		r.start()
		stop := r.begin(r.stop)
		r.pass(3 * time.Second)
		r.must(stop.result())
		r.expect("0 2", "1@1", 0)
		r.start()
		r.pass(3 * time.Second)
		r.expect("0 2 3 4", "1@1", 0)
	})
}

func TestAStopDoesNotWaitForADeadTarget(t *testing.T) {
	withOutbox(t, func(r *rig) {
		var unconnected, dropping struct {
			target
			session
		}
		r.out.fail(errDown)
		unconnected.answer(slowly(time.Hour))
		dropping.answer(slowly(time.Hour))
		dropping.set(transport.Health{Connected: true})
		r.route.To = runtime.To(&r.out, &unconnected, &dropping)
		r.start()
		r.put("1")
		stop := r.begin(r.stop)
		stop.waits()
		dropping.set(transport.Health{})
		r.must(stop.result())
		equal(r, "outbox", r.depths(), "r/1=1 r/2=1 r/3=1")
	})
}

func TestARefusedRowLeavesOnlyAsADeadLetter(t *testing.T) {
	withOutbox(t, func(r *rig) {
		r.out.fail(errRefused, "1")
		r.dead.fail(errStore)
		r.start()
		r.put("1")
		r.put("2")
		equal(r, "outbox", r.depths(), "r/1=2")
		r.dead.fail(nil)
		r.pass(longestPause)
		r.expect("2", "1@1", 0)
		equal(r, "outbox", r.depths(), "r/1=0")
	})
}

// damaged is a store that cannot read the message with the ID "bad".
type damaged struct{ store.Store }

func (d damaged) Claim(ctx context.Context, f store.Fence, q store.Queue, after int64, limit int) ([]store.Row, error) {
	rows, err := d.Store.Claim(ctx, f, q, after, limit)
	for i := range rows {
		if rows[i].Envelope.ID == "bad" {
			rows[i].Err = errStore
		}
	}
	return rows, err
}

func TestADamagedRowIsDeadLettered(t *testing.T) {
	withOutbox(t, func(r *rig) {
		r.link().Store = damaged{r.link().Store}
		r.start()
		r.put("1", "bad", "2")
		r.expect("1 2", "bad@"+store.Unreadable, 0)
	})
}

func TestASuspendedRouteStillDrains(t *testing.T) {
	withOutbox(t, func(r *rig) {
		r.out.fail(errDown)
		r.start()
		r.put("1")
		r.must(r.runner.Suspend())
		r.out.fail(nil)
		r.put("2")
		r.pass(longestPause)
		r.expect("1", "", 1)
	})
}
