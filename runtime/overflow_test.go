package runtime_test

import (
	"context"
	"log/slog"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/bridgectl/bridgectl/clock"
	"github.com/bridgectl/bridgectl/runtime"
	"github.com/bridgectl/bridgectl/runtime/store"
	"github.com/bridgectl/bridgectl/transport"
	"github.com/bridgectl/bridgectl/transport/memory"
)

// A discarding source is under pressure from 10 unacknowledged messages, and full at 500.
type discarding struct {
	*memory.Receiver
	queue *memory.Queue
}

func (d discarding) Capabilities() transport.Capabilities {
	return transport.Capabilities{Pressure: func() transport.Pressure {
		switch held := d.queue.Len(); {
		case held >= 500:
			return transport.WillDiscard
		case held >= 10:
			return transport.MayDiscard
		}
		return transport.NoPressure
	}}
}

// underPressure runs a test of a route that names no delivery, from a source that discards.
func underPressure(t *testing.T, test func(r *rig, log *logLines)) {
	t.Helper()
	withOutbox(t, func(r *rig) {
		var log logLines
		r.cfg.Logger = slog.New(slog.NewTextHandler(&log, nil))
		r.route.Delivery, r.route.From = runtime.Automatic, discarding{r.in.Receiver(), &r.in}
		test(r, &log)
	})
}

func (l *logLines) count(text string) int { return strings.Count(words(&l.record), text) }

const storingBegins = "they go to the outbox"

// publish puts 100 messages in every 20 ms, and returns the most that the source held.
func (r *rig) publish(ids []string) (mostHeld int) {
	for len(ids) > 0 {
		r.put(ids[:100]...)
		ids = ids[100:]
		r.pass(20 * time.Millisecond)
		mostHeld = max(mostHeld, r.in.Len())
	}
	return mostHeld
}

func TestMessagesAreStoredOnlyWhileTheSourceWouldDiscardThem(t *testing.T) {
	underPressure(t, func(r *rig, log *logLines) {
		ids := numbers(12_000)
		r.start()
		r.publish(ids[:2000])
		equal(r, "storing while the target keeps up", log.count(storingBegins), 0)

		r.out.fail(errDown)
		if held := r.publish(ids[2000:4000]); held > 500 {
			r.Errorf("the source held %d messages", held)
		}
		equal(r, "the outbox", r.depths(), "r/1=2000")

		r.out.fail(nil)
		r.publish(ids[4000:]) // it goes back under steady traffic, once the pause for a retry is over
		r.pass(10 * time.Second)
		r.expect(strings.Join(ids, " "), "", 0)
		equal(r, "times that storing began", log.count(storingBegins), 1)
		equal(r, "times that it ended", log.count("sending directly again"), 1)
		equal(r, "the outbox afterwards", r.depths(), "")
	})
}

func TestAFewHeldMessagesAreNotStored(t *testing.T) {
	underPressure(t, func(r *rig, _ *logLines) {
		r.out.fail(errDown)
		r.start()
		r.put(numbers(9)...)
		r.pass(time.Minute)
		r.expect("", "", 9)
	})
}

func TestDirectHoldNeverStores(t *testing.T) {
	underPressure(t, func(r *rig, _ *logLines) {
		r.route.Delivery = runtime.DirectHold
		r.out.fail(errDown)
		r.start()
		r.publish(numbers(1000))
		r.expect("", "", 1000)
	})
}

func TestOnlyTheTargetThatIsBehindUsesTheOutbox(t *testing.T) {
	underPressure(t, func(r *rig, _ *logLines) {
		var quick target
		r.route.To = runtime.To(&r.out, &quick)
		r.out.window = 1
		r.out.answer(func(ctx context.Context, _ transport.Envelope) error {
			return clock.Wait(ctx, clock.Real{}, 30*time.Millisecond)
		})
		r.start()
		ids := numbers(2000)
		if held := r.publish(ids); held > 1200 {
			r.Errorf("the source held %d messages", held)
		}
		equal(r, "at the quick target", quick.ids(), strings.Join(ids, " "))
		equal(r, "queues in use", strings.Count(r.depths(), "="), 1)
		r.pass(2 * time.Minute)
		r.expect(strings.Join(ids, " "), "", 0)
	})
}

func TestWhatAStopLeavesInTheOutboxComesFirstAfterAStart(t *testing.T) {
	underPressure(t, func(r *rig, log *logLines) {
		ids := numbers(101)
		r.out.fail(errDown)
		r.start()
		r.put(ids[:100]...)
		r.pass(time.Second)
		r.must(r.stop())
		equal(r, "reports of what is left", log.count(`keep the store for the next start" route=r target=1 messages=100`), 1)

		r.out.fail(nil)
		r.put(ids[100])
		r.start()
		r.pass(time.Second)
		r.expect(strings.Join(ids, " "), "", 0)
	})
}

