package transport

import (
	"bytes"
	"context"
	"time"
)

// An End is a [Receiver] or a [Sender].
type End interface {
	Close(ctx context.Context) error
}

// Capabilities are what an end declares of itself. The zero value describes a
// plain end, with no address and no connection.
type Capabilities struct {
	Address Address
	// Session is its connection, if it holds one.
	Session Session

	// Keys says that its messages have Kafka's keys and tombstones.
	Keys bool

	// Consumes says that a receiver takes messages away from other readers, as one of a queue does.
	Consumes bool
	// KeepsBacklog says that a source keeps messages under the name of the route,
	// where a route with another name does not find them.
	KeepsBacklog bool
	// ListensAt is set for a receiver whose messages come to it, through
	// [Intake.Serve]. It returns the address that the receiver listens on.
	ListensAt func() string
	// MostBehind is set for a receiver whose source drops messages, without a word,
	// for a reader who is too far behind. It returns the longest backlog seen.
	MostBehind func() int
	// Gaps is set for a receiver that can tell when messages were gone before it read
	// them. It returns how often that was so, since how many they were is not known.
	Gaps func() int64
	// Partition is set for a receiver whose source is several streams. It names a
	// message's, and a route with no ordering key keeps the order within each.
	Partition func(Envelope) string
	// Pressure is set for a receiver whose source discards messages when a route
	// holds them back. It says how near that is now, and must not block.
	Pressure func() Pressure

	// NoHeaders says that an end carries neither headers nor an ID, and NoSubject that it
	// carries no subject. Lines says that it carries only payloads for which [IsLine] holds.
	NoHeaders, NoSubject, Lines bool
	// OnFailure is set for an end that can fail for good, as a command can. Before Open,
	// it takes a function to call when that happens. Close returns such a failure too.
	OnFailure func(func(error))
	// Drain is set for a receiver whose source may hold messages back until it is told
	// to end. It does that, and returns once they are delivered or ctx ends. Close follows.
	Drain func(ctx context.Context)

	// Linger is how long a sender's batch is worth waiting for to fill, where a
	// call costs much more than a message.
	Linger time.Duration
	// Quota is set for a sender whose target says how many messages may be unanswered.
	// It returns that number. A larger send is no faster, and a crash repeats more of it.
	Quota func() int
}

// IsLine reports whether a payload is the same after it has been written and read as a line of text.
func IsLine(payload []byte) bool {
	return len(payload) > 0 && bytes.IndexByte(payload, '\n') < 0 && payload[len(payload)-1] != '\r'
}

// Pressure is how near a source is to discarding messages.
type Pressure int

// The degrees of pressure.
const (
	NoPressure Pressure = iota
	// MayDiscard says that messages are safe only if the route gets on with them.
	MayDiscard
	// WillDiscard says that the source is running out of room, since the route is too slow.
	WillDiscard
)

// CapabilitiesOf returns what an end declares with a method Capabilities, if it
// has one. An end that is itself a [Session] need not declare that.
func CapabilitiesOf(e End) (c Capabilities) {
	if e, ok := e.(interface{ Capabilities() Capabilities }); ok {
		c = e.Capabilities()
	}
	if c.Session == nil {
		c.Session, _ = e.(Session)
	}
	return c
}
