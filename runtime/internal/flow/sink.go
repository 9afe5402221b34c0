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
	// Key, if set, is given each message as it was received, for [Batch.Keys].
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
	// Put tries for as long as it takes, and concludes each message once, in order:
	// with nil, with a permanent error, or with the cause of ctx's end. That ends
	// only the attempts to come, and abort the one under way. Calls may overlap.
	Put func(ctx, abort context.Context, b Batch)
}

// A Batch is messages that go to an outlet together, in order.
type Batch struct {
	Envelopes []transport.Envelope
	Keys      []store.Key
	Conclude  func(i int, err error)
}

// A batcher turns messages into batches for one outlet. It reuses its memory.
type batcher struct {
	flow   *Flow
	outlet *Outlet
	batch  Batch
}

func (b *batcher) put(ctx, abort context.Context, messages ...*message) {
	for _, m := range messages {
		b.batch.Envelopes = append(b.batch.Envelopes, m.Envelope)
		b.batch.Keys = append(b.batch.Keys, m.key)
	}
	b.batch.Conclude = func(i int, err error) { b.flow.conclude(abort, messages[i], b.outlet.Target, err) }
	b.outlet.Put(ctx, abort, b.batch)

	clear(b.batch.Envelopes) // an idle lane holds on to no payload
	b.batch = Batch{Envelopes: b.batch.Envelopes[:0], Keys: b.batch.Keys[:0]}
}
