package session

import (
	"context"
	"slices"

	"github.com/bridgectl/bridgectl/internal/wait"
	"github.com/bridgectl/bridgectl/transport"
)

// eventBacklog is how many events are kept for a reader who is behind.
const eventBacklog = 64

// A State implements [transport.Session] for the transport that reports to it.
type State struct {
	events chan transport.Event

	mu     wait.Guard
	health transport.Health
}

// NewState returns one that is not connected.
func NewState() *State { return &State{events: make(chan transport.Event, eventBacklog)} }

// Health implements [transport.Session].
func (s *State) Health(context.Context) transport.Health {
	s.mu.Lock()
	defer s.mu.Unlock()
	h := s.health
	h.ActiveTopics = slices.Clone(h.ActiveTopics)
	return h
}

// Changed implements [transport.Session].
func (s *State) Changed() <-chan struct{} { return s.mu.Changed.Next() }

// Events implements [transport.Session].
func (s *State) Events() <-chan transport.Event { return s.events }

// Report records a change. Another failure to connect is no event.
func (s *State) Report(kind transport.EventKind, h transport.Health) {
	defer s.mu.Changed.Notify()
	s.mu.Lock()
	defer s.mu.Unlock()
	was := s.health
	s.health = h
	if !was.Connected && !h.Connected {
		return
	}
	wait.Push(s.events, transport.Event{Kind: kind, Health: h})
}
