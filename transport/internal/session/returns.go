package session

import (
	"sync/atomic"

	"github.com/bridgectl/bridgectl/transport"
)

// Returns gives the pressure of a source that gives up on a message once that has
// come back too often. Every stop brings back all that a receiver holds.
type Returns struct {
	// UsualLimit is the source's default. A client cannot read the real one, which
	// may be as low as 1, so any message that has come back is at risk.
	UsualLimit int

	held atomic.Pointer[returned]
}

// returned counts the held messages that have come back, and those of them that are halfway to the limit.
type returned struct{ ever, often atomic.Int64 }

// Reset forgets what is held. Call it before the first Hold.
func (r *Returns) Reset() { r.held.Store(new(returned)) }

// Hold counts a message that has come back some times, until release is called.
func (r *Returns) Hold(times int) (release func()) {
	if times <= 0 {
		return func() {}
	}
	count := &r.held.Load().ever
	if times >= r.UsualLimit/2 {
		count = &r.held.Load().often
	}
	count.Add(1)
	return func() { count.Add(-1) }
}

// Pressure is the receiver's [transport.Capabilities.Pressure].
func (r *Returns) Pressure() transport.Pressure {
	switch held := r.held.Load(); {
	case held != nil && held.often.Load() > 0:
		return transport.WillDiscard
	case held != nil && held.ever.Load() > 0:
		return transport.MayDiscard
	}
	return transport.NoPressure
}
