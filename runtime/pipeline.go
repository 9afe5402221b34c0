package runtime

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/bridgectl/bridgectl/runtime/internal/flow"
	"github.com/bridgectl/bridgectl/transport"
)

// A Step works on a message in place. It returns [ErrStop] to end the run early.
// It should return soon after ctx ends, and may be called for several messages
// at once.
type Step func(ctx context.Context, e *transport.Envelope) error

var (
	// ErrStop is returned by a step to end the run as a success: the message is
	// acknowledged and not sent.
	ErrStop = flow.ErrStop
	// ErrConsumerStopping fails a message that outlasted its route's shutdown.
	// The message stays unacknowledged at its source.
	ErrConsumerStopping = flow.ErrStopping
	// ErrPanic is wrapped by the error of a step that panicked.
	ErrPanic = flow.ErrPanic
	// ErrLoop is wrapped by the error of a message that routes keep passing to each other.
	ErrLoop = flow.ErrLoop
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

// A pipeline runs a route's steps under its error policy, and calls its hooks.
type pipeline struct {
	route  Route
	shared *flow.Route
	steps  Step
	source transport.Capabilities

	stopped, failed atomic.Int64
}

func newPipeline(route Route, shared *flow.Route) *pipeline {
	if last := route.refuseFeedback(); last != nil {
		route.Steps = append(slices.Clip(route.Steps), last)
	}
	return &pipeline{route: route, shared: shared, steps: Chain(route.Steps...), source: transport.CapabilitiesOf(route.From)}
}

// run is a [flow.Config.Steps].
func (p *pipeline) run(ctx context.Context, received transport.Envelope) (transport.Envelope, error) {
	result := p.attempt(ctx, received)
	if result.Policy != nil {
		result = p.retry(ctx, received, result)
	}

	hook, err := p.route.OnComplete, result.Err
	switch result.Outcome {
	case Completed:
	case Stopped:
		p.stopped.Add(1)
		err = ErrStop
	case Failed:
		p.failed.Add(1)
		hook = p.route.OnFailure
	}
	if hook != nil {
		_ = p.shared.Protect(func() error { // a panic is logged, and changes no outcome
			hook(result)
			return nil
		})
	}
	return result.Envelope, err
}

// retry runs the steps again after a failure, for as long as a policy says.
func (p *pipeline) retry(ctx context.Context, received transport.Envelope, result Result) Result {
	retries := 0
	for range p.shared.Backoff.Attempts(ctx, p.shared.Clock) {
		if retries > 0 {
			result = p.attempt(ctx, received)
			result.Retries = retries
		}
		if result.Policy == nil || retries >= result.Policy.Retries || ctx.Err() != nil {
			return result
		}
		retries++
		p.shared.Retries.Add(1)
	}
	if retries > 0 { // the pause was cut short, and so is this attempt
		result = p.attempt(ctx, received)
		result.Retries = retries
	}
	return result
}

func (p *pipeline) attempt(ctx context.Context, received transport.Envelope) Result {
	e := received
	if len(p.route.Steps) > 0 {
		e = e.Clone()
		if e.Headers == nil {
			e.Headers = map[string]string{}
		}
	}
	err := p.shared.Protect(func() error { return p.steps(ctx, &e) })
	if err == nil {
		err = flow.Mark(p.source, received, &e)
	}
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
	if i := slices.IndexFunc(p.route.OnError, func(policy ErrorPolicy) bool { return policy.Match == nil || errors.Is(err, policy.Match) }); i >= 0 {
		result.Policy = &p.route.OnError[i]
	}
	return result
}
