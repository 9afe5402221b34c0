package runtime

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/bridgectl/bridgectl/runtime/store"
	"github.com/bridgectl/bridgectl/transport"
)

// Replay sends a route's dead letters again, in order, and removes each one
// that is delivered. A letter goes only to the target that refused it; one that
// failed in a step runs the steps again, and goes to every target.
//
// It calls done for each letter, with why it is still in the store, or nil.
// A target that accepts nothing for patience ends the replay with an error.
// The route must not be running in this runtime; its source is left alone.
func (r *RouteRunner) Replay(ctx context.Context, letters []store.Letter, patience time.Duration, done func(store.Letter, error)) (err error) {
	if !r.setReplaying(true) {
		return r.named(errors.New("cannot replay while it runs or replays"))
	}
	defer r.setReplaying(false)
	if err := r.openTargets(ctx); err != nil {
		return r.named(err)
	}
	defer func() { err = r.named(errors.Join(err, r.closeTargets(r.route.To))) }()
	for _, l := range letters {
		err := r.replay(ctx, l, patience)
		if done(l, err); err != nil && !transport.IsPermanent(err) {
			return err
		}
	}
	return nil
}

// setReplaying claims the targets for a replay, or gives them back. It reports
// whether they were free.
func (r *RouteRunner) setReplaying(replaying bool) bool {
	r.lifecycle.Lock()
	defer r.lifecycle.Unlock()
	if replaying && (r.replaying || r.life.Load() != nil) {
		return false
	}
	r.replaying = replaying
	return true
}

// replay returns a permanent error if the letter is to blame.
func (r *RouteRunner) replay(ctx context.Context, l store.Letter, patience time.Duration) error {
	if l.Route != r.route.ID {
		return transport.Permanent(fmt.Errorf("the letter belongs to route %s", l.Route))
	}
	if l.Target == store.Unreadable {
		return transport.Permanent(errors.New("it could not be read as a message; mend it at its source, and purge it"))
	}
	if l.Target != "" {
		return r.resend(ctx, l, patience)
	}
	result := r.runSteps(ctx, l.Envelope)
	if result.Outcome == Failed {
		if ctx.Err() != nil {
			return result.Err
		}
		return transport.Permanent(result.Err)
	}
	// From here on each target has a letter of its own, so none gets it twice.
	var split []store.Letter
	for _, t := range r.route.To {
		if result.Outcome == Completed {
			split = append(split, r.letter(t.Name, result.Envelope, errors.New("a replay ran the steps, and did not deliver")))
		}
	}
	ids, err := r.rt.cfg.DeadLetters.Swap(ctx, []int64{l.ID}, split...)
	for i, id := range ids {
		split[i].ID = id
		failure := r.resend(ctx, split[i], patience)
		if failure != nil && !transport.IsPermanent(failure) {
			return failure
		}
		err = errors.Join(err, failure)
	}
	return err
}

func (r *RouteRunner) resend(ctx context.Context, l store.Letter, patience time.Duration) (err error) {
	i := slices.IndexFunc(r.route.To, func(t Target) bool { return t.Name == l.Target })
	if i < 0 {
		return transport.Permanent(fmt.Errorf("the route no longer has the target %s", l.Target))
	}
	sending, cancel := r.rt.cfg.Clock.WithTimeout(ctx, patience)
	defer cancel()
	r.send(sending, r.route.To[i], []transport.Envelope{l.Envelope}, func(_ int, outcome error) { err = outcome })
	if err != nil {
		return fmt.Errorf("%s: %w", l.Target, err)
	}
	_, err = r.rt.cfg.DeadLetters.Swap(context.WithoutCancel(ctx), []int64{l.ID})
	return err
}
