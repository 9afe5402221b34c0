package store

import "context"

// A Store is safe for concurrent use, by several processes too. It connects when
// first used, and can be used again after Close.
type Store interface {
	DeadLetters
	Outbox
	Leases

	// Changed returns a channel that is closed at the next change of a kind, to the
	// lease or the route with a name. Another process's change may go unreported.
	Changed(kind Change, name string) <-chan struct{}
	// Local reports whether only one machine can use the store.
	Local() bool

	// Open connects now, so that what is wrong shows early. A store that is damaged,
	// or from a newer release, is refused and left untouched.
	Open(ctx context.Context) error
	Close() error
}

// A Change is something that happens in a store.
type Change string

// The kinds of change.
const (
	Appended  Change = "appended"  // to a route's outbox
	Completed Change = "completed" // in a route's outbox
	Released  Change = "released"  // a lease
)
