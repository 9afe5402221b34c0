package runtime_test

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/bridgectl/bridgectl/runtime"
	"github.com/bridgectl/bridgectl/transport"
)

func TestOneInstanceOwnsAndAStopHandsOverAtOnce(t *testing.T) {
	for _, delivery := range []runtime.DeliveryMode{runtime.DirectHold, runtime.SharedOutbox} {
		withPair(t, delivery, func(a, b *rig) {
			a.start()
			b.start()
			a.put("1", "2")
			a.pass(ttl + time.Second)
			equal(a, "roles", a.role()+" "+b.role(), "owner standby")
			equal(b, "the standby's target", words(&b.out.calls), "")

			a.must(a.begin(a.stop).result())
			a.put("3")
			a.expect("1 2", "", 0)
			b.expect("3", "", 0)
			equal(a, "events", a.events(), "acquire:1 renew:1 renew:1 renew:1 release:1")
			equal(b, "events", b.events(), "acquire:3")
			equal(a, "roles", a.role()+" "+b.role(), " owner")
		})
	}
}

func TestTheLeaseIsKeptUntilTheOwnerHasDrained(t *testing.T) {
	withPair(t, runtime.DirectHold, func(a, b *rig) {
		a.start(taking(ttl + 2*time.Second))
		b.start()
		a.put("1")
		stop := a.begin(a.stop)
		a.pass(ttl + time.Second)
		stop.waits()
		equal(b, "role", b.role(), runtime.Standby)
		a.pass(time.Second)
		a.must(stop.result())
		a.expect("1", "", 0)
		b.expect("", "", 0)
		equal(b, "role", b.role(), runtime.Owner)
	})
}

func TestACrashHandsOverWithinTheTTL(t *testing.T) {
	withPair(t, runtime.SharedOutbox, func(a, b *rig) {
		a.out.fail(errDown)
		a.start()
		b.start()
		a.put("1", "2")
		a.crash()
		a.put("3")
		a.pass(ttl - time.Millisecond)
		equal(b, "role", b.role(), runtime.Standby)
		a.pass(time.Millisecond)
		equal(b, "delivered", b.out.ids(), "1 2 3")
	})
}

func TestAnOwnerStepsDownBeforeItsLeaseExpires(t *testing.T) {
	for name, cut := range map[string]func(*rig){
		"the store fails": func(r *rig) { r.link().fail(errStore) },
		"the store hangs": func(r *rig) { r.link().hang() },
		"a renewal ignores its deadline": func(r *rig) {
			step, _ := r.stuck(errStore)
			r.link().before(func(ctx context.Context) error { return step(ctx, nil) }, "Renew", "Acquire")
		},
	} {
		t.Run(name, func(t *testing.T) {
			withPair(t, runtime.DirectHold, func(a, b *rig) {
				a.start(taking(time.Hour))
				b.start()
				a.put("1")
				cut(a)
				a.pass(ttl * 4 / 5)
				equal(a, "events", a.events(), "acquire:1 stepdown:1")
				equal(a, "role", a.role(), runtime.Standby)
				equal(a, "level", a.level(), runtime.Full)
				equal(a, "target", words(&a.out.calls), "open close")
				a.pass(ttl / 5)
				a.expect("", "", 0)
				equal(b, "delivered", b.out.ids(), "1")
			})
		})
	}
}

func TestAnOwnerOutlastsAShortOutageAndReturnsFromALongOne(t *testing.T) {
	withPair(t, runtime.SharedOutbox, func(a, _ *rig) {
		a.start()
		outage := func(d time.Duration, id string) {
			a.link().fail(errStore)
			a.put(id)
			a.pass(d)
			a.link().fail(nil)
			a.pass(ttl / 3)
		}
		outage(ttl/2, "1")
		equal(a, "target", words(&a.out.calls), "open")
		outage(2*ttl, "2")
		equal(a, "target", words(&a.out.calls), "open close open")
		a.expect("1 2", "", 0)
	})
}

