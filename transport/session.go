package transport

import (
	"context"
	"slices"
	"time"
)

// A Session is the connection behind a [Receiver] or a [Sender].
type Session interface {
	// Health is the state now. It does not wait for the network.
	Health(ctx context.Context) Health
	// Changed returns a channel that is closed at the next change of Health.
	Changed() <-chan struct{}
	// Events is one channel of the latest changes. If nobody reads it, the oldest are dropped.
	Events() <-chan Event
}

// Health is the state of a [Session].
type Health struct {
	Connected bool
	// Subscribed says that it is connected and has every subscription it asked for.
	Subscribed   bool
	ActiveTopics []string
	// SessionExpiry is how long the broker keeps a backlog without a connection, if
	// that is less than was asked for.
	SessionExpiry *time.Duration
	// Err is why it is not connected or not subscribed, if that is known.
	Err error
}

// HasTopic reports whether the subscription to a topic or filter is active.
func (h Health) HasTopic(topic string) bool { return slices.Contains(h.ActiveTopics, topic) }

// An Event is a change of a [Session], with its health afterwards.
type Event struct {
	Kind EventKind
	Health
}

// An EventKind says what happened to a [Session].
type EventKind string

// The kinds of event.
const (
	Connected    EventKind = "connect"
	Disconnected EventKind = "disconnect"
	Reconciled   EventKind = "reconcile" // the subscriptions were brought up to date
)
