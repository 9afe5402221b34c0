package session

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/bridgectl/bridgectl/clock"
	"github.com/bridgectl/bridgectl/internal/wait"
	"github.com/bridgectl/bridgectl/transport"
)

// A LockingQueue locks the messages that it hands out for a time, as SQS and Service Bus do. M is
// its handle of a message. No call is given more than the keeper's Batch.
type LockingQueue[M comparable] interface {
	Envelope(M) transport.Envelope
	Renew(ctx context.Context, held []M) error
	// Delete returns those for which it should be called again.
	Delete(ctx context.Context, done []M) (again []M, err error)
	// Release lets others have messages at once.
	Release(ctx context.Context, held []M) error
}

// A Keeper keeps the locks of a receiver's messages alive from their arrival to
// their deletion, and deletes in batches. It serves from one Open to its Close.
type Keeper[M comparable] struct {
	Queue LockingQueue[M]
	Clock clock.Clock
	Log   *slog.Logger
	Batch int
	// Linger is how long an acknowledgement may wait for others, and Timeout how long a call may take.
	Linger, Timeout time.Duration

	renewals sync.WaitGroup

	mu     wait.Guard
	held   map[M]*group[M] // acknowledged or not
	groups []*group[M]     // in the order of their arrival
	acked  []M
}

// A group is the messages that arrived together, and whose locks are renewed together.
type group[M comparable] struct {
	messages []M // not yet deleted
	end      context.CancelFunc
}

// maxHeld stops a receiver whose deletes fail.
const maxHeld = 4096

// Deliver delivers messages whose locks have just begun and last for ttl, and returns
// once there is room for more. It fails only if ctx ends, and leaves the rest to Close.
func (k *Keeper[M]) Deliver(ctx context.Context, intake transport.Intake, messages []M, ttl time.Duration) error {
	if len(messages) == 0 {
		return ctx.Err()
	}
	k.hold(ctx, messages, ttl)
	for _, m := range messages {
		if err := ctx.Err(); err != nil {
			return err
		}
		d := transport.Delivery{Envelope: k.Queue.Envelope(m), Ack: func() { k.ack(m) }}
		if err := intake.Deliver(ctx, d); err != nil {
			return err
		}
	}
	return k.mu.Until(ctx, func() bool { return len(k.held) < maxHeld })
}

func (k *Keeper[M]) hold(ctx context.Context, messages []M, ttl time.Duration) {
	ctx, end := context.WithCancel(context.WithoutCancel(ctx))
	l, since := &group[M]{slices.Clone(messages), end}, k.Clock.Now()
	k.mu.Change(func() {
		if k.held == nil {
			k.held = map[M]*group[M]{}
		}
		for _, m := range messages {
			k.held[m] = l
		}
		k.groups = append(k.groups, l)
	})
	k.renewals.Go(func() {
		err := wait.KeepAlive(ctx, k.Clock, since, ttl, func(ctx context.Context) error {
			k.mu.Lock()
			left := slices.Clone(l.messages)
			k.mu.Unlock()
			if len(left) == 0 {
				return nil
			}
			return k.Queue.Renew(ctx, left)
		})
		if err != nil {
			k.Log.Warn("cannot keep messages locked, so they may be delivered twice", "error", err)
		}
	})
}

func (k *Keeper[M]) ack(m M) {
	k.mu.Change(func() {
		if k.held[m] != nil {
			k.acked = append(k.acked, m)
		}
	})
}

// Run deletes what is acknowledged until ctx ends.
func (k *Keeper[M]) Run(ctx context.Context) {
	for attempt := range (wait.Backoff{}).Attempts(ctx, k.Clock) {
		if k.mu.Until(ctx, func() bool { return len(k.acked) > 0 }) != nil {
			return
		}
		lingering, cancel := k.Clock.WithTimeout(ctx, k.Linger)
		_ = k.mu.Until(lingering, func() bool { return len(k.acked) >= min(k.Batch, len(k.held)) }) // a part will do
		cancel()
		stuck, err := k.deleteSome(ctx)
		if err != nil && ctx.Err() == nil {
			k.Log.Warn("cannot delete delivered messages; trying again", "error", err)
		}
		if !stuck {
			attempt.Succeed()
		}
	}
}

// deleteSome makes one call, and reports whether that settled no message.
func (k *Keeper[M]) deleteSome(ctx context.Context) (stuck bool, err error) {
	var batch []M
	k.mu.Change(func() {
		n := min(len(k.acked), k.Batch)
		batch, k.acked = k.acked[:n:n], k.acked[n:]
	})
	ctx, cancel := k.Clock.WithTimeout(ctx, k.Timeout)
	defer cancel()
	again, err := k.Queue.Delete(ctx, batch)
	k.mu.Change(func() {
		for _, m := range batch {
			if slices.Contains(again, m) {
				k.acked = append(k.acked, m)
			} else {
				k.forget(m)
			}
		}
	})
	return len(again) == len(batch), err
}

// forget is called with the lock held.
func (k *Keeper[M]) forget(m M) {
	l := k.held[m]
	delete(k.held, m)
	if l.messages = slices.DeleteFunc(l.messages, func(other M) bool { return other == m }); len(l.messages) == 0 {
		l.end()
		k.groups = slices.DeleteFunc(k.groups, func(other *group[M]) bool { return other == l })
	}
}

// Close deletes what is acknowledged, and releases the rest. Deliver and Run must have returned.
func (k *Keeper[M]) Close(ctx context.Context) {
	if err := errors.Join(k.deleteAll(ctx), k.releaseAll(ctx)); err != nil {
		k.Log.Warn("cannot settle every message; the rest come back when their locks expire", "error", err)
	}
}

// lastAttempts is how many calls in a row may delete nothing before Close gives up.
const lastAttempts = 3

func (k *Keeper[M]) deleteAll(ctx context.Context) (err error) {
	for failures := 0; failures < lastAttempts; {
		var pending, stuck bool
		k.mu.Do(func() { pending = len(k.acked) > 0 })
		if !pending {
			break
		}
		if stuck, err = k.deleteSome(ctx); stuck {
			failures++
		} else {
			failures = 0
		}
	}
	return err
}

func (k *Keeper[M]) releaseAll(ctx context.Context) error {
	var rest []M
	k.mu.Change(func() {
		for _, l := range k.groups {
			rest = append(rest, l.messages...)
			l.end()
		}
		k.held, k.groups, k.acked = nil, nil, nil
	})
	k.renewals.Wait()

	ctx, cancel := k.Clock.WithTimeout(ctx, k.Timeout)
	defer cancel()
	var err error
	for batch := range slices.Chunk(rest, k.Batch) {
		err = cmp.Or(err, k.Queue.Release(ctx, batch))
	}
	return err
}
