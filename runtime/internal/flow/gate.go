package flow

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	"github.com/bridgectl/bridgectl/clock"
	"github.com/bridgectl/bridgectl/internal/upload"
	"github.com/bridgectl/bridgectl/internal/wait"
	"github.com/bridgectl/bridgectl/transport"
)

// A limit closes a gate at so many messages or, if they are large, so many bytes.
// Until there are least of them, their size does not count.
type limit struct{ count, bytes, least int }

// A stream can fill its limit at any time, and needs only enough to keep sends flowing.
const (
	maxInFlightBytes = 16 << 20
	laneBytes        = 4 << 20
)

// An upload reserves its size while it is read. One that takes long steps aside, so
// that it holds up no other, while those aside are few or small.
const (
	slowUpload     = time.Second
	fewSlowUploads = 4
	maxSlowBytes   = 16 << 20
)

// A Gate admits messages, and counts those in flight.
type Gate struct {
	clock       clock.Clock
	idleChanged func() // called when the count reaches or leaves zero
	drained     chan struct{}

	changed wait.Signal
	mu      sync.Mutex
	shut    error // why nothing is admitted, or nil
	count   int
	bytes   int
	// wasSuspended says that the gate was shut already when it closed for good.
	// lastCall admits messages in spite of that closing.
	wasSuspended, lastCall bool
	// These are of uploads that are being read. Only other uploads wait for them.
	reserved             int
	slowCount, slowBytes int
}

// NewGate returns an open gate.
func NewGate(clk clock.Clock, idleChanged func()) *Gate {
	return &Gate{clock: clk, idleChanged: idleChanged, drained: make(chan struct{})}
}

// try takes a slot if the limit is not reached. It fails if the gate is shut.
// A message has a size if it is at hand, and reserves one if it is yet to be read.
func (g *Gate) try(l limit, size, reserve int) (ok bool, shut error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if reserve > 0 {
		l.bytes -= g.reserved
	}
	if g.shut != nil && !g.lastCall || g.count >= l.count || g.bytes >= l.bytes && g.count >= l.least {
		return false, g.shut
	}
	g.bytes += size
	g.reserved += reserve
	g.count++
	if g.count == 1 {
		g.idleChanged()
	}
	return true, nil
}

// await takes a slot for a message that can wait at its source while the gate is shut.
func (g *Gate) await(ctx context.Context, l func() limit, size int) error {
	return g.changed.Until(ctx, func() bool {
		ok, _ := g.try(l(), size, 0)
		return ok
	})
}

// Admit reads a caller's message once there is a slot, of at most so many, and
// room for its [upload.Size]. A caller is better told that the gate is shut. Unless
// it fails, release the slot with the payload's length.
func (g *Gate) Admit(ctx context.Context, most int, read func() (transport.Envelope, error)) (transport.Envelope, error) {
	var shut error
	size := upload.Size(ctx)
	err := g.changed.Until(ctx, func() (ok bool) {
		ok, shut = g.try(limit{count: most, bytes: maxInFlightBytes}, 0, size)
		return ok || shut != nil
	})
	if err := cmp.Or(err, shut); err != nil {
		return transport.Envelope{}, err
	}
	if size > 0 {
		defer g.whileReading(size)()
	}
	e, err := read()
	if err != nil {
		g.Release(0)
		return e, err
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	g.bytes += len(e.Payload)
	return e, nil
}

// whileReading keeps a reservation until done is called.
func (g *Gate) whileReading(size int) (done func()) {
	var isSlow, isDone bool
	timer := g.clock.AfterFunc(slowUpload, func() {
		defer g.changed.Notify()
		g.mu.Lock()
		defer g.mu.Unlock()
		isSlow = !isDone && (g.slowCount < fewSlowUploads || g.slowBytes+size <= maxSlowBytes)
		if isSlow {
			g.reserved -= size
			g.slowBytes += size
			g.slowCount++
		}
	})
	return func() {
		timer.Stop()
		defer g.changed.Notify()
		g.mu.Lock()
		defer g.mu.Unlock()
		isDone = true
		if isSlow {
			g.slowBytes -= size
			g.slowCount--
		} else {
			g.reserved -= size
		}
	}
}

// Release frees a slot.
func (g *Gate) Release(size int) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.bytes -= size
	g.count--
	if g.count == 0 {
		g.idleChanged()
	}
	g.noteChange()
}

// Shut says why nothing is admitted, or with nil opens the gate. [ErrStopping]
// closes it for good.
func (g *Gate) Shut(why error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if !errors.Is(g.shut, ErrStopping) {
		g.wasSuspended = g.shut != nil
		g.shut = why
		g.noteChange()
	}
}

func (g *Gate) noteChange() {
	if g.count == 0 && errors.Is(g.shut, ErrStopping) && !wait.Closed(g.drained) {
		close(g.drained)
	}
	g.changed.Notify()
}

// setLastCall opens a gate that has drained, unless it was suspended, or closes it again.
func (g *Gate) setLastCall(open bool) (isOpen bool) {
	defer g.changed.Notify()
	g.mu.Lock()
	defer g.mu.Unlock()
	g.lastCall = open && !g.wasSuspended
	return g.lastCall
}

// Drained is closed once the gate is closed for good, and nothing is in flight.
func (g *Gate) Drained() <-chan struct{} { return g.drained }

// WhyShut returns nil while the gate is open.
func (g *Gate) WhyShut() error {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.shut
}

// InFlight is the number of slots that are taken.
func (g *Gate) InFlight() int {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.count
}