func TestEvidenceAgainstAMessageFollowsItIntoTheOutbox(t *testing.T) {
	underPressure(t, func(r *rig, log *logLines) {
		out := &pipelined{target{window: 601}}
		r.route.To = runtime.To(out)
		ids := numbers(601)
		out.fail(errSuspect, ids[:600]...)
		r.in.Put(envelopes(ids)...)
		r.start()
		r.pass(time.Minute)
		equal(r, "times that storing began", log.count(storingBegins), 1)
		equal(r, "delivered", out.ids(), "600")
		equal(r, "dead letters", len(r.dead.all()), 600)
	})
}

// A returning source is a queue that will discard whatever comes back to it.
type returning struct{ discarding }

func (q returning) Capabilities() transport.Capabilities {
	return transport.Capabilities{Consumes: true, Pressure: func() transport.Pressure {
		if q.queue.Len() > 0 {
			return transport.MayDiscard
		}
		return transport.NoPressure
	}}
}

func TestAStopStoresWhatAQueueWouldDiscard(t *testing.T) {
	for name, outcome := range map[string]memory.SenderFunc{
		"Down": func(context.Context, transport.Envelope) error { return errDown },
		"Slow": func(ctx context.Context, _ transport.Envelope) error {
			return clock.Wait(ctx, clock.Real{}, time.Minute)
		},
	} {
		t.Run(name, func(t *testing.T) {
			underPressure(t, func(r *rig, _ *logLines) {
				r.route.From = returning{r.route.From.(discarding)}
				r.out.answer(outcome)
				r.start()
				r.put(numbers(100)...)
				r.must(r.stop())
				r.expect("", "", 0)

				r.out.fail(nil)
				r.start()
				r.pass(time.Second)
				r.expect(strings.Join(numbers(100), " "), "", 0)
			})
		})
	}
}

func TestAStopTakesNothingForASuspendedRoute(t *testing.T) {
	underPressure(t, func(r *rig, _ *logLines) {
		r.route.From = returning{r.route.From.(discarding)}
		r.start()
		r.must(r.runner.Suspend())
		r.put("1")
		r.must(r.stop())
		r.expect("", "", 1)
	})
}

func TestAStoreThatTakesNothingDoesNotHoldUpATargetThatIsBack(t *testing.T) {
	underPressure(t, func(r *rig, _ *logLines) {
		ids := numbers(200)
		r.out.fail(errDown)
		r.start()
		r.put(ids[:100]...)
		r.pass(time.Second)
		r.link().fail(errStore, "Append")
		r.put(ids[100:]...)
		r.pass(time.Minute)
		r.out.fail(nil)
		r.pass(2 * longestPause)
		r.expect(strings.Join(ids, " "), "", 0)
	})
}

func TestMessagesOvertakeAFailedStoreOnlyToAvoidALoss(t *testing.T) {
	underPressure(t, func(r *rig, _ *logLines) {
		ids := numbers(700)
		r.out.fail(errDown)
		r.start()
		r.put(ids[:100]...)
		r.pass(time.Second)
		r.link().fail(errStore)
		r.put(ids[100:200]...)
		r.pass(time.Minute)
		r.out.fail(nil)
		r.pass(time.Minute)
		r.expect("", "", 100)

		r.put(ids[200:]...)
		r.pass(longestPause)
		r.expect(strings.Join(ids[100:], " "), "", 0)

		r.link().fail(nil)
		r.pass(3 * ttl)
		r.expect(strings.Join(slices.Concat(ids[100:], ids[:100]), " "), "", 0)
	})
}

func TestARunningInstanceDeliversWhatACrashedOneStored(t *testing.T) {
	underPressure(t, func(a *rig, _ *logLines) {
		var idle memory.Queue
		b := a.peer()
		b.route.From = discarding{idle.Receiver(), &idle}
		b.start()
		a.out.fail(errDown)
		a.start()
		a.put(numbers(100)...)
		a.pass(time.Minute)
		equal(a, "delivered before the crash", b.out.ids(), "")
		a.crash()
		a.pass(3 * ttl)
		b.expect(strings.Join(numbers(100), " "), "", 0)
	})
}

func TestSlowStepsDoNotMakeTheSourceDiscard(t *testing.T) {
	for name, delivery := range map[string]runtime.DeliveryMode{"Automatic": runtime.Automatic, "SharedOutbox": runtime.SharedOutbox} {
		t.Run(name, func(t *testing.T) {
			underPressure(t, func(r *rig, log *logLines) {
				var stepped record[string]
				ids := numbers(2000)
				r.route.Delivery = delivery
				slow, speedUp := context.WithCancel(r.Context())
				r.start(noting(&stepped), func(context.Context, *transport.Envelope) error {
					_ = clock.Wait(slow, clock.Real{}, 10*time.Millisecond) // speedUp cuts it short
					return nil
				})
				r.publish(ids[:400])
				equal(r, "storing while the source has room", log.count(storingBegins), 0)
				if held := r.publish(ids[400:]); held >= 1000 {
					r.Errorf("the source held %d messages", held)
				}
				equal(r, "left at the source, of those in the steps too", r.in.Len(), 0)
				equal(r, "queues before the steps", strings.Count(r.depths(), "r/(steps)="), 1)
				speedUp()
				r.pass(time.Minute)
				r.expect(strings.Join(ids, " "), "", 0)
				equal(r, "runs of the steps", words(&stepped), strings.Join(ids, " "))
				equal(r, "times that storing ended", log.count("sending directly again"), 1)
			})
		})
	}
}

