package runtime

import (
	"context"
	"errors"

	"github.com/bridgectl/bridgectl/internal/wait"
	"github.com/bridgectl/bridgectl/transport"
)

// DeepHealth is the state of a runtime, and of all that it runs.
type DeepHealth struct {
	Level    Level           `json:"level"`
	Sessions []SessionHealth `json:"sessions"`
	Routes   []RouteHealth   `json:"routes"`
}

// SessionHealth is the state of one of a route's connections.
type SessionHealth struct {
	Route string `json:"route"`
	// Target is the name of the target, or empty for the source.
	Target       string   `json:"target,omitempty"`
	Connected    bool     `json:"connected"`
	Subscribed   bool     `json:"subscribed"`
	ActiveTopics []string `json:"active_topics"`
	Error        string   `json:"error,omitempty"`
}

// RouteHealth is the state of a route. Its counts are of messages, since the
// route was made.
type RouteHealth struct {
	ID    string     `json:"id"`
	State RouteState `json:"state"`
	// Ready says that the route is running, its receiver has started, and its
	// sessions are connected and subscribed.
	Ready    bool `json:"ready"`
	InFlight int  `json:"in_flight"`

	Received     int64 `json:"received"`
	Acknowledged int64 `json:"acknowledged"`
	Stopped      int64 `json:"stopped"` // by a step
	Failed       int64 `json:"failed"`  // in a step
	DeadLettered int64 `json:"dead_lettered"`
	Retries      int64 `json:"retries"` // of the steps, or of a batch of sends
}

// A RouteState is where a route is in its life.
type RouteState string

// The states of a route.
const (
	RouteStopped   RouteState = "stopped"
	RouteRunning   RouteState = "running"
	RouteSuspended RouteState = "suspended"
	RouteStopping  RouteState = "stopping"
)

// DeepHealth returns the state now.
func (rt *Runtime) DeepHealth(ctx context.Context) DeepHealth {
	runners, running := rt.snapshot()
	h := DeepHealth{Level: Live, Sessions: []SessionHealth{}, Routes: []RouteHealth{}}
	if running {
		h.Level = Full
	}
	for _, r := range runners {
		route, sessions, level := r.health(ctx)
		h.Routes, h.Sessions, h.Level = append(h.Routes, route), append(h.Sessions, sessions...), min(h.Level, level)
	}
	return h
}

// Health returns the route's state now.
func (r *RouteRunner) Health(ctx context.Context) RouteHealth {
	h, _, _ := r.health(ctx)
	return h
}

// health also returns the highest level that the route allows.
func (r *RouteRunner) health(ctx context.Context) (h RouteHealth, sessions []SessionHealth, level Level) {
	c := &r.counts
	h = RouteHealth{
		ID: r.route.ID, State: r.current.Load().state(), InFlight: r.InFlight(),
		Received: c.received.Load(), Acknowledged: c.acknowledged.Load(), Stopped: c.stopped.Load(),
		Failed: c.failed.Load(), DeadLettered: c.deadLettered.Load(), Retries: c.retries.Load(),
	}
	level = Subscribed
	if h.State == RouteRunning && wait.Closed(r.Started()) && wait.Closed(r.route.From.Started()) {
		level = Full
	}
	for _, s := range r.sessions() {
		state := s.Health(ctx)
		session := SessionHealth{
			Route: h.ID, Target: s.target, Connected: state.Connected, Subscribed: state.Subscribed,
			ActiveTopics: append([]string{}, state.ActiveTopics...),
		}
		if state.Err != nil {
			session.Error = state.Err.Error()
		}
		if sessions = append(sessions, session); !state.Connected {
			level = min(level, Running)
		} else if !state.Subscribed {
			level = min(level, Connected)
		}
	}
	h.Ready = level == Full
	return h, sessions, level
}

func (s *start) state() RouteState {
	if s == nil {
		return RouteStopped
	}
	switch _, shut := s.gate.state(); {
	case shut == nil:
		return RouteRunning
	case errors.Is(shut, ErrSuspended):
		return RouteSuspended
	}
	return RouteStopping
}

type namedSession struct {
	transport.Session
	target string
}

func (r *RouteRunner) sessions() (sessions []namedSession) {
	if s, ok := r.route.From.(transport.Session); ok {
		sessions = append(sessions, namedSession{s, ""})
	}
	for _, t := range r.route.To {
		if s, ok := t.Sender.(transport.Session); ok {
			sessions = append(sessions, namedSession{s, t.Name})
		}
	}
	return sessions
}
