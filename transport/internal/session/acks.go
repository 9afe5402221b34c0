package session

import (
	"context"
	"iter"

	"github.com/bridgectl/bridgectl/internal/ledger"
	"github.com/bridgectl/bridgectl/internal/wait"
)

// Acks gathers acknowledgements for a source that takes one for all up to a position.
type Acks[P comparable] struct {
	ledger.Ledger[P]

	mu wait.Guard
	at P
}

// NewAcks returns those of a source that stands at a position.
func NewAcks[P comparable](from P) *Acks[P] {
	a := &Acks[P]{at: from}
	a.Settle = func(at P) { a.mu.Change(func() { a.at = at }) }
	return a
}

// Positions yields the latest position whenever it is not the last one yielded, or
// at first the zero one. It looks once more when ctx ends.
func (a *Acks[P]) Positions(ctx context.Context) iter.Seq[P] {
	return func(yield func(P) bool) {
		var last, next P
		for ended := false; !ended; last = next {
			_ = a.mu.Until(ctx, func() bool { return a.at != last }) // ctx says why it failed
			ended = ctx.Err() != nil
			a.mu.Do(func() { next = a.at })
			if next != last && !yield(next) {
				return
			}
		}
	}
}
