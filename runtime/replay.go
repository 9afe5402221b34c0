package runtime

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/bridgectl/bridgectl/internal/urltext"
	"github.com/bridgectl/bridgectl/runtime/internal/flow"
	"github.com/bridgectl/bridgectl/runtime/internal/lease"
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
//
// If the letters are in a [store.Store], a route's replays take turns. Each waits
// for its turn for patience, and skips the letters that are gone by then.
func (r *RouteRunner) Replay(ctx context.Context, letters []store.Letter, patience time.Duration, done func(store.Letter, error)) error {
	if !r.setReplaying(true) {
		return r.named(errors.New("cannot replay while it runs or replays"))
	}
	defer r.setReplaying(false)
	p := &replay{Route: r.shared, steps: r.pipeline, targets: r.route.targets(), patience: patience}
	shared, ok := p.DeadLetters.(store.Store)
	if !ok {
		return r.named(p.run(ctx, letters, done))
	}
	cfg := r.rt.leases(r.shared)
	cfg.Store = shared
	return r.named(p.inTurn(ctx, cfg, func(ctx context.Context) error {
		left, err := p.stillStored(ctx, letters)
		if err != nil {
			return err
		}
		return p.run(ctx, left, done)
	}))
}

// setReplaying claims the targets for a replay, or gives them back. It reports
// whether they were free.
func (r *RouteRunner) setReplaying(replaying bool) bool {
	r.lifecycle.Lock()
	defer r.lifecycle.Unlock()
	if replaying && (r.replaying || r.current.Load() != nil) {
		return false
	}
	r.replaying = replaying
	return true
}

// A replay is the caller of one flow for each target.
type replay struct {
	*flow.Route
	steps    *pipeline
	targets  []flow.Target
	flows    []*flow.Flow // by target
	patience time.Duration
}

// inTurn does a job once, under the lease on the route's replays.
func (p *replay) inTurn(ctx context.Context, cfg lease.Config, job func(context.Context) error) error {
	waiting, stopWaiting := p.Clock.WithTimeout(ctx, p.patience)
	defer stopWaiting()
	err := errors.New("another replay of its letters is under way, or the store cannot be written")
	lease.NewManager(cfg, fmt.Sprintf("replay %q", p.ID)).Run(waiting, false, func(term context.Context, _ store.Fence) error {
		defer stopWaiting()
		ctx, end := context.WithCancelCause(ctx)
		defer end(nil)
		defer context.AfterFunc(term, func() { end(context.Cause(term)) })()
		err = job(ctx)
		return nil
	})
	return err
}

// stillStored returns the letters that nobody has removed since they were listed.
func (p *replay) stillStored(ctx context.Context, letters []store.Letter) (left []store.Letter, err error) {
	for _, l := range letters {
		found, err := p.DeadLetters.List(ctx, store.Query{IDs: []int64{l.ID}})
		if err != nil {
			return nil, err
		}
		if len(found) > 0 {
			left = append(left, l)
		}
	}
	return left, nil
}

func (p *replay) run(ctx context.Context, letters []store.Letter, done func(store.Letter, error)) (err error) {
	defer func() {
		for _, f := range p.flows {
			err = errors.Join(err, f.Stop())
		}
	}()
	for _, t := range p.targets {
		sender := p.Sender(t)
		sender.Impatient = true
		f := flow.New(ctx, flow.Config{Route: p.Route, Targets: []flow.Target{t}, Sink: flow.Sink{Outlets: []flow.Outlet{sender.Outlet()}}})
		if err := f.Open(ctx); err != nil {
			return err
		}
		p.flows = append(p.flows, f)
	}
	for _, l := range letters {
		err := p.letter(ctx, l)
		done(l, err)
		if err != nil && !transport.IsPermanent(err) {
			return err
		}
	}
	return nil
}

// letter returns a permanent error if the letter is to blame.
func (p *replay) letter(ctx context.Context, l store.Letter) error {
	switch {
	case l.Route != p.ID:
		return transport.Permanent(fmt.Errorf("the letter belongs to route %s", l.Route))
	case l.Target == store.Unreadable:
		return transport.Permanent(errors.New("it could not be read as a message; mend it at its source, and purge it"))
	case l.Target != "":
		return p.resend(ctx, l)
	}
	split, err := p.split(ctx, l)
	for _, l := range split {
		failure := p.resend(ctx, l)
		if failure != nil && !transport.IsPermanent(failure) {
			return failure
		}
		err = errors.Join(err, failure)
	}
	return err
}

// split runs the steps, and replaces the letter with one for each target, so
// that none gets the message twice.
func (p *replay) split(ctx context.Context, l store.Letter) (split []store.Letter, err error) {
	switch e, err := p.steps.run(ctx, l.Envelope); {
	case err == nil:
		for _, t := range p.targets {
			split = append(split, p.Letter(t.Name, e, errors.New("a replay ran the steps, and did not deliver")))
		}
	case ctx.Err() != nil:
		return nil, err
	case !errors.Is(err, ErrStop):
		return nil, transport.Permanent(err)
	}
	ids, err := p.DeadLetters.Swap(ctx, []int64{l.ID}, split...)
	for i, id := range ids {
		split[i].ID = id
	}
	return split[:len(ids)], err
}

func (p *replay) resend(ctx context.Context, l store.Letter) error {
	i := slices.IndexFunc(p.targets, func(t flow.Target) bool { return t.Name == l.Target })
	if i < 0 {
		return transport.Permanent(fmt.Errorf("the route no longer has the target %s", urltext.Display(l.Target)))
	}
	sending, cancel := p.Clock.WithTimeout(ctx, p.patience)
	defer cancel()
	if err := p.flows[i].Send(sending, l.Envelope); err != nil {
		return err
	}
	_, err := p.DeadLetters.Swap(context.WithoutCancel(ctx), []int64{l.ID})
	return err
}
