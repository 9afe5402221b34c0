package clocktest

import (
	"context"
	"slices"
	"sync"
	"time"
)

// WithTimeout is [Fake.WithDeadline] for d from now.
func (f *Fake) WithTimeout(parent context.Context, d time.Duration) (context.Context, context.CancelFunc) {
	return f.WithDeadline(parent, f.Now().Add(d))
}

// WithDeadline derives a context that ends with [context.DeadlineExceeded] when
// the fake time reaches deadline. Its Deadline method reports only the parent's,
// because sockets would compare a fake deadline with the real time.
func (f *Fake) WithDeadline(parent context.Context, deadline time.Time) (context.Context, context.CancelFunc) {
	t := &timeout{parent: parent, deadline: deadline}
	t.Context, t.end = withEnd(parent)
	t.timer = &timer{fake: f, callback: t.settle}

	t.mu.Lock() // settle may be called before the fields are all set
	t.unwatchParent = context.AfterFunc(parent, t.settle)
	f.mu.Lock()
	f.timeouts = append(f.timeouts, t)
	if deadline.After(f.now) {
		t.timer.schedule(deadline)
	}
	f.mu.Unlock()
	t.mu.Unlock()

	t.settle()
	return t, func() { t.settleOr(context.Canceled) }
}

// settleTimeouts brings every timeout up to date with its parent and the time.
func (f *Fake) settleTimeouts() {
	f.mu.Lock()
	live := slices.Clone(f.timeouts)
	f.mu.Unlock()
	for _, t := range live {
		t.settle()
	}
}

// timeout is a context with a fake deadline. Package context announces the end
// of its parent only from a new goroutine, so whatever looks at a timeout
// settles it first rather than race with that goroutine.
type timeout struct {
	context.Context
	parent   context.Context
	deadline time.Time
	timer    *timer

	mu            sync.Mutex // taken before Fake.mu and before an ancestor's mu
	end           func(err, cause error)
	unwatchParent func() bool
}

func (t *timeout) Done() <-chan struct{} {
	t.settle()
	return t.Context.Done()
}

func (t *timeout) Err() error {
	t.settle()
	return t.Context.Err()
}

// settle ends t if its parent has ended or its time is up.
func (t *timeout) settle() { t.settleOr(nil) }

// settleOr is settle, but failing those reasons ends t with err, if not nil.
func (t *timeout) settleOr(err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	f := t.timer.fake
	switch {
	case t.Context.Err() != nil:
		return
	case t.parent.Err() != nil:
		t.end(t.parent.Err(), context.Cause(t.parent))
	case !t.deadline.After(f.Now()):
		t.end(context.DeadlineExceeded, context.DeadlineExceeded)
	case err != nil:
		t.end(err, err)
	default:
		return
	}

	t.unwatchParent()
	f.mu.Lock()
	defer f.mu.Unlock()
	t.timer.stop()
	f.timeouts = slices.DeleteFunc(f.timeouts, func(other *timeout) bool { return other == t })
}
