package runtime

import (
	"context"
	"errors"
	"sync"
)

// A life is what runs from one beginning to its stop. Cancellation lives here,
// so none is left over for the next.
type life struct {
	ctx    context.Context // of all its work
	cancel context.CancelCauseFunc
	gate   gate

	shutDown func() // does the rest of a stop, once intake is closed
	stopOnce sync.Once
	stopped  chan struct{}
	err      error // of the stop
}

// newLife returns a life with the values of ctx, and not its end.
func (r *RouteRunner) newLife(ctx context.Context) *life {
	l := &life{stopped: make(chan struct{})}
	l.ctx, l.cancel = context.WithCancelCause(context.WithoutCancel(ctx))
	l.gate.idleChanged = func() {
		r.idleChanged.Notify()
		r.rt.idleChanged.Notify()
	}
	return l
}

// beginStop closes intake, and leaves the rest of the stop to a goroutine.
func (l *life) beginStop() {
	l.stopOnce.Do(func() {
		l.gate.set(ErrConsumerStopping)
		go func() {
			defer close(l.stopped)
			l.shutDown()
		}()
	})
}

// awaitStop waits for the stop to end, and cuts its drain short if ctx does first.
func (l *life) awaitStop(ctx context.Context) error {
	select {
	case <-l.stopped:
	case <-ctx.Done():
		l.cancel(ErrConsumerStopping)
		<-l.stopped
	}
	return l.err
}

func (l *life) state() RouteState {
	if l == nil {
		return RouteStopped
	}
	switch _, shut := l.gate.state(); {
	case shut == nil:
		return RouteRunning
	case errors.Is(shut, ErrSuspended):
		return RouteSuspended
	}
	return RouteStopping
}
