package flow

import (
	"context"
	"time"

	"github.com/bridgectl/bridgectl/runtime/store"
	"github.com/bridgectl/bridgectl/transport"
)

// A Sink is where a flow's messages go: to the targets, or into the outbox.
type Sink struct {
	// A message is acknowledged once each of the outlets has taken it.
	Outlets []Outlet
	// Key, if set, is given each message as it was received, for [Message.Key].
	Key func(transport.Envelope) store.Key
	// Run, if set, is the sink's own work. ctx ends after the flow's last message,
	// and abort when work is to be dropped. An error ends the flow.
	Run func(ctx, abort context.Context) error
}

// An Outlet takes batches of messages.
type Outlet struct {
	// Target is the name under which what it refuses is dead-lettered.
	Target string
	// Window is the size of a full batch, and Linger how long one is worth waiting for.
	Window int
	Linger time.Duration
	// Gathers lets a batch fill for a moment, where it costs a write to disk.
	Gathers bool
	// Put tries for as long as it takes, and concludes each message once: with nil,
	// with a permanent error, or with the cause of ctx's end. That ends only the
	// attempts to come, and abort the one under way. Calls may overlap.
	Put func(ctx, abort context.Context, b *Batch)
}

// A Batch is messages that go to an outlet together, in order.
type Batch struct {
	Messages []*Message

	flow    *Flow
	outlet  *Outlet
	work    context.Context
	ready   <-chan *Message // what follows in the stream; nil for a request
	widened bool

	envelopes []transport.Envelope // reused from send to send
}

// Conclude takes the outcome of a message at the outlet.
func (b *Batch) Conclude(m *Message, err error) { b.flow.conclude(b.work, m, b.outlet.Target, err) }

// ConcludeAll gives all of [Batch.Messages] one outcome.
func (b *Batch) ConcludeAll(err error) {
	for _, m := range b.Messages {
		b.Conclude(m, err)
	}
}

// More returns up to n of the messages that follow, which the outlet must then
// conclude too. If fewer are ready, the gate admits more until Put returns.
func (b *Batch) More(n int) (more []*Message) {
	for range min(n, len(b.ready)) {
		more = append(more, <-b.ready)
	}
	if len(more) < n && b.ready != nil && !b.widened {
		b.widened = true
		b.flow.widen(1)
	}
	return more
}

func (b *Batch) put(ctx context.Context) {
	b.outlet.Put(ctx, b.work, b)
	if b.widened {
		b.widened = false
		b.flow.widen(-1)
	}
}
