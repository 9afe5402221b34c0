package runtime

import (
	"context"
	"errors"
	"fmt"

	"github.com/bridgectl/bridgectl/clock"
	"github.com/bridgectl/bridgectl/runtime/store"
	"github.com/bridgectl/bridgectl/transport"
)

// send gives a batch to a target, trying for as long as it takes. It calls
// concluded once for each message, in order: with nil, with a permanent error,
// or with the cause of ctx's end.
//
// It resends from the first unconfirmed message, with all that follow it. One
// that overtook it thus arrives twice, and the target still ends on the latest.
func (r *RouteRunner) send(ctx context.Context, t Target, batch []transport.Envelope, concluded func(i int, err error)) {
	r.sendWhile(ctx, ctx, t, batch, concluded)
}

// sendWhile is send for which ctx ends only the attempts to come, and abort the one under way.
func (r *RouteRunner) sendWhile(ctx, abort context.Context, t Target, batch []transport.Envelope, concluded func(i int, err error)) {
	var (
		next      int // the first message without a conclusion
		transient error
	)
	for failures := 1; ctx.Err() == nil; failures++ {
		errs := r.sendOnce(abort, t, batch[next:])
		for i := range len(batch) - next {
			var err error
			if errs != nil {
				err = errs[i]
			}
			if err != nil && !transport.IsPermanent(err) {
				transient = err
				break
			}
			concluded(next, err)
			next, failures = next+1, 1 // the target is answering
		}
		if next == len(batch) {
			return
		}
		if ctx.Err() == nil {
			pause := max(r.rt.backoff.Delay(failures), transport.RetryDelay(transient))
			r.counts.retries.Add(1)
			r.log.Warn("send failed; trying again", "target", t.Name, "error", transient, "pause", pause)
			_ = clock.Wait(ctx, r.rt.cfg.Clock, pause) // the loop's condition sees why it ended
		}
	}
	err := context.Cause(ctx)
	if transient != nil {
		err = fmt.Errorf("%w; the last attempt gave: %s", err, transient.Error())
	}
	for ; next < len(batch); next++ {
		concluded(next, err)
	}
}

// sendOnce makes one attempt. If the sender panics or miscounts, the messages
// go again one by one, so that only the one to blame fails.
func (r *RouteRunner) sendOnce(ctx context.Context, t Target, batch []transport.Envelope) (errs []error) {
	err := r.protect(func() error {
		if errs = t.Sender.Send(ctx, batch); errs != nil && len(errs) != len(batch) {
			return fmt.Errorf("the sender gave %d outcomes for %d messages", len(errs), len(batch))
		}
		return nil
	})
	switch {
	case err == nil:
		return errs
	case len(batch) == 1:
		return []error{transport.Permanent(err)}
	}
	return transport.SendEach(ctx, batch, func(ctx context.Context, e transport.Envelope) error {
		return errors.Join(r.sendOnce(ctx, t, []transport.Envelope{e})...)
	})
}

// concludes reports whether the outcome of a send leaves nothing more to do for a
// message, which it dead-letters if the target has refused it.
func (r *RouteRunner) concludes(ctx context.Context, target string, e transport.Envelope, outcome error) bool {
	return outcome == nil || transport.IsPermanent(outcome) && r.deadLetter(ctx, target, e, outcome)
}

// deadLetter stores a message, trying for as long as it takes, and reports
// whether it did before ctx ended.
func (r *RouteRunner) deadLetter(ctx context.Context, target string, e transport.Envelope, reason error) bool {
	for failures := 1; ctx.Err() == nil; failures++ {
		ids, err := r.rt.cfg.DeadLetters.Swap(ctx, nil, r.letter(target, e, reason))
		if err == nil {
			r.counts.deadLettered.Add(1)
			r.log.Warn("dead-lettered a message", "letter", ids[0], "id", e.ID, "target", target, "error", reason)
			return true
		}
		r.log.Error("cannot write a dead letter; the message stays unacknowledged", "id", e.ID, "error", err)
		_ = r.rt.backoff.Wait(ctx, r.rt.cfg.Clock, failures) // the loop's condition sees why it ended
	}
	return false
}

func (r *RouteRunner) letter(target string, e transport.Envelope, reason error) store.Letter {
	return store.Letter{Route: r.route.ID, Target: target, Envelope: e, Reason: reason.Error(), Time: r.rt.cfg.Clock.Now()}
}
