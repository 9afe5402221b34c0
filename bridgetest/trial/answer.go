package trial

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/bridgectl/bridgectl/bridgetest/record"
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

// bindAnswers has each fault that is an answer act on the run's recorders.
func (t *running) bindAnswers() error {
	t.Faults = slices.Clone(t.Faults)
	for i, f := range t.Faults {
		if f.Answer == nil {
			continue
		}
		var recorders []*record.Recorder
		for n, b := range t.branches {
			if b.Answers() && (f.Answer.Branch == 0 || f.Answer.Branch == n+1) {
				recorders = append(recorders, b.recorder)
			}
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
