package memory

import "github.com/bridgectl/bridgectl/transport"

// An entry is a message's place in a queue.
type entry struct {
	transport.Envelope
	settled bool // it has left the queue, and Envelope is empty
}

// settle returns the message, and lets go of it so that its block holds on to no payload.
func (e *entry) settle() transport.Envelope {
	message := e.Envelope
	*e = entry{settled: true}
	return message
}

// A backlog is a line of entries. They lie in blocks, so none moves as it grows.
type backlog struct {
	head, tail *block
	len        int
}

type block struct {
	entries    [64]entry
	start, end int
	next       *block
}

func (b *backlog) push(message transport.Envelope) {
	switch {
	case b.tail == nil:
		b.tail = new(block)
		b.head = b.tail
	case b.tail.end == len(b.tail.entries):
		b.tail.next = new(block)
		b.tail = b.tail.next
	}
	b.tail.entries[b.tail.end].Envelope = message
	b.tail.end++
	b.len++
}

// pop removes the first entry. There must be one.
func (b *backlog) pop() *entry {
	if b.head.start == len(b.head.entries) {
		spent := b.head
		b.head, spent.next = spent.next, nil // an entry that is held for long keeps only its own block
	}
	b.head.start++
	b.len--
	return &b.head.entries[b.head.start-1]
}
