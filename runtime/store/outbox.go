package store

import (
	"context"
	"time"

	"github.com/bridgectl/bridgectl/transport"
)

// An Outbox keeps a queue of messages for each target of a route. A method that
// takes a [Fence] fails with [ErrFenced] if that is out of date.
type Outbox interface {
	// Append adds entries to the queues of some targets, as one durable step. It
	// returns how many it took: the first so many, for which each queue has room.
	// A queue is not given an entry whose key is that of its latest one of the same
	// series, while it still holds that one.
	Append(ctx context.Context, a Appending) (taken int, err error)
	// Claim returns the first rows of a queue that follow a position, or from the
	// start with 0. It returns up to limit, and fewer of large ones.
	Claim(ctx context.Context, f Fence, q Queue, after int64, limit int) ([]Row, error)
	// Complete removes the rows of a queue up to a position. A power cut may undo it.
	Complete(ctx context.Context, f Fence, q Queue, through int64) error
	// Backlogs describes every queue that there has been, sorted.
	Backlogs(ctx context.Context) ([]Backlog, error)
}

// A Follower is an [Outbox] that can spare a drainer the claim of a lone message.
type Follower interface {
	// Follow returns a channel that may get the row after a position, if this process
	// appends it while the fence holds. That comes before the change is reported.
	// It returns nil unless this process's last append ended at that position.
	Follow(f Fence, q Queue, after int64) <-chan Row
}

// A Queue is named by its route and its target.
type Queue struct{ Route, Target string }

// An Appending is what [Outbox.Append] is to do.
type Appending struct {
	Fence    Fence // optional
	Route    string
	Targets  []string
	MaxDepth int64
	Entries  []Entry
}

// An Entry is a message to be stored.
type Entry struct {
	Key      Key
	Envelope transport.Envelope
}

// A Key is equal for two entries that are one message. The zero key equals none.
// It begins with its series.
type Key [16]byte

// A Series is equal for the keys of all messages with one ID.
type Series [8]byte

// Series returns the series of a key.
func (k Key) Series() Series { return Series(k[:]) }

// A Row is a stored message.
type Row struct {
	Position int64 // rises along its queue
	Envelope transport.Envelope
	// Err says that the row is damaged. The payload is then its raw form.
	Err error
}

// A Backlog is what a queue holds.
type Backlog struct {
	Queue
	Depth  int64
	Oldest time.Duration // the age of the first message, by the store's clock
	Last   int64         // the position that was given out last
}
