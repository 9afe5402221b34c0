// Package flow is the one path of a message: through a gate, along a lane, past
// the steps and into a sink. Streams, HTTP requests, the outbox's drainers and
// replays all take it.
package flow

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/bridgectl/bridgectl/clock"
	"github.com/bridgectl/bridgectl/internal/wait"
	"github.com/bridgectl/bridgectl/runtime/store"
	"github.com/bridgectl/bridgectl/transport"
)

// The errors that package runtime documents.
var (
	ErrStop      = errors.New("stopped by a step")
	ErrStopping  = errors.New("the route is stopping")
	ErrSuspended = errors.New("the route is suspended")
	ErrPanic     = errors.New("panic")
	ErrAbandoned = errors.New("work ignored its cancellation and was abandoned")
)

// DefaultMaxInFlight is the default of [Config.MaxInFlight].
const DefaultMaxInFlight = 1024

// A Route is what all the flows of one route share.
type Route struct {
	ID          string
	Clock       clock.Clock
	Log         *slog.Logger
	Backoff     wait.Backoff
	DeadLetters store.DeadLetters
	// ShutdownTimeout is how long a stop lets messages finish. StopGrace is how
	// long it then waits for each of: cancelled work, the source, the targets.
	ShutdownTimeout, StopGrace time.Duration

	Retries, DeadLettered, Echoes atomic.Int64
	records                       sync.Map // by target
}

// Intake counts what a route takes from its source, and is told when the number
// in flight reaches or leaves zero.
type Intake struct {
	Received, Acknowledged atomic.Int64
	IdleChanged            func()
}

// Config describes a flow.
type Config struct {
	*Route
	// Source is opened and closed with the flow. Without one, messages are handed
	// to [Flow.Serve].
	Source transport.Receiver
	// Intake is nil for a flow whose messages the route has already taken in.
	Intake *Intake
	// Steps returns the message to pass on, or an error such as [ErrStop].
	Steps func(context.Context, transport.Envelope) (transport.Envelope, error)
	Sink  Sink
	// Targets are opened and closed with the flow.
	Targets []Target

	MaxInFlight int
	// Concurrency is the number of lanes. Messages with one Key share a lane.
	Concurrency int
	Key         func(transport.Envelope) string
	// LeavesRest says that messages may as well wait at the source, so a stop
	// finishes only the sends that are under way.
	LeavesRest bool
	// AtRisk, if set, reports whether the source may discard what a stop gives back
	// to it. A stop then takes those messages too.
	AtRisk func() bool
}

// A Flow runs once: [Flow.Open], and then [Flow.Run].
type Flow struct {
	Config
	*Gate

	work     context.Context // ends when work is to be dropped
	abort    context.CancelCauseFunc
	attempts context.Context // ends when no further send is to begin: with work, unless LeavesRest
	giveUp   context.CancelCauseFunc

	lanes       []lane
	streamLimit limit
	widenings   atomic.Int32 // the outlets that have asked for more than streamLimit
	stepping    atomic.Int32 // the lanes that are in the steps
	requests    chan request // to an idle server
	idleServers atomic.Int32
	finished    chan struct{} // the gate is closed, and all work has ended
	over        chan struct{} // the stop waits for no more answers
}

// New returns a flow whose gate is open. Its work has the values of ctx, and not its end.
func New(ctx context.Context, cfg Config) *Flow {
	cfg.Intake = cmp.Or(cfg.Intake, &Intake{IdleChanged: func() {}})
	cfg.MaxInFlight = cmp.Or(cfg.MaxInFlight, DefaultMaxInFlight)
	cfg.Concurrency = min(max(cfg.Concurrency, 1), cfg.MaxInFlight)
	f := &Flow{
		Config: cfg, Gate: NewGate(cfg.Clock, cfg.Intake.IdleChanged),
		requests: make(chan request), finished: make(chan struct{}), over: make(chan struct{}),
	}
	f.work, f.abort = context.WithCancelCause(context.WithoutCancel(ctx))
	f.attempts, f.giveUp = f.work, func(error) {}
	if cfg.LeavesRest {
		f.attempts, f.giveUp = context.WithCancelCause(f.work)
	}
	return f
}

