package store

import (
	"context"
	"time"

	"github.com/bridgectl/bridgectl/transport"
)

// A Letter is a message that could not be delivered.
type Letter struct {
	ID    int64 // given by the store, rising and never used twice
	Route string
	// Target is the one that refused the message, which is then as the steps left
	// it. If a step failed, Target is empty and the message is as it was received.
	Target   string
	Envelope transport.Envelope
	Reason   string
	Time     time.Time
}

// Unreadable is the Target of a letter whose payload is the raw form of what
// could not be read as a message.
const Unreadable = "(unreadable)"

// A Query selects letters. Its zero value selects them all.
type Query struct {
	Route string
	IDs   []int64
	After int64 // only letters with a higher ID
	Limit int   // if above zero
}

// DeadLetters keeps letters.
type DeadLetters interface {
	// Swap removes the letters with some IDs and adds others, as one durable step.
	Swap(ctx context.Context, remove []int64, add ...Letter) (added []int64, err error)
	// List returns letters in the order of their IDs.
	List(ctx context.Context, q Query) ([]Letter, error)
}