// A narrow source is full with a few messages, as an MQTT 3.1.1 broker's window is.
type narrow struct{ *memory.Receiver }

func (narrow) Capabilities() transport.Capabilities {
	return transport.Capabilities{Pressure: func() transport.Pressure { return transport.WillDiscard }}
}

func TestAFullSourceDoesNotWaitForACommitToFill(t *testing.T) {
	underPressure(t, func(r *rig, _ *logLines) {
		r.route.From = narrow{r.in.Receiver()}
		slow, speedUp := context.WithCancel(r.Context())
		defer speedUp()
		r.start(func(context.Context, *transport.Envelope) error {
			<-slow.Done()
			return nil
		})
		// With a short queue, the route would at times hold messages back, to see whether that empties.
		const backlog = 1200
		ids := numbers(backlog + 180)
		r.put(ids[:backlog]...)
		r.pass(time.Second)
		for i := backlog; i < len(ids); i += 20 {
			r.put(ids[i : i+20]...)
			r.pass(time.Millisecond)
			equal(r, "left at the source after a millisecond", r.in.Len(), 0)
		}
	})
}

func TestWhatWaitsForTheStepsOutlivesAStopAndTheSteps(t *testing.T) {
	underPressure(t, func(r *rig, _ *logLines) {
		ids := numbers(601)
		r.start(taking(100 * time.Millisecond))
		r.publish(ids[:600])
		r.pass(time.Second)
		r.must(r.stop())
		equal(r, "left at the source", r.in.Len(), 0)
		_, err := r.rt.ReplayOutbox(r.Context(), store.Queue{Route: "r", Target: "(steps)"}, &r.out, time.Second)
		r.says(err, "yet to pass the steps")

		r.route.Steps = nil
		r.build()
		r.put(ids[600])
		r.start()
		r.pass(time.Second)
		r.expect(strings.Join(ids, " "), "", 0)
	})
}

func TestAMessageThatACrashCatchesInTheStepsIsInTheStore(t *testing.T) {
	underPressure(t, func(a *rig, _ *logLines) {
		var idle memory.Queue
		b := a.peer()
		b.route.From = discarding{idle.Receiver(), &idle}
		b.start()
		a.start(taking(time.Hour))
		a.publish(numbers(600))
		a.pass(time.Second)
		equal(a, "left at the source", a.in.Len(), 0)
		a.crash()
		a.pass(3 * ttl)
		b.expect(strings.Join(numbers(600), " "), "", 0)
	})
}

func TestSlowStepsGoOnWithoutAStore(t *testing.T) {
	underPressure(t, func(r *rig, _ *logLines) {
		r.start(taking(100 * time.Millisecond))
		r.link().fail(errStore, "Append")
		r.publish(numbers(600))
		r.pass(2 * time.Minute)
		r.expect(strings.Join(numbers(600), " "), "", 0)
	})
}

func TestATargetThatIsDownHoldsUpNoOtherBehindSlowSteps(t *testing.T) {
	underPressure(t, func(r *rig, _ *logLines) {
		var up target
		r.route.To = runtime.To(&r.out, &up)
		r.start(taking(10 * time.Millisecond))
		r.publish(numbers(1000))
		r.out.fail(errDown)
		r.pass(time.Minute)
		equal(r, "at the target that is up", up.ids(), strings.Join(numbers(1000), " "))
	})
}

func envelopes(ids []string) (all []transport.Envelope) {
	for _, id := range ids {
		all = append(all, transport.Envelope{ID: id})
	}
	return all
}

// A lateSender takes a message at once, and answers after a while.
type lateSender struct {
	transport.Sender
	delay time.Duration
}

func (s lateSender) Send(ctx context.Context, batch []transport.Envelope) []error {
	errs := s.Sender.Send(ctx, batch)
	if err := clock.Wait(ctx, clock.Real{}, s.delay); err != nil {
		return transport.FailFrom(nil, len(batch), 0, err)
	}
	return errs
}

func TestStoringWaitsForASlowAnswer(t *testing.T) {
	underPressure(t, func(r *rig, log *logLines) {
		r.route.To[0].Sender = lateSender{r.route.To[0].Sender, 400 * time.Millisecond}
		ids := numbers(600)
		r.put(ids...)
		r.start()
		r.pass(10 * time.Minute)
		r.expect(strings.Join(ids, " "), "", 0)
		equal(r, "times that storing began", log.count(storingBegins), 1)
	})
}
