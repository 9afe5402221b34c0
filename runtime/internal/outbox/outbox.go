// Package outbox is a sink that stores a route's messages, and a receiver that
// drains each target's queue into a flow of its own.
package outbox

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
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
	// Steps is the drainer of [StepsQueue].
	Steps *Drainer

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
	o.Steps = newDrainer(cfg, route, flow.Target{Name: StepsQueue})
	for _, t := range targets {
		o.to.Targets = append(o.to.Targets, t.Name)
		d := newDrainer(cfg, route, t)
		d.gathers = int64(min(removalRows, depth/2)) // they must not fill the queue
		o.Drainers = append(o.Drainers, d)
	}
	return o
}

// Lanes say how many messages of a queue may be sent at once, and which keep their order.
type Lanes struct {
	Concurrency int
	Key         func(transport.Envelope) string
}

// DrainIn gives the drainers more than one lane. Call it before they run.
func (o *Outbox) DrainIn(lanes Lanes) {
	for _, d := range o.Drainers {
		d.lanes = lanes
	}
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
			for _, d := range o.Drainers {
				d.reportLeft(ctx)
			}
			return err
		},
	}
}

// keyOf returns the key under which a redelivery of a message is known, or the zero
// key. IDs that share a series by chance only keep a redelivery from being known.
func keyOf(e transport.Envelope) (key store.Key) {
	if e.ID == "" {
		return key
	}
	key, ok := e.Fingerprint()
	if !ok {
		rand.Read(key[:]) // it equals no message, and yet is the latest with its ID
	}
	series := sha256.Sum256([]byte(e.ID))
	copy(key[:len(store.Series{})], series[:])
	return key
}

// poll spaces out the looks at a store that has not reported a change.
var poll = wait.Backoff{Min: 20 * time.Millisecond, Max: 2 * time.Second}

// patiently bounds one question to the store.
func patiently(ctx context.Context, cfg lease.Config) (context.Context, context.CancelFunc) {
	return cfg.Clock.WithTimeout(ctx, max(cfg.TTL, lease.DefaultTTL))
}

// A pace bounds questions that carry messages, which take long over a slow link.
// Each has twice the time that the last one took, if that is more than usual.
type pace struct{ last time.Duration }

// slowest is the most time that a pace allows.
const slowest = 2 * time.Minute

// begin returns the context for a question, and what to call once it is answered.
func (p *pace) begin(ctx context.Context, cfg lease.Config) (_ context.Context, end func()) {
	began := cfg.Clock.Now()
	cfg.TTL = max(cfg.TTL, min(2*p.last, slowest))
	ctx, cancel := patiently(ctx, cfg)
	return ctx, func() {
		cancel()
		p.last = cfg.Clock.Now().Sub(began)
	}
}

// batchBytes is about the most that one commit or one claim carries.
const batchBytes = 1 << 20

func sizeOf(e transport.Envelope) int {
	size := len(e.ID) + len(e.Subject) + len(e.Payload)
	for name, value := range e.Headers {
		size += len(name) + len(value)
	}
	return size
}
