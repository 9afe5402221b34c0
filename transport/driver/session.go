package driver

import (
	"context"
	"slices"

	"github.com/bridgectl/bridgectl/internal/wait"
	"github.com/bridgectl/bridgectl/transport"
)

// eventBacklog is how many events are kept for a reader who is behind.
const eventBacklog = 64

// A Session implements [transport.Session] for the transport that reports to it.
type Session struct {
	events chan transport.Event

	mu     wait.Guard
	health transport.Health
}

// NewSession returns a session that is not connected.
func NewSession() *Session { return &Session{events: make(chan transport.Event, eventBacklog)} }

// Health implements [transport.Session].
func (s *Session) Health(context.Context) transport.Health {
	s.mu.Lock()
	defer s.mu.Unlock()
	h := s.health
	h.ActiveTopics = slices.Clone(h.ActiveTopics)
	return h
}

// Changed implements [transport.Session].
func (s *Session) Changed() <-chan struct{} { return s.mu.Changed.Next() }

// Events implements [transport.Session].
func (s *Session) Events() <-chan transport.Event { return s.events }

// Report records a change. Another failure to connect is no event.
func (s *Session) Report(kind transport.EventKind, h transport.Health) {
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
