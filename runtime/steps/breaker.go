package steps

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	"github.com/bridgectl/bridgectl/clock"
	"github.com/bridgectl/bridgectl/internal/wait"
	"github.com/bridgectl/bridgectl/runtime"
	"github.com/bridgectl/bridgectl/transport"
)

// ErrCircuitOpen fails a message that a [Breaker] turns away.
var ErrCircuitOpen = errors.New("the circuit is open")

// A Breaker spares a target, or what some steps depend on, while that keeps failing.
// After so many failures in a row it opens. After a while it lets one message try,
// and closes if that succeeds.
type Breaker struct {
	Failures int           // 5 by default
	OpenFor  time.Duration // 30 s by default
	// Reject fails messages while the circuit is open. By default they wait, so
	// that an outage does not empty a source into the dead-letter store.
	Reject bool
}

// CircuitBreaker runs steps behind a breaker. An [ErrExpression] is the message's
// own fault, and does not count.
func CircuitBreaker(clk clock.Clock, b Breaker, guarded ...runtime.Step) runtime.Step {
	c, steps := newCircuit(clk, b), runtime.Chain(guarded...)
	return func(ctx context.Context, e *transport.Envelope) error {
		trial, err := c.enter(ctx)
		if err != nil {
			return err
		}
		result := failed // if a step panics
		defer func() { c.leave(trial, result) }()
		err = steps(ctx, e)
		switch {
		case err == nil, errors.Is(err, runtime.ErrStop):
			result = succeeded
		case ctx.Err() != nil, errors.Is(err, ErrExpression):
			result = inconclusive
		}
		return err
	}
}

// An outcome is what a call says of the thing that a circuit guards.
type outcome int

const (
	inconclusive outcome = iota
	succeeded
	failed
)

type circuit struct {
	Breaker
	clock   clock.Clock
	changed wait.Signal

	mu        sync.Mutex
	failures  int // in a row
	openUntil time.Time
	onTrial   bool
}

func newCircuit(clk clock.Clock, b Breaker) *circuit {
	b.Failures = cmp.Or(max(b.Failures, 0), 5)
	b.OpenFor = cmp.Or(max(b.OpenFor, 0), 30*time.Second)
	return &circuit{Breaker: b, clock: clk}
}

// enter waits for a message's turn, and reports whether it is the one on trial.
func (c *circuit) enter(ctx context.Context) (trial bool, err error) {
	for err == nil {
		changed := c.changed.Next()
		admitted, trial, closedIn := c.admit()
		switch {
		case admitted:
			return trial, nil
		case c.Reject:
			return false, ErrCircuitOpen
		case closedIn > 0:
			err = clock.Wait(ctx, c.clock, closedIn)
		default:
			select {
			case <-changed:
			case <-ctx.Done():
				err = ctx.Err()
			}
		}
	}
	return false, err
}

func (c *circuit) admit() (admitted, trial bool, left time.Duration) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.failures < c.Failures {
		return true, false, 0
	}
	if left = c.openUntil.Sub(c.clock.Now()); left > 0 || c.onTrial {
		return false, false, left
	}
	c.onTrial = true
	return true, true, 0
}

func (c *circuit) leave(trial bool, result outcome) {
	defer c.changed.Notify()
	c.mu.Lock()
	defer c.mu.Unlock()
	c.onTrial = c.onTrial && !trial
	switch {
	case !trial && c.failures >= c.Failures: // it entered before the circuit opened, so its outcome is old news
	case result == succeeded:
		c.failures = 0
	case result == failed:
		c.failures++
		c.openUntil = c.clock.Now().Add(c.OpenFor)
	}
}
