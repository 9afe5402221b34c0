// Package outbox is a sink that stores a route's messages, and a receiver that
// drains each target's queue into a flow of its own.
package outbox

import (
	"context"
	"sync"
	"time"

	"github.com/bridgectl/bridgectl/internal/wait"
	"github.com/bridgectl/bridgectl/runtime/internal/flow"
	"github.com/bridgectl/bridgectl/runtime/internal/lease"
	"github.com/bridgectl/bridgectl/runtime/store"
	"github.com/bridgectl/bridgectl/transport"
)

// An Outbox is one route's queues, one for each target.
type Outbox struct {
	Drainers []*Drainer

	cfg      lease.Config
	to       store.Appending
	preempts bool
}

// New returns the outbox of a route, which holds up to depth messages for each target.
func New(cfg lease.Config, route *flow.Route, targets []flow.Target, depth int, exclusive bool) *Outbox {
	o := &Outbox{cfg: cfg, to: store.Appending{Route: route.ID, MaxDepth: int64(depth)}}
	// Whoever drains before an owner, or before the next process on one machine, has
	// most likely crashed. Fencing makes it safe not to wait for its lease.
	o.preempts = exclusive || cfg.Store.Local()
	for _, t := range targets {
		o.to.Targets = append(o.to.Targets, t.Name)
		o.Drainers = append(o.Drainers, newDrainer(cfg, route, t))
	}
	return o
}

// window is how many messages of a stream are stored together at most.
const window = 512

// Sink returns a sink that stores under a fence, which may be none. The drainers
// run for as long as it does, so that a full outbox can still make room for what
// is in flight at a stop.
func (o *Outbox) Sink(f store.Fence) flow.Sink {
	w := &writer{cfg: o.cfg, to: o.to}
	w.to.Fence = f
	return flow.Sink{
		Outlets: []flow.Outlet{{Window: window, Gathers: true, Put: w.put}},
		Key:     keyOf,
		Run: func(ctx, abort context.Context) error {
			ctx, cancel := context.WithCancel(ctx)
			var drainers sync.WaitGroup
			for _, d := range o.Drainers {
				drainers.Go(func() { d.run(ctx, abort, o.preempts) })
			}
			err := w.run(ctx)
			cancel()
			drainers.Wait()
			return err
		},
	}
}

// keyOf returns the key under which a redelivery of a message is known, or the zero key.
func keyOf(e transport.Envelope) store.Key {
	fingerprint, _ := e.Fingerprint()
	return fingerprint
}

// poll spaces out the looks at a store that has not reported a change.
var poll = wait.Backoff{Min: 20 * time.Millisecond, Max: 2 * time.Second}

// patiently bounds one question to the store.
func patiently(ctx context.Context, cfg lease.Config) (context.Context, context.CancelFunc) {
	return cfg.Clock.WithTimeout(ctx, max(cfg.TTL, lease.DefaultTTL))
}
