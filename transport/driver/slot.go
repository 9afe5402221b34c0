package driver

import (
	"context"
	"sync"

	"github.com/bridgectl/bridgectl/internal/wait"
)

// A Slot holds a sender's connection while there is one. Its zero value is empty.
type Slot[C comparable] struct {
	changed wait.Signal
	mu      sync.Mutex
	held    C
}

// Fill puts a connection in the slot until empty is called.
func (s *Slot[C]) Fill(c C) (empty func()) {
	s.set(c)
	return func() { s.set(*new(C)) }
}

func (s *Slot[C]) set(c C) {
	defer s.changed.Notify()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.held = c
}

// Await returns the connection, once there is one.
func (s *Slot[C]) Await(ctx context.Context) (c C, err error) {
	err = s.changed.Until(ctx, func() bool {
		s.mu.Lock()
		defer s.mu.Unlock()
		c = s.held
		return c != *new(C)
	})
	return c, err
}
