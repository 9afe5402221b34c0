package runtime

import (
	"cmp"
	"context"
	"errors"
	"sync"

	"github.com/bridgectl/bridgectl/internal/wait"
	"github.com/bridgectl/bridgectl/transport"
)

// ErrSuspended refuses a message while its route is suspended.
var ErrSuspended = errors.New("the route is suspended")

// A limit closes a gate at so many messages or, if they are large, so many bytes.
type limit struct{ count, bytes int }

// A stream can fill its limit at any time, and needs only enough to keep sends flowing.
const (
	maxInFlightBytes = 16 << 20
	laneBytes        = 4 << 20
)

// A gate admits the messages of one start, and counts those in flight.
type gate struct {
	idleChanged func() // called when the count reaches or leaves zero
	drained     func() // called once, when the gate is closed and the count is zero

	changed wait.Signal
	mu      sync.Mutex
	shut    error // why nothing is admitted, or nil
	count   int
	bytes   int
}

// try takes a slot if the limit is not reached. It fails if the gate is shut.
func (g *gate) try(l limit, size int) (ok bool, shut error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.shut != nil || g.count >= l.count || g.bytes >= l.bytes {
		return false, g.shut
	}
	g.bytes += size
	if g.count++; g.count == 1 {
		g.idleChanged()
	}
	return true, nil
}

// await takes a slot for a message that can wait at its source while the gate is shut.
func (g *gate) await(ctx context.Context, l limit, size int) error {
	return g.changed.Until(ctx, func() bool {
		ok, _ := g.try(l, size)
		return ok
	})
}

// request takes a slot for a caller who is better told that the gate is shut.
func (g *gate) request(ctx context.Context, most int) (shut error) {
	err := g.changed.Until(ctx, func() (ok bool) {
		ok, shut = g.try(limit{most, maxInFlightBytes}, 0)
		return ok || shut != nil
	})
	return cmp.Or(err, shut)
}

// admit reads a caller's message once it has a slot, which it holds unless it fails.
func (g *gate) admit(ctx context.Context, most int, read func() (transport.Envelope, error)) (e transport.Envelope, err error) {
	if err = g.request(ctx, most); err != nil {
		return e, err
	}
	if e, err = read(); err != nil {
		g.release(0)
		return e, err
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	g.bytes += len(e.Payload)
	return e, nil
}

func (g *gate) release(size int) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.bytes -= size
	if g.count--; g.count == 0 {
		g.idleChanged()
		if g.closed() {
			g.drained()
		}
	}
	g.changed.Notify()
}

// set opens the gate with nil, or shuts it. ErrConsumerStopping closes it for good.
func (g *gate) set(shut error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.closed() {
		return
	}
	if g.shut = shut; g.closed() && g.count == 0 {
		g.drained()
	}
	g.changed.Notify()
}

func (g *gate) closed() bool { return errors.Is(g.shut, ErrConsumerStopping) }

func (g *gate) state() (count int, shut error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.count, g.shut
}
