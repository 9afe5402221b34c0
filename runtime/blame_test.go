package runtime_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/bridgectl/bridgectl/runtime"
	"github.com/bridgectl/bridgectl/runtime/store"
	"github.com/bridgectl/bridgectl/transport"
)

var errSuspect = transport.Suspect(errors.New("500 Internal Server Error"))

// pipelined is a target that answers each message of a batch, as a broker does.
type pipelined struct{ target }

func (p *pipelined) Send(ctx context.Context, batch []transport.Envelope) (errs []error) {
	for i, e := range batch {
		if err := transport.Send(ctx, &p.target, e); err != nil {
			errs = transport.Fail(errs, len(batch), i, err)
		}
	}
	return errs
}

func (*pipelined) Capabilities() transport.Capabilities {
	return transport.Capabilities{Linger: time.Millisecond}
}

func sortedLetters(r *rig) string {
	var ids []string
	for _, l := range r.dead.all() {
		ids = append(ids, l.Envelope.ID)
	}
	slices.Sort(ids)
	return strings.Join(ids, " ")
}

func TestBadMessagesAreDeadLetteredAndTheRestArriveOnceInOrder(t *testing.T) {
	for name, c := range map[string]struct {
		count int
		isBad func(i int) bool
	}{
		"the first of two":      {2, func(i int) bool { return i == 0 }},
		"ten, then one good":    {11, func(i int) bool { return i < 10 }},
		"a hundred in a row":    {300, func(i int) bool { return 50 <= i && i < 150 }},
		"one in a hundred":      {2000, func(i int) bool { return i%100 == 7 }},
		"a fifth of the stream": {2000, func(i int) bool { return i%5 == 1 }},
	} {
		for _, kind := range []string{"one by one", "pipelined", "from the outbox"} {
			t.Run(name+", "+kind, func(t *testing.T) {
				withOutbox(t, func(r *rig) {
					out := &r.out
					out.window = 1
					if kind == "pipelined" {
						p := &pipelined{target{window: 64}}
						out, r.route.To = &p.target, runtime.To(p)
					}
					if kind != "from the outbox" {
						r.route.Delivery = runtime.Automatic
					}
					var good, bad []string
					for i, id := range numbers(c.count) {
						if c.isBad(i) {
							bad = append(bad, id)
						} else {
							good = append(good, id)
						}
					}
					out.fail(errSuspect, bad...)
					r.start()
					r.put(numbers(c.count)...)
					r.pass(time.Minute)
					slices.Sort(bad)
					equal(r, "delivered", out.ids(), strings.Join(good, " "))
					equal(r, "dead letters", sortedLetters(r), strings.Join(bad, " "))
					equal(r, "unacknowledged", r.in.Len(), 0)
				})
			})
		}
	}
}

func TestABadMessageIsFoundOutByOtherLanesAndOtherCallers(t *testing.T) {
	bubble(t, func(r *rig) {
		r.route.Concurrency = 4
		r.out.fail(errSuspect, "bad")
		r.start()
		r.put("bad")
		r.put("good")
		r.pass(time.Minute)
		r.expect("good", "bad@1", 0)
		r.says(errors.New(r.dead.all()[0].Reason), "while the target accepted other messages: 500")
	})
	bubble(t, func(r *rig) {
		r.requests()
		r.out.fail(errSuspect, "bad")
		r.start()
		bad := r.serve("bad")
		r.pass(time.Minute)
		bad.waits()
		r.must(r.serve("good").result())
		r.pass(time.Minute)
		equal(r, "refused for good", transport.IsPermanent(bad.result()), true)
	})
}

func TestATargetThatRefusesEverythingBlamesNoMessage(t *testing.T) {
	for _, accepts := range []int64{0, 1, 3} {
		t.Run(fmt.Sprint("it comes back for ", accepts), func(t *testing.T) {
			bubble(t, func(r *rig) {
				var allowance atomic.Int64
				r.out.answer(func(context.Context, transport.Envelope) error {
					if allowance.Add(-1) < 0 {
						return errSuspect
					}
					return nil
				})
				r.start()
				r.put(numbers(100)...)
				r.pass(10 * time.Minute)
				allowance.Store(accepts)
				r.pass(10 * time.Minute)
				r.out.fail(nil)
				r.finish()
				r.expect(strings.Join(numbers(100), " "), "", 0)
			})
		})
	}
}

func TestAnOutageKeepsTheOrderExactly(t *testing.T) {
	bubble(t, func(r *rig) {
		r.out.fail(errDown, "1")
		r.start()
		r.put(numbers(50)...)
		r.pass(time.Hour)
		r.expect("0", "", 49)
		r.out.fail(nil)
		r.finish()
		r.expect(strings.Join(numbers(50), " "), "", 0)
	})
}

func TestATargetThatFailsAtRandomIsNotTakenForBadMessages(t *testing.T) {
	for _, percent := range []int{10, 30, 90} {
		t.Run(strconv.Itoa(percent), func(t *testing.T) {
			bubble(t, func(r *rig) {
				random := rand.New(rand.NewPCG(1, uint64(percent)))
				r.out.window = 1
				r.out.answer(func(context.Context, transport.Envelope) error {
					if random.IntN(100) < percent {
						return errSuspect
					}
					return nil
				})
				r.start()
				r.in.Put(make([]transport.Envelope, 500)...)
				r.pass(24 * time.Hour)
				equal(r, "dead letters", len(r.dead.all()), 0)
				equal(r, "delivered", len(r.out.accepted.all()), 500)
			})
		})
	}
}

func TestAReplayGoesOnPastALetterThatIsStillRefused(t *testing.T) {
	bubble(t, func(r *rig) {
		r.out.fail(errRefused)
		r.start()
		r.put("bad", "good")
		r.must(r.stop())
		r.out.fail(errSuspect, "bad")
		r.must(r.runner.Replay(r.Context(), r.dead.all(), time.Minute, func(store.Letter, error) {}))
		r.expect("good", "bad@1", 0)
	})
}

func TestATargetsTroubleShowsUntilItEnds(t *testing.T) {
	bubble(t, func(r *rig) {
		health := func() runtime.TargetHealth { return r.rt.DeepHealth(r.Context()).Targets[0] }
		r.out.fail(errDown)
		r.start()
		equal(r, "the state before any send", health().State, runtime.TargetOK)
		began := time.Now()
		r.in.Put(transport.Envelope{ID: "a", Subject: "orders/new"})
		r.pass(time.Hour)
		h := health()
		equal(r, "the state", h.State, runtime.TargetFailing)
		equal(r, "failing since", h.Since, began)
		equal(r, "the error", h.Error, errDown.Error())
		equal(r, "stuck on", *h.StuckOn, runtime.MessageLabel{ID: "a", Subject: "orders/new"})
		r.out.fail(nil)
		r.finish()
		equal(r, "the health afterwards", health(), runtime.TargetHealth{Route: "r", Target: "1", State: runtime.TargetOK})
	})
}
