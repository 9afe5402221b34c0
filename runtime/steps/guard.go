package steps

import (
	"context"
	"fmt"
	"hash/crc32"
	"slices"
	"sync"

	"github.com/bridgectl/bridgectl/clock"
	"github.com/bridgectl/bridgectl/transport"
)

// Guard puts a sender behind a breaker of its own. Transient errors count as
// failures, and a [transport.Suspect] one only once for each message. While the
// circuit is open, a send fails with [ErrCircuitOpen], which Reject makes permanent.
func Guard(clk clock.Clock, b Breaker, s transport.Sender) transport.Sender {
	return &guard{Sender: s, circuit: newCircuit(clk, b)}
}

type guard struct {
	transport.Sender
	circuit *circuit

	mu       sync.Mutex
	suspects map[suspect]bool
	failure  error // the latest that counted
}

// A suspect is a message that the target has refused.
type suspect struct {
	id, subject string
	checksum    uint32
}

const maxSuspects = 4096

func (g *guard) Capabilities() transport.Capabilities { return transport.CapabilitiesOf(g.Sender) }

// Send does not wait for the circuit to close, so the route sees that the target is down.
func (g *guard) Send(ctx context.Context, batch []transport.Envelope) []error {
	admitted, trial, left := g.circuit.admit()
	if !admitted {
		err := transport.RetryAfter(g.whyOpen(), max(left, 0))
		if g.circuit.Reject {
			err = transport.Permanent(err)
		}
		return transport.FailFrom(nil, len(batch), 0, err)
	}
	result := inconclusive // if the sender panics
	defer func() { g.circuit.leave(trial, result) }()
	errs := g.Sender.Send(ctx, batch)
	switch {
	case errs == nil || slices.Contains(errs, nil):
		result = succeeded
	case ctx.Err() == nil && g.counts(batch, errs):
		result = failed
	}
	return errs
}

// counts reports whether a send in which nothing was accepted speaks against the target.
func (g *guard) counts(batch []transport.Envelope, errs []error) bool {
	i := slices.IndexFunc(errs, func(err error) bool { return !transport.IsPermanent(err) })
	if i < 0 {
		return false
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	if transport.IsSuspect(errs[i]) {
		s := suspect{batch[i].ID, batch[i].Subject, crc32.ChecksumIEEE(batch[i].Payload)}
		if g.suspects[s] {
			return false
		}
		if g.suspects == nil || len(g.suspects) >= maxSuspects {
			g.suspects = map[suspect]bool{}
		}
		g.suspects[s] = true
	}
	g.failure = errs[i]
	return true
}

// whyOpen does not wrap the failure, which was of another message.
func (g *guard) whyOpen() error {
	g.mu.Lock()
	defer g.mu.Unlock()
	return fmt.Errorf("%w, after: %s", ErrCircuitOpen, g.failure.Error())
}
