// Package ledger puts acknowledgements back in the order of delivery.
package ledger

import "sync"

// A Ledger puts acknowledgements back in the order of delivery, for a source
// that takes them in no other. It is safe for concurrent use.
type Ledger[T any] struct {
	// Settle is called for each entry, in order, once it and all before it are acknowledged.
	Settle func(T)

	mu         sync.Mutex
	head, tail *entry[T]
}

type entry[T any] struct {
	value T
	acked bool
	next  *entry[T]
}

// Add makes an entry, and returns the function that acknowledges it.
func (l *Ledger[T]) Add(value T) (ack func()) {
	e := &entry[T]{value: value}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.head == nil {
		l.head = e
	} else {
		l.tail.next = e
	}
	l.tail = e
	return func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		e.acked = true
		for ; l.head != nil && l.head.acked; l.head = l.head.next {
			l.Settle(l.head.value)
		}
	}
}
