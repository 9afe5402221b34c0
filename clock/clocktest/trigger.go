package clocktest

import (
	"context"
	"time"
)

// withEnd returns a context with the values and deadline of parent that ends
// only when end is called, which must be at most once. Unlike a CancelCauseFunc,
// end chooses what Err returns as well as the cause.
//
// The context is package context's own, because only those end all their
// descendants synchronously. Such a context copies its error from its parent,
// so it is given a trigger as one.
func withEnd(parent context.Context) (ctx context.Context, end func(err, cause error)) {
	values, setCause := context.WithCancelCause(context.WithoutCancel(parent))
	t := &trigger{Context: values, parent: parent, done: make(chan struct{})}
	ctx, release := context.WithCancel(t)
	return ctx, func(err, cause error) {
		defer release()
		setCause(cause)
		t.err = err
		close(t.done)
		t.endChild()
	}
}

// trigger is the hidden parent of exactly one context.
type trigger struct {
	context.Context // answers Value, and through it context.Cause
	parent          context.Context
	done            chan struct{}
	err             error // set before done is closed
	endChild        func()
}

func (t *trigger) Deadline() (time.Time, bool) { return t.parent.Deadline() }

func (t *trigger) Done() <-chan struct{} { return t.done }

func (t *trigger) Err() error {
	select {
	case <-t.done:
		return t.err
	default:
		return nil
	}
}

// AfterFunc is how context.WithCancel subscribes to a parent of a foreign type.
// The child never ends before the trigger, so there is nothing to stop.
func (t *trigger) AfterFunc(endChild func()) (stop func() bool) {
	t.endChild = endChild
	return func() bool { return false }
}
