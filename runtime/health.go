package runtime

import (
	"context"

	"github.com/bridgectl/bridgectl/internal/urltext"
	"github.com/bridgectl/bridgectl/internal/wait"
	"github.com/bridgectl/bridgectl/transport"
)

// DeepHealth is the state of a runtime, and of all that it runs.
type DeepHealth struct {
	Level    Level           `json:"level"`
	Sessions []SessionHealth `json:"sessions"`
	Routes   []RouteHealth   `json:"routes"`
	Targets  []TargetHealth  `json:"targets"`
	Outboxes []OutboxHealth  `json:"outboxes,omitempty"`
	// StoreError is why the outboxes are not known, if they are not.
	StoreError string `json:"store_error,omitempty"`
}

// SessionHealth is the state of one of a route's connections.
type SessionHealth struct {
	Route string `json:"route"`
	// Target is the name of the target, or empty for the source.
	Target       string   `json:"target,omitempty"`
	Connected    bool     `json:"connected"`
	Subscribed   bool     `json:"subscribed"`
	ActiveTopics []string `json:"active_topics"`
	// SessionExpiry is the broker's cap on how long it keeps a backlog without a connection, in seconds.
	SessionExpiry *int64 `json:"session_expiry_seconds,omitempty"`
	Error         string `json:"error,omitempty"`
}

// RouteHealth is the state of a route. Its counts are of messages, since the
// route was made.
type RouteHealth struct {
	ID    string     `json:"id"`
	State RouteState `json:"state"`
	Role  Role       `json:"role,omitempty"` // of an exclusive route that is started
	// Ready says that the route is running, its receiver has started, and its
	// sessions are connected and subscribed. An outbox's targets need not be.
	Ready    bool `json:"ready"`
	InFlight int  `json:"in_flight"`

	Received     int64 `json:"received"`
	Acknowledged int64 `json:"acknowledged"`
	Stopped      int64 `json:"stopped"` // by a step
	Failed       int64 `json:"failed"`  // in a step
	DeadLettered int64 `json:"dead_lettered"`
	Retries      int64 `json:"retries"`               // of the steps, or of a batch of sends
	Echoes       int64 `json:"echoes,omitempty"`      // not sent to a target, since they came from there
	SourceGaps   int64 `json:"source_gaps,omitempty"` // times that the source had lost messages
	Forwarded    int64 `json:"forwarded,omitempty"`   // to the owner, by a standby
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
	h := rt.health(ctx)
	if h.Level > Live {
		var err error
		if h.Outboxes, err = rt.Outboxes(ctx); err != nil {
			h.StoreError = err.Error()
		}
	}
	return h
}

// health is what is known without asking the store.
func (rt *Runtime) health(ctx context.Context) DeepHealth {
	runners, running := rt.snapshot()
	h := DeepHealth{Level: Live, Sessions: []SessionHealth{}, Routes: []RouteHealth{}, Targets: []TargetHealth{}}
	if running {
		h.Level = Full
	}
	for _, r := range runners {
		route, sessions, level := r.health(ctx)
		h.Routes = append(h.Routes, route)
		h.Sessions = append(h.Sessions, sessions...)
		h.Targets = append(h.Targets, r.targetHealth(ctx)...)
		h.Level = min(h.Level, level)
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
	h = RouteHealth{
		ID: r.route.ID, State: r.current.Load().state(), InFlight: r.InFlight(),
		Received: r.intake.Received.Load(), Acknowledged: r.intake.Acknowledged.Load(),
		Stopped: r.pipeline.stopped.Load(), Failed: r.pipeline.failed.Load(),
		DeadLettered: r.shared.DeadLettered.Load(), Retries: r.shared.Retries.Load(), Echoes: r.shared.Echoes.Load(),
	}
	if gaps := transport.CapabilitiesOf(r.route.From).Gaps; gaps != nil {
		h.SourceGaps = gaps()
	}
	active := r.activeFlow()
	if r.member != nil {
		h.Forwarded = r.member.Forwarded.Load()
	}
	switch {
	case r.member == nil || h.State == RouteStopped:
	case active != nil:
		h.Role = Owner
	default:
		h.Role = Standby
		if r.member.StandingBy() {
			return h, nil, Full
		}
	}
	level = Subscribed
	if active != nil && active.WhyShut() == nil && wait.Closed(r.Started()) && wait.Closed(r.route.From.Started()) {
		level = Full
	}
	for _, s := range r.sessions() {
		state := s.Health(ctx)
		session := SessionHealth{
			Route: h.ID, Target: s.target, Connected: state.Connected, Subscribed: state.Subscribed,
			ActiveTopics: append([]string{}, state.ActiveTopics...),
		}
		if state.SessionExpiry != nil {
			session.SessionExpiry = new(int64(state.SessionExpiry.Seconds()))
		}
		if state.Err != nil {
			session.Error = state.Err.Error()
		}
		sessions = append(sessions, session)
		switch {
		case s.target != "" && r.route.Delivery == SharedOutbox:
		case !state.Connected:
			level = min(level, Running)
		case !state.Subscribed:
			level = min(level, Connected)
		}
	}
	h.Ready = level == Full
	return h, sessions, level
}

type namedSession struct {
	transport.Session
	target string
}

func (r *RouteRunner) sessions() (sessions []namedSession) {
	if s := transport.CapabilitiesOf(r.route.From).Session; s != nil {
		sessions = append(sessions, namedSession{s, ""})
	}
	for _, t := range r.route.To {
		if s := transport.CapabilitiesOf(t.Sender).Session; s != nil {
			sessions = append(sessions, namedSession{s, urltext.Display(t.Name)})
		}
	}
	return sessions
}
