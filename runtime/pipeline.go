package runtime

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"

	"github.com/bridgectl/bridgectl/transport"
)

// A Step works on a message in place. It returns [ErrStop] to end the run early.
// It should return soon after ctx ends, and may be called for several messages
// at once.
type Step func(ctx context.Context, e *transport.Envelope) error

var (
	// ErrStop is returned by a step to end the run as a success: the message is
	// acknowledged and not sent.
	ErrStop = errors.New("stopped by a step")
	// ErrConsumerStopping fails a message that outlasted its route's shutdown.
	// The message stays unacknowledged at its source.
	ErrConsumerStopping = errors.New("the route is stopping")
	// ErrPanic is wrapped by the error of a step that panicked.
	ErrPanic = errors.New("panic")
)

// An Outcome is how a run of the steps ended.
type Outcome int

// The outcomes.
const (
	Completed Outcome = iota // every step ran
	Stopped                  // a step ended the run early, as a success
	Failed
)

func (o Outcome) String() string { return [...]string{"completed", "stopped", "failed"}[o] }

// A Result is what hooks are told of a run of the steps.
type Result struct {
	Outcome Outcome
	// Envelope is as the steps left it or, if they failed, as it was received.
	// A hook must not change it.
	Envelope transport.Envelope
	Err      error
	Policy   *ErrorPolicy // the one that matches Err, if any
	Retries  int
}

// Chain runs steps in order, as one. None starts once ctx has ended.
func Chain(steps ...Step) Step {
	return func(ctx context.Context, e *transport.Envelope) error {
		for _, step := range steps {
			if ctx.Err() != nil {
				break
			}
			if err := step(ctx, e); err != nil {
				return err
			}
		}
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		return nil
	}
}

// runSteps runs the steps under the error policy, and calls the hooks.
func (r *RouteRunner) runSteps(ctx context.Context, received transport.Envelope) Result {
	result := r.attempt(ctx, received)
	for retries := 1; result.Policy != nil && retries <= result.Policy.Retries && ctx.Err() == nil; retries++ {
		r.counts.retries.Add(1)
		_ = r.rt.backoff.Wait(ctx, r.rt.cfg.Clock, retries) // if that is cut short, so is the attempt
		result = r.attempt(ctx, received)
		result.Retries = retries
	}

	hook := r.route.OnComplete
	switch result.Outcome {
	case Completed:
	case Stopped:
		r.counts.stopped.Add(1)
	case Failed:
		r.counts.failed.Add(1)
		hook = r.route.OnFailure
	}
	if hook != nil {
		_ = r.protect(func() error { hook(result); return nil }) // a panic is logged, and changes no outcome
	}
	return result
}

func (r *RouteRunner) attempt(ctx context.Context, received transport.Envelope) Result {
	e := received
	if len(r.route.Steps) > 0 {
		if e = e.Clone(); e.Headers == nil {
			e.Headers = map[string]string{}
		}
	}
	err := r.protect(func() error { return r.steps(ctx, &e) })
	if err == nil {
		return Result{Outcome: Completed, Envelope: e}
	}
	// Whatever a cancelled step returns, it is no verdict on the message.
	switch cause, stop := context.Cause(ctx), errors.Is(err, ErrStop); {
	case stop && cause == nil:
		return Result{Outcome: Stopped, Envelope: e}
	case stop:
		err = cause
	case cause != nil && !errors.Is(err, cause):
		err = fmt.Errorf("%w: %w", cause, err)
	}
	result := Result{Outcome: Failed, Envelope: received, Err: err}
	if i := slices.IndexFunc(r.route.OnError, func(p ErrorPolicy) bool { return p.Match == nil || errors.Is(err, p.Match) }); i >= 0 {
		result.Policy = &r.route.OnError[i]
	}
	return result
}

// protect calls a user's code, and turns its panic into an error.
func (r *RouteRunner) protect(f func() error) (err error) {
	defer func() {
		if value := recover(); value != nil {
			err = fmt.Errorf("%w: %v", ErrPanic, value)
			r.log.Error("recovered from a panic", "error", err, "stack", string(debug.Stack()))
		}
	}()
	return f()
}
