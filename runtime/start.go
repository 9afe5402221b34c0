package runtime

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/bridgectl/bridgectl/internal/wait"
)

// ErrAbandoned is wrapped by the error of a Stop that could not wait for a step
// or a send to return. Their messages stay unacknowledged at the source.
var ErrAbandoned = errors.New("work ignored its cancellation and was abandoned")

// A start is a route from one Start to its Stop. Cancellation lives here, so
// none is left over for the next.
type start struct {
	*RouteRunner
	ctx    context.Context // of all steps and sends
	cancel context.CancelCauseFunc

	gate        gate
	lanes       []lane
	streamLimit int
	workers     sync.WaitGroup
	watchers    sync.WaitGroup

	stopOnce sync.Once
	drained  chan struct{} // intake is closed and nothing is in flight
	givenUp  chan struct{} // the stop waits for no more answers
	stopped  chan struct{}
	err      error // of the stop
}

// open makes a new start the current one.
func (r *RouteRunner) open(ctx context.Context) error {
	s := &start{RouteRunner: r, drained: make(chan struct{}), givenUp: make(chan struct{}), stopped: make(chan struct{})}
	if err := r.openTargets(ctx); err != nil {
		return err
	}
	s.ctx, s.cancel = context.WithCancelCause(context.WithoutCancel(ctx))
	s.gate.idleChanged = func() {
		r.idleChanged.Notify()
		r.rt.idleChanged.Notify()
	}
	s.gate.drained = func() {
		close(s.drained)
		for i := range s.lanes {
			close(s.lanes[i].received)
		}
	}
	s.openLanes()
	r.current.Store(s)
	if err := r.route.From.Open(ctx, s); err != nil {
		r.current.Store(nil)
		s.gate.set(ErrConsumerStopping)
		s.cancel(err)
		s.workers.Wait()
		return errors.Join(err, r.closeTargets(r.route.To))
	}
	s.watch()
	return nil
}

func (r *RouteRunner) openTargets(ctx context.Context) error {
	for i, t := range r.route.To {
		if err := t.Sender.Open(ctx); err != nil {
			return errors.Join(fmt.Errorf("%s: %w", t.Name, err), r.closeTargets(r.route.To[:i]))
		}
	}
	return nil
}

func (r *RouteRunner) closeTargets(targets []Target) (err error) {
	ctx, cancel := r.rt.cfg.Clock.WithTimeout(context.Background(), r.rt.cfg.StopGrace)
	defer cancel()
	for _, t := range targets {
		err = errors.Join(err, t.Sender.Close(ctx))
	}
	return err
}

// watch passes the transports' changes on to those who wait for readiness.
func (s *start) watch() {
	s.watchers.Go(func() {
		select {
		case <-s.route.From.Started():
			s.rt.changed.Notify()
		case <-s.givenUp:
		}
	})
	for _, session := range s.sessions() {
		s.watchers.Go(func() {
			for !wait.Closed(s.givenUp) {
				changed := session.Changed()
				s.rt.changed.Notify()
				select {
				case <-changed:
				case <-s.givenUp:
				}
			}
		})
	}
}

// beginStop closes intake, and leaves the rest of the stop to a goroutine.
func (s *start) beginStop() {
	s.stopOnce.Do(func() {
		s.gate.set(ErrConsumerStopping)
		s.started.Set(false)
		s.rt.changed.Notify()
		s.log.Info("intake closed")
		go s.shutDown()
	})
}

// awaitStop waits for the stop to end, and cuts its drain short if ctx does first.
func (s *start) awaitStop(ctx context.Context) error {
	select {
	case <-s.stopped:
	case <-ctx.Done():
		s.cancel(ErrConsumerStopping)
		<-s.stopped
	}
	return s.err
}

func (s *start) shutDown() {
	cfg := &s.rt.cfg
	if !s.drainsWithin(cfg.ShutdownTimeout, s.ctx.Done()) {
		count, _ := s.gate.state()
		s.log.Warn("cancelling what is still in flight; it stays at its source", "messages", count)
	}
	s.cancel(ErrConsumerStopping)
	if s.drainsWithin(cfg.StopGrace, nil) {
		s.workers.Wait()
	} else {
		count, _ := s.gate.state()
		s.err = fmt.Errorf("%w, with %d in flight", ErrAbandoned, count)
	}
	close(s.givenUp)
	s.watchers.Wait()

	ctx, cancel := cfg.Clock.WithTimeout(context.Background(), cfg.StopGrace)
	defer cancel()
	s.err = errors.Join(s.err, s.route.From.Close(ctx), s.closeTargets(s.route.To))

	s.current.Store(nil)
	s.gate.idleChanged()
	s.rt.changed.Notify()
	s.log.Info("stopped")
	close(s.stopped)
}

func (s *start) drainsWithin(d time.Duration, cutShort <-chan struct{}) bool {
	if wait.Closed(s.drained) {
		return true
	}
	timer := s.rt.cfg.Clock.NewTimer(d)
	defer timer.Stop()
	select {
	case <-s.drained:
	case <-timer.C():
	case <-cutShort:
	}
	return wait.Closed(s.drained)
}
