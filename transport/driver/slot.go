package driver

import (
	"context"

	"github.com/bridgectl/bridgectl/internal/wait"
)

// A Slot holds a sender's connection while there is one. Its zero value is empty.
type Slot[C comparable] struct {
	mu   wait.Guard
	held C
}

// Fill puts a connection in the slot until empty is called.
func (s *Slot[C]) Fill(c C) (empty func()) {
	s.mu.Change(func() { s.held = c })
	return func() { s.mu.Change(func() { s.held = *new(C) }) }
}

// Await returns the connection, once there is one.
func (s *Slot[C]) Await(ctx context.Context) (c C, err error) {
	err = s.mu.Until(ctx, func() bool {
		c = s.held
		return c != *new(C)
	})
	return c, err
}
