// Package wait holds the few ways in which the toolkit waits: for a change of
// state, before trying again, for a pace, and between the renewals of a lock.
package wait

import (
	"context"
	"sync/atomic"
)

// A Signal tells any number of waiters that some state has changed.
// Its zero value is ready, and it costs next to nothing while nobody waits.
type Signal struct {
	next atomic.Pointer[chan struct{}]
}

// Next returns a channel that the next Notify closes. Call it before looking at
// the state, and no change can be missed.
func (s *Signal) Next() <-chan struct{} {
	for {
		if next := s.next.Load(); next != nil {
			return *next
		}
		if next := make(chan struct{}); s.next.CompareAndSwap(nil, &next) {
			return next
		}
	}
}

// Notify wakes the waiters. Call it after changing the state.
func (s *Signal) Notify() {
	if s.next.Load() == nil {
		return
	}
	if next := s.next.Swap(nil); next != nil {
		close(*next)
	}
}

// Until waits for a condition on the state, or returns ctx's cause.
func (s *Signal) Until(ctx context.Context, holds func() bool) error {
	for !holds() {
		next := s.Next()
		if holds() {
			break
		}
		select {
		case <-next:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	return nil
}
