package runtime

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/bridgectl/bridgectl/internal/wait"
	"github.com/bridgectl/bridgectl/runtime/outbox"
	"github.com/bridgectl/bridgectl/runtime/store"
)

// ErrAbandoned is wrapped by the error of a Stop that could not wait for a step
// or a send to return. Their messages stay unacknowledged at the source.
var ErrAbandoned = errors.New("work ignored its cancellation and was abandoned")

// A start is a route at work: from Start to Stop or, if it is exclusive, for one
// term of its lease.
type start struct {
	*RouteRunner
	*life

	lanes       []lane
	streamLimit limit
	writer      *outbox.Writer // nil unless the route has an outbox
	workers     sync.WaitGroup
	watchers    sync.WaitGroup

	drained chan struct{} // intake is closed, and all work has ended
	givenUp chan struct{} // the stop waits for no more answers
}

// open makes a new start the current one, with its gate open or shut.
func (r *RouteRunner) open(ctx context.Context, f store.Fence, shut error) (*start, error) {
	if err := r.openTargets(ctx); err != nil {
		return nil, err
	}
	s := &start{RouteRunner: r, life: r.newLife(ctx), drained: make(chan struct{}), givenUp: make(chan struct{})}
	s.shutDown = s.drainAndClose
	closeOutbox := func() {}
	if r.route.Delivery == SharedOutbox {
		closeOutbox = s.openOutbox(f)
	}
	s.openLanes()
	s.gate.drained = func() {
		for i := range s.lanes {
			close(s.lanes[i].received)
		}
		go func() {
			defer close(s.drained)
			s.workers.Wait()
			closeOutbox()
		}()
	}
	s.gate.set(shut)
	r.current.Store(s)
	if !r.route.Forwards() {
		if err := r.route.From.Open(ctx, s); err != nil {
			r.current.Store(nil)
			s.gate.set(ErrConsumerStopping)
			s.cancel(err)
			<-s.drained
			return nil, errors.Join(err, r.closeTargets(r.route.To))
		}
	}
	s.watch()
	return s, nil
}

func (r *RouteRunner) closeSource() error {
	ctx, cancel := r.rt.cfg.Clock.WithTimeout(context.Background(), r.rt.cfg.StopGrace)
	defer cancel()
	return r.route.From.Close(ctx)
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

func (s *start) drainAndClose() {
	cfg := &s.rt.cfg
	if !s.drainsWithin(cfg.ShutdownTimeout, s.ctx.Done()) {
		if count, _ := s.gate.state(); count > 0 {
			s.log.Warn("cancelling what is still in flight; it stays at its source", "messages", count)
		}
	}
	s.cancel(ErrConsumerStopping)
	if !s.drainsWithin(cfg.StopGrace, nil) {
		count, _ := s.gate.state()
		s.err = fmt.Errorf("%w, with %d in flight", ErrAbandoned, count)
	}
	close(s.givenUp)
	s.watchers.Wait()

	if !s.route.Forwards() {
		s.err = errors.Join(s.err, s.closeSource())
	}
	s.err = errors.Join(s.err, s.closeTargets(s.route.To))
	s.current.Store(nil)
	if !s.route.Exclusive {
		s.ended()
	}
	s.gate.idleChanged()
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