func TestAStaleOwnerIsRefused(t *testing.T) {
	frozen := func(a, b *rig) *source {
		requests := a.requests()
		a.start()
		b.start()
		a.link().fail(errUnheard, "Renew")
		a.pass(ttl)
		equal(a, "roles", a.role()+" "+b.role(), "owner owner")
		a.events()
		return requests
	}
	t.Run("at a write", func(t *testing.T) {
		withPair(t, runtime.SharedOutbox, func(a, b *rig) {
			frozen(a, b)
			a.says(a.serve("stale").result(), "fencing token")
			equal(a, "events", a.events(), "loss:1")
			equal(a, "roles", a.role()+" "+b.role(), "standby owner")
			equal(a, "delivered", a.out.ids()+b.out.ids(), "")
			equal(b, "outbox", b.depths(), "r/1=0")
		})
	})
	t.Run("at a claim", func(t *testing.T) {
		withPair(t, runtime.SharedOutbox, func(a, b *rig) {
			frozen(a, b)
			b.out.fail(errDown)
			a.put("1")
			equal(b, "outbox", b.depths(), "r/1=1")
			equal(a, "attempts", words(&a.out.attempts), "")
		})
	})
	t.Run("at a renewal", func(t *testing.T) {
		withPair(t, runtime.DirectHold, func(a, b *rig) {
			frozen(a, b)
			a.link().fail(nil)
			a.pass(ttl / 3)
			equal(a, "events", a.events(), "loss:1")
			equal(a, "roles", a.role()+" "+b.role(), "standby owner")
		})
	})
}

func TestAStandbyOpensNoSessionAndIsReady(t *testing.T) {
	withPair(t, runtime.DirectHold, func(a, b *rig) {
		from, link := b.requests(), &session{}
		b.route.From = struct {
			*source
			*session
		}{from, link}
		a.start()
		b.start()
		h := b.rt.DeepHealth(b.Context())
		equal(b, "level", h.Level, runtime.Full)
		equal(b, "sessions", len(h.Sessions), 0)
		equal(b, "opened", from.Intake != nil, false)

		ready := b.begin(func() error { return b.rt.WaitRouteReady(b.Context(), "r") })
		a.must(a.stop())
		ready.waits()
		equal(b, "the new owner's level", b.level(), runtime.Running)
		link.set(transport.Health{Connected: true, Subscribed: true})
		b.must(ready.result())
	})
}

func TestASuspensionOutlastsAChangeOfRole(t *testing.T) {
	withPair(t, runtime.DirectHold, func(a, b *rig) {
		a.start()
		b.start()
		b.must(b.runner.Suspend())
		a.must(a.stop())
		a.put("1")
		equal(b, "role", b.role(), runtime.Owner)
		b.link().fail(errStore)
		b.pass(ttl)
		equal(b, "role", b.role(), runtime.Standby)
		b.link().fail(nil)
		b.pass(ttl / 3)
		equal(b, "role", b.role(), runtime.Owner)
		equal(b, "delivered", b.out.ids(), "")
		b.must(b.runner.Resume())
		synctest.Wait()
		equal(b, "delivered", b.out.ids(), "1")
	})
}

func TestAnOwnerThatCannotOpenLeavesTheRouteToAnother(t *testing.T) {
	withPair(t, runtime.SharedOutbox, func(a, b *rig) {
		a.requests().openErr = errDown
		a.start()
		equal(a, "ready", a.level() == runtime.Full, false)
		b.start()
		a.put("1")
		equal(b, "delivered", b.out.ids(), "1")
	})
}

func TestAStopDuringAnAcquisitionOpensNothingAndReleases(t *testing.T) {
	withPair(t, runtime.DirectHold, func(a, b *rig) {
		answer := a.link().hang("Acquired")
		a.start()
		b.start()
		stop := a.begin(a.stop)
		answer()
		a.must(stop.result())
		equal(a, "target", words(&a.out.calls), "")
		equal(b, "role", b.role(), runtime.Owner)
	})
}

func TestAStopIsBoundedWhileTheStoreHangs(t *testing.T) {
	withPair(t, runtime.SharedOutbox, func(a, b *rig) {
		a.start()
		b.start()
		a.link().hang("Complete", "Release")
		b.link().hang()
		a.put("1")
		a.pass(time.Second)
		for _, r := range []*rig{a, b} {
			stop := r.begin(r.stop)
			r.pass(2 * runtime.DefaultStopGrace)
			r.must(stop.result())
		}
	})
}

func TestAStopDoesNotWaitForAStartThatConnects(t *testing.T) {
	withPair(t, runtime.DirectHold, func(a, _ *rig) {
		connect := a.link().hang("Open")
		a.build()
		start := a.begin(func() error { return a.rt.Start(a.Context()) })
		a.must(a.begin(a.stop).result())
		connect()
		a.is(start.result(), runtime.ErrNotRunning)
	})
}

func TestAnUpdateOfAnExclusiveRouteLeavesOneOwner(t *testing.T) {
	withPair(t, runtime.SharedOutbox, func(a, b *rig) {
		a.start()
		b.start()
		a.must(a.begin(func() error { return a.rt.Update(a.Context(), nil, a.route) }).result())
		a.put("1")
		a.runner, _ = a.rt.Route("r")
		equal(a, "the roles differ", a.role() != b.role(), true)
		equal(a, "delivered", a.out.ids()+b.out.ids(), "1")
	})
}
