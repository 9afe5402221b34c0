package runtime_test

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strconv"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/bridgectl/bridgectl/runtime"
	"github.com/bridgectl/bridgectl/runtime/internal/lease"
	"github.com/bridgectl/bridgectl/runtime/store"
	"github.com/bridgectl/bridgectl/runtime/store/sqlite"
)

const ttl = lease.DefaultTTL

var (
	errStore = errors.New("the store is down")
	// errUnanswered makes a call take effect and fail, and errUnheard do nothing and succeed.
	errUnanswered = errors.New("the store's answer was lost")
	errUnheard    = errors.New("the store never heard")
)

// A link is one instance's way to a store that several share, with the faults that a test sets.
type link struct {
	store.Store
	fault  atomic.Pointer[func(ctx context.Context, method string) error]
	deaf   bool           // to changes
	groups record[string] // the size of each commit to the outbox
}

// before has f called ahead of some methods, or all. Its error is the method's.
func (l *link) before(f func(context.Context) error, methods ...string) {
	l.fault.Store(new(func(ctx context.Context, method string) error {
		if len(methods) > 0 && !slices.Contains(methods, method) {
			return nil
		}
		return f(ctx)
	}))
}

func (l *link) fail(err error, methods ...string) {
	l.before(func(context.Context) error { return err }, methods...)
}

// hang holds calls up until they are cancelled, or until release, which mends the link.
func (l *link) hang(methods ...string) (release func()) {
	released := make(chan struct{})
	l.before(func(ctx context.Context) error {
		select {
		case <-released:
			return nil
		case <-ctx.Done():
			return ctx.Err()
		}
	}, methods...)
	return func() { close(released); synctest.Wait() }
}

func (l *link) do(ctx context.Context, method string, call func() error) (err error) {
	if fault := l.fault.Load(); fault != nil {
		err = (*fault)(ctx, method)
	}
	switch {
	case errors.Is(err, errUnheard):
		return nil
	case err == nil || errors.Is(err, errUnanswered):
		return errors.Join(call(), err)
	}
	return err
}

func (*link) Local() bool { return false }

func (l *link) Changed(kind store.Change, name string) <-chan struct{} {
	if l.deaf {
		return nil
	}
	return l.Store.Changed(kind, name)
}

func (l *link) Open(ctx context.Context) error {
	return l.do(ctx, "Open", func() error { return l.Store.Open(ctx) })
}

func (l *link) Append(ctx context.Context, a store.Appending) (taken int, err error) {
	if err := l.do(ctx, "Append", func() error { taken, err = l.Store.Append(ctx, a); return err }); err != nil {
		return 0, err
	}
	l.groups.add(strconv.Itoa(taken))
	return taken, nil
}

func (l *link) Claim(ctx context.Context, f store.Fence, q store.Queue, after int64, limit int) (rows []store.Row, err error) {
	if err := l.do(ctx, "Claim", func() error { rows, err = l.Store.Claim(ctx, f, q, after, limit); return err }); err != nil {
		return nil, err
	}
	return rows, nil
}

func (l *link) Complete(ctx context.Context, f store.Fence, q store.Queue, through int64) error {
	return l.do(ctx, "Complete", func() error { return l.Store.Complete(ctx, f, q, through) })
}

func (l *link) Backlogs(ctx context.Context) (all []store.Backlog, err error) {
	err = l.do(ctx, "Backlogs", func() error { all, err = l.Store.Backlogs(ctx); return err })
	return all, err
}

func (l *link) Acquire(ctx context.Context, name string, h store.Holder, ttl time.Duration, preempt bool) (got store.Lease, err error) {
	err = l.do(ctx, "Acquire", func() error { got, err = l.Store.Acquire(ctx, name, h, ttl, preempt); return err })
	if err == nil {
		err = l.do(ctx, "Acquired", func() error { return nil }) // the answer, on its way
	}
	return got, err
}

func (l *link) Renew(ctx context.Context, f store.Fence, ttl time.Duration) error {
	return l.do(ctx, "Renew", func() error { return l.Store.Renew(ctx, f, ttl) })
}

func (l *link) Release(ctx context.Context, f store.Fence) error {
	return l.do(ctx, "Release", func() error { return l.Store.Release(ctx, f) })
}

// link returns the way to the rig's store, which it makes if there is none.
func (r *rig) link() *link {
	if r.cfg.Store == nil {
		s := sqlite.New(filepath.Join(r.TempDir(), "store.db"))
		r.Cleanup(func() { r.must(s.Close()) })
		// If two make the first read at once, SQLite has one pause, and virtual time stands still.
		_, err := s.Backlogs(r.Context())
		r.must(err)
		r.cfg.Store = &link{Store: s}
	}
	return r.cfg.Store.(*link)
}

// peer returns another instance with the same store, source and settings, and a target of its own.
func (r *rig) peer() *rig {
	shared := r.link().Store
	p := &rig{T: r.T, cfg: r.cfg, route: r.route}
	p.cfg.Store, p.route.From, p.route.To = &link{Store: shared}, r.in.Receiver(), runtime.To(&p.out)
	return p
}

// crash ends an instance without a word to the store.
func (r *rig) crash() {
	r.Helper()
	r.link().fail(errStore)
	ctx, cancel := context.WithCancel(r.Context())
	cancel()
	r.must(r.rt.Stop(ctx))
}

// depths lists what the store holds: "r/1=2" for two messages of route r to target 1, with ? if orphaned.
func (r *rig) depths() string {
	r.Helper()
	all, err := r.rt.Outboxes(r.Context())
	r.must(err)
	var list record[string]
	for _, o := range all {
		list.add(o.Route + "/" + o.Target + "=" + strconv.FormatInt(o.Depth, 10) + map[bool]string{true: "?"}[o.Orphaned])
	}
	return words(&list)
}

func (r *rig) role() runtime.Role { return r.runner.Health(r.Context()).Role }

func (r *rig) level() runtime.Level { return r.rt.ReadinessLevel(r.Context()) }

// events takes the lease's events so far.
func (r *rig) events() string {
	var list record[string]
	for events := r.runner.SessionManager().LeaseStateChanged(); len(events) > 0; {
		e := <-events
		list.add(string(e.Kind) + ":" + strconv.FormatInt(e.Token, 10))
	}
	return words(&list)
}

// withOutbox is [bubble] for a route with an outbox.
func withOutbox(t *testing.T, test func(r *rig)) {
	t.Helper()
	bubble(t, func(r *rig) {
		r.link()
		r.route.Delivery = runtime.SharedOutbox
		test(r)
	})
}

// withPair is [bubble] for two instances of an exclusive route. The first to start owns it.
func withPair(t *testing.T, delivery runtime.DeliveryMode, test func(a, b *rig)) {
	t.Helper()
	bubble(t, func(a *rig) {
		a.route.Exclusive, a.route.Delivery = true, delivery
		test(a, a.peer())
	})
}
