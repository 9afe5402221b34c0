// Package lease lets one of several instances do a job at a time.
package lease

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/bridgectl/bridgectl/clock"
	"github.com/bridgectl/bridgectl/internal/wait"
	"github.com/bridgectl/bridgectl/runtime/store"
)

// DefaultTTL is how long a lease outlasts a holder that has crashed.
const DefaultTTL = 15 * time.Second

// Config is what an instance's leases have in common.
type Config struct {
	Store  store.Store
	Holder store.Holder
	TTL    time.Duration
	// Grace bounds what is still written on the way out.
	Grace  time.Duration
	Clock  clock.Clock
	Logger *slog.Logger
}

// An Event is a change of a lease.
type Event struct {
	Kind  EventKind
	Token int64
	Err   error // why it was given up or lost
}

// An EventKind says what happened to a lease.
type EventKind string

// The kinds of event.
const (
	Acquired    EventKind = "acquire"
	Renewed     EventKind = "renew"
	Released    EventKind = "release"
	SteppedDown EventKind = "stepdown" // renewals failed, and it would soon have expired
	Lost        EventKind = "loss"     // the store refused its token
)

// A Manager acquires, renews and releases one lease.
type Manager struct {
	Config
	name   string
	events chan Event
	// Denied, if set, is called whenever the lease turns out not to be ours to have.
	Denied func()
}

// eventBacklog is how many events are kept for a reader who is behind.
const eventBacklog = 64

// NewManager returns the manager of the lease with a name.
func NewManager(cfg Config, name string) *Manager {
	return &Manager{Config: cfg, name: name, events: make(chan Event, eventBacklog)}
}

// LeaseStateChanged is one channel of the latest changes. If nobody reads it, the oldest are dropped.
func (m *Manager) LeaseStateChanged() <-chan Event { return m.events }

// A Job is done under a lease, which is renewed until it returns. It must stop at
// once when term ends. An error that wraps [store.ErrFenced] counts as the lease's loss.
type Job func(term context.Context, f store.Fence) error

// Run does a job whenever it can have the lease, until ctx ends. With preempt, it
// begins by taking the lease from any holder. Calls must not overlap.
func (m *Manager) Run(ctx context.Context, preempt bool, job Job) {
	failing := false
	backoff := wait.Backoff{Min: m.TTL / 50, Max: m.TTL / 5}
	for attempt := range backoff.Attempts(ctx, m.Clock) {
		released := m.Store.Changed(store.Released, m.name)
		began := m.Clock.Now()
		l, err := m.acquire(ctx, preempt)
		preempt = preempt && err != nil
		if err == nil && l.Holder.ID == m.Holder.ID {
			err = m.hold(ctx, l.Fence, began, job)
		} else if m.Denied != nil {
			m.Denied()
		}
		if err == nil {
			failing = false
			attempt.PauseFor(min(l.Left, m.poll()))
			attempt.Wake = released
			continue
		}
		if m.Clock.Now().Sub(began) > m.TTL || !failing {
			attempt.Restart()
		}
		if attempt.Number == 1 && ctx.Err() == nil {
			m.Logger.Warn("cannot hold the lease; trying again", "error", err)
		}
		failing = true
	}
}

// poll is how often a standby asks. A local store is cheap to ask, and does not
// report another process's release.
func (m *Manager) poll() time.Duration {
	if m.Store.Local() {
		return min(m.TTL/15, 100*time.Millisecond)
	}
	return m.TTL / 15
}

// acquire outlasts ctx by the grace: a lease that is granted unbeknown would not be released.
func (m *Manager) acquire(ctx context.Context, preempt bool) (store.Lease, error) {
	asking, cancel := m.Clock.WithTimeout(context.WithoutCancel(ctx), m.TTL/2)
	defer cancel()
	defer context.AfterFunc(ctx, func() {
		_ = clock.Wait(asking, m.Clock, m.Grace) // it is cut short once there is an answer
		cancel()
	})()
	return m.Store.Acquire(asking, m.name, m.Holder, m.TTL, preempt)
}

// hold does the job, and returns why the lease was given up, unless that was ctx.
func (m *Manager) hold(ctx context.Context, f store.Fence, since time.Time, job Job) error {
	wait.Push(m.events, Event{Kind: Acquired, Token: f.Token})
	term, end := context.WithCancelCause(context.WithoutCancel(ctx))
	kept := make(chan error, 1)
	go func() {
		err := wait.KeepAlive(term, m.Clock, since, m.TTL, func(ctx context.Context) error { return m.renew(ctx, f) })
		end(err)
		kept <- err
	}()
	err := job(term, f)
	end(nil)
	lapse := <-kept

	e := Event{Kind: Released, Token: f.Token, Err: errors.Join(lapse, err)}
	if errors.Is(e.Err, store.ErrFenced) {
		e.Kind = Lost
	} else if lapse != nil {
		e.Kind = SteppedDown
	}
	if e.Kind == Released {
		m.release(ctx, f)
		wait.Push(m.events, e)
		return e.Err
	}
	m.Logger.Warn("gave up the lease", "event", e.Kind, "token", f.Token, "error", e.Err)
	wait.Push(m.events, e)
	m.release(ctx, f)
	return nil
}

func (m *Manager) renew(ctx context.Context, f store.Fence) error {
	err := m.Store.Renew(ctx, f, m.TTL)
	if errors.Is(err, store.ErrFenced) {
		return fmt.Errorf("%w: %w", wait.ErrLost, err)
	}
	if err == nil && ctx.Err() == nil { // a late one may follow a step-down
		wait.Push(m.events, Event{Kind: Renewed, Token: f.Token})
	}
	return err
}

func (m *Manager) release(ctx context.Context, f store.Fence) {
	ctx, cancel := m.Clock.WithTimeout(context.WithoutCancel(ctx), m.Grace)
	defer cancel()
	if err := m.Store.Release(ctx, f); err != nil {
		m.Logger.Warn("cannot release the lease; it will expire", "error", err)
	}
}