// Open opens the targets and then the source. If it succeeds, Run must follow.
func (f *Flow) Open(ctx context.Context) error {
	for i, t := range f.Targets {
		if err := t.Sender.Open(ctx); err != nil {
			return errors.Join(fmt.Errorf("%s: %w", t.Display(), err), f.closeTargets(f.Targets[:i]))
		}
	}
	f.startWork()
	if f.Source == nil {
		return nil
	}
	err := f.Source.Open(ctx, f)
	if err != nil {
		f.Shut(ErrStopping)
		f.abort(err)
		<-f.finished
		return errors.Join(err, f.closeTargets(f.Targets))
	}
	return nil
}

// startWork starts the lanes, and the sink's own work, which outlasts them.
func (f *Flow) startWork() {
	var lanes, sink sync.WaitGroup
	f.startLanes(&lanes)
	sinking, endSink := context.WithCancel(f.work)
	if f.Sink.Run != nil {
		sink.Go(func() {
			if err := f.Sink.Run(sinking, f.work); err != nil {
				f.abort(fmt.Errorf("%w: %w", ErrStopping, err))
			}
		})
	}
	go func() {
		defer close(f.finished)
		<-f.Drained()
		f.takeRest()
		f.endLanes()
		lanes.Wait()
		endSink()
		sink.Wait()
	}()
}

// takeRest admits messages while some are at risk, for StopGrace at most, and sees them through.
func (f *Flow) takeRest() {
	if f.AtRisk == nil || f.work.Err() != nil || !f.AtRisk() || !f.setLastCall(true) {
		return
	}
	ctx, cancel := f.Clock.WithTimeout(f.work, f.StopGrace)
	defer cancel()
	wasAtRisk := true // one look may fall between two messages
	for range (wait.Backoff{Min: 50 * time.Millisecond, Max: 50 * time.Millisecond}).Attempts(ctx, f.Clock) {
		isAtRisk := f.AtRisk()
		if !isAtRisk && !wasAtRisk {
			break
		}
		wasAtRisk = isAtRisk
	}
	f.setLastCall(false)
	_ = f.changed.Until(context.WithoutCancel(ctx), func() bool { return f.InFlight() == 0 }) // it cannot fail
}

// Run returns once the flow has stopped, which the end of ctx begins. A stop
// closes the gate and lets messages finish, cancels the rest after the timeout or
// at an [Flow.Abort], and closes the source and the targets last.
func (f *Flow) Run(ctx context.Context) error {
	select {
	case <-ctx.Done():
	case <-f.work.Done():
	}
	f.Shut(ErrStopping)
	f.giveUp(ErrStopping)
	if !f.finishesWithin(f.ShutdownTimeout, f.work.Done()) && f.InFlight() > 0 && !f.LeavesRest {
		f.Log.Warn("cancelling what is still in flight; it stays at its source", "messages", f.InFlight())
	}
	f.Abort()

	var err error
	if !f.finishesWithin(f.StopGrace, nil) {
		err = fmt.Errorf("%w, with %d in flight", ErrAbandoned, f.InFlight())
	}
	close(f.over)
	if f.Source != nil {
		err = errors.Join(err, f.CloseEnds(f.Source))
	}
	return errors.Join(err, f.closeTargets(f.Targets))
}

// Abort cancels the messages in flight, which stay at their source, and stops the flow.
func (f *Flow) Abort() { f.abort(ErrStopping) }

// Stop is Run for a flow that has no more to do.
func (f *Flow) Stop() error {
	f.Abort()
	return f.Run(f.work)
}

// Cause says why the flow's work was cancelled, if it was.
func (f *Flow) Cause() error { return context.Cause(f.work) }

func (f *Flow) finishesWithin(d time.Duration, cutShort <-chan struct{}) bool {
	timer := f.Clock.NewTimer(d)
	defer timer.Stop()
	select {
	case <-f.finished:
	case <-timer.C():
	case <-cutShort:
	}
	return wait.Closed(f.finished)
}

func (f *Flow) closeTargets(targets []Target) error {
	ends := make([]transport.End, len(targets))
	for i, t := range targets {
		ends[i] = t.Sender
	}
	return f.CloseEnds(ends...)
}

// CloseEnds closes receivers or senders, which share one StopGrace.
func (r *Route) CloseEnds(ends ...transport.End) (err error) {
	ctx, cancel := r.Clock.WithTimeout(context.Background(), r.StopGrace)
	defer cancel()
	for _, e := range ends {
		err = errors.Join(err, e.Close(ctx))
	}
	return err
}
