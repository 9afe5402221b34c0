package trial

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/bridgectl/bridgectl/bridgetest/record"
	"github.com/bridgectl/bridgectl/bridgetest/traffic"
	"github.com/bridgectl/bridgectl/transport"
	"github.com/bridgectl/bridgectl/transport/http"
)

// An Answer is a fault of the tester's own HTTP receivers.
type Answer struct {
	record.Answer
	// Branch is the one that gives it, the first being 1. With 0, each HTTP one does.
	Branch int
	// Lasting says that it is not undone.
	Lasting bool
}

// Answers reports whether the branch can give an [Answer].
func (b Branch) Answers() bool {
	_, isHTTP := b.From.(*http.Receiver)
	return isHTTP
}

// giving returns the branches that give an answer.
func (t *running) giving(a Answer) (branches []*branch) {
	for n, b := range t.branches {
		if b.Answers() && (a.Branch == 0 || a.Branch == n+1) {
			branches = append(branches, b)
		}
	}
	return branches
}

// bindAnswers has each fault that is an answer act on the run's recorders.
func (t *running) bindAnswers() error {
	t.Faults = slices.Clone(t.Faults)
	for i, f := range t.Faults {
		if f.Answer == nil {
			continue
		}
		var recorders []*record.Recorder
		for _, b := range t.giving(*f.Answer) {
			recorders = append(recorders, b.recorder)
		}
		switch {
		case recorders != nil:
			t.Faults[i].Break, t.Faults[i].Mend = f.Answer.bind(recorders)
		case f.Answer.Branch > 0:
			return fmt.Errorf("%s needs an HTTP URL as number %d of receive", f.Name, f.Answer.Branch)
		default:
			return errors.New(f.Name + " needs an HTTP URL in receive")
		}
	}
	return nil
}

func (a Answer) bind(recorders []*record.Recorder) (damage, mend func(context.Context) error) {
	var restores []func()
	damage = func(context.Context) error {
		for _, r := range recorders {
			restores = append(restores, r.AnswerWith(a.Answer))
		}
		return nil
	}
	if a.Lasting {
		return damage, nil
	}
	return damage, func(context.Context) error {
		for _, restore := range restores {
			restore()
		}
		return nil
	}
}

func (t *tally) noteAnswer() { t.mu.Change(func() { t.answered = true }) }

// awaitCaller reports whether a caller meets an answer within the timeout. A bridge that
// gathers batches may call only after the fault's own time. If nothing is on its way, it sends more.
func (t *running) awaitCaller(ctx context.Context, a Answer) (met bool, err error) {
	tally, branches := t.tally, t.giving(a)
	isOwed := func(b *branch) bool { return b.arrivals.owed > 0 }
	giveUp := t.Clock.Now().Add(t.Timeout)
	for extras, failures := 0, 0; ; extras++ {
		var before traffic.Outcomes
		inTime, err := tally.await(ctx, func() (bool, time.Time) {
			met, before = tally.answered, tally.Outcomes
			idle := tally.Sent() >= tally.limit && !slices.ContainsFunc(branches, isOwed)
			return met || idle, giveUp
		})
		if met || !inTime || extras == mostExtras || t.Clock.Now().After(giveUp) {
			return met, err
		}
		tally.allow(before.Sent() + 1)
		failed := false
		_, err = tally.await(ctx, func() (bool, time.Time) {
			failed = !tally.answered && tally.Acked == before.Acked
			return tally.answered || tally.Sent() > before.Sent(), giveUp
		})
		if err != nil {
			return false, err
		}
		if !failed {
			continue
		}
		failures++
		if betweenExtras.Wait(ctx, t.Clock, failures) != nil {
			return false, context.Cause(ctx)
		}
	}
}

// refused notes a request that an answer has refused. A bridge may give up on what was refused for good.
func (b *branch) refused(e transport.Envelope, forGood bool) {
	t := b.test
	var tids []string
	if forGood {
		tids = b.matcher.TIDs(e, t.isOurs)
	}
	t.tally.mu.Change(func() {
		b.refusals.Requests++
		for _, tid := range tids {
			if t.prober.Owns(tid) {
				b.probes.arrive(tid)
			}
			number, ours := strings.CutPrefix(tid, t.tagger.Run()+"-")
			if n, _ := strconv.Atoi(number); ours && b.arrivals.reject(n, t.Clock.Now()) {
				b.refusals.ForGood = append(b.refusals.ForGood, tid)
			}
		}
	})
}
