package runtime

import (
	"errors"
	"fmt"
	"slices"

	"github.com/bridgectl/bridgectl/runtime/internal/flow"
	"github.com/bridgectl/bridgectl/runtime/internal/outbox"
	"github.com/bridgectl/bridgectl/runtime/store"
	"github.com/bridgectl/bridgectl/transport"
)

// A Route takes messages from a receiver, through steps, to senders.
// A message is acknowledged only after every target has accepted it, a step
// has stopped it, or it is in the store: in the outbox, or as a dead letter.
type Route struct {
	ID    string
	From  transport.Receiver
	Steps []Step
	To    []Target

	// OnError says which errors of a step are retried. The first match counts.
	// By default none is.
	OnError []ErrorPolicy
	// OnComplete is called when a run of the steps ends [Completed] or [Stopped],
	// and OnFailure when it ends [Failed], after any retries. Calls may overlap.
	OnComplete, OnFailure func(Result)

	// MaxInFlight bounds the messages that are accepted and not yet settled.
	// The default is 1,024.
	MaxInFlight int
	// Concurrency is how many messages of a stream may be worked on at once.
	// Above 1, only messages with the same Key keep their order. By default that is
	// the partition, if the source has any.
	Concurrency int
	Key         func(transport.Envelope) string

	Delivery DeliveryMode
	// OutboxDepth is how many messages the outbox keeps for a target before the
	// route pushes back on its source. The default is 1,000,000.
	OutboxDepth int
	// Exclusive lets the route run on one instance at a time, of those that share a store.
	Exclusive bool
}

// A DeliveryMode says when a route acknowledges a message.
type DeliveryMode int

// The ways to deliver.
const (
	// Automatic is DirectHold until the source is about to discard messages. It then
	// uses the outbox, for the targets or the steps that are behind, until that is empty again.
	Automatic DeliveryMode = iota
	// DirectHold acknowledges once every target has accepted the message, and never stores it.
	DirectHold
	// SharedOutbox acknowledges once it is in the store, from which each target is served on its own.
	SharedOutbox
)

// Drains reports whether a queue of the outbox is the route's. If From is nil, it
// counts as a source that may discard messages.
func (r *Route) Drains(q store.Queue) bool {
	if q.Target == outbox.StepsQueue {
		return r.ID == q.Route && r.spools()
	}
	return r.hasOutbox() && r.ID == q.Route && slices.ContainsFunc(r.To, func(t Target) bool { return t.Name == q.Target })
}

func (r *Route) hasOutbox() bool { return r.Delivery == SharedOutbox || r.spools() }

// spools reports whether messages may have to be stored before the steps.
func (r *Route) spools() bool {
	return r.Delivery != DirectHold && (r.From == nil || transport.CapabilitiesOf(r.From).Pressure != nil)
}

func (r *Route) needsStore() bool { return r.Delivery == SharedOutbox || r.Exclusive }

// A Target is a sender, with the name under which the store keeps its messages.
// If that is a web URL, logs and reports show only the first word of its path.
type Target struct {
	Name   string
	Sender transport.Sender
}

func (r *Route) targets() (targets []flow.Target) {
	for _, t := range r.To {
		targets = append(targets, flow.Target(t))
	}
	return targets
}

// To names senders by their place in the list: "1", "2" and so on.
func To(senders ...transport.Sender) []Target {
	targets := make([]Target, len(senders))
	for i, s := range senders {
		targets[i] = Target{fmt.Sprint(i + 1), s}
	}
	return targets
}

// An ErrorPolicy retries the steps, from the first and on the message as it was
// received, when one fails with a certain error.
type ErrorPolicy struct {
	// Match is compared with errors.Is. Nil matches any error.
	Match   error
	Retries int
}

const maxIDLength = 255

func (r *Route) validate() error {
	switch {
	case r.ID == "":
		return errors.New("a route needs an ID")
	case len(r.ID) > maxIDLength:
		return fmt.Errorf("the ID is over %d bytes", maxIDLength)
	case r.From == nil:
		return errors.New("there is no source")
	case len(r.To) == 0:
		return errors.New("there is no target")
	case r.MaxInFlight < 0 || r.Concurrency < 0 || r.OutboxDepth < 0:
		return errors.New("MaxInFlight, Concurrency and OutboxDepth cannot be negative")
	case slices.ContainsFunc(r.Steps, func(s Step) bool { return s == nil }):
		return errors.New("a step is nil")
	case slices.ContainsFunc(r.OnError, func(p ErrorPolicy) bool { return p.Retries < 0 }):
		return errors.New("an error policy's retries cannot be negative")
	}
	for i, t := range r.To {
		if t.Name == "" || t.Sender == nil {
			return fmt.Errorf("target %d needs a name and a sender", i+1)
		}
		if t.Name == outbox.StepsQueue {
			return fmt.Errorf("a target cannot be named %s", t.Name)
		}
		if slices.ContainsFunc(r.To[:i], func(earlier Target) bool { return earlier.Name == t.Name }) {
			return fmt.Errorf("two targets are named %s", t.Name)
		}
	}
	return r.CheckFeedback(len(r.Steps) > 0)
}
