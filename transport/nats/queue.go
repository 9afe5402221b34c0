package nats

import (
	"context"

	"github.com/bridgectl/bridgectl/internal/wait"
	"github.com/bridgectl/bridgectl/transport"
)

// A queue holds what has arrived until the intake has room. To add to it never
// blocks, so whoever does must look at its size. Its zero value is ready.
type queue struct {
	mu           wait.Guard
	waiting      []transport.Delivery
	count, bytes int // of those and of the ones being delivered
}

// weight is about the memory that a delivery takes.
func weight(d transport.Delivery) int {
	const overhead = 256
	n := overhead + len(d.Subject) + len(d.Payload)
	for name, value := range d.Headers {
		n += len(name) + len(value)
	}
	return n
}

func (q *queue) add(d transport.Delivery) {
	n := weight(d)
	q.mu.Change(func() {
		q.waiting = append(q.waiting, d)
		q.count++
		q.bytes += n
	})
}

func (q *queue) size() (count, bytes int) {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.count, q.bytes
}

// isShort reports whether it holds less than a request brings. It is called with the lock held.
func (q *queue) isShort() bool { return q.count < pullCount && q.bytes < pullBytes }

func (q *queue) awaitShort(ctx context.Context) error { return q.mu.Until(ctx, q.isShort) }

// forward hands the deliveries to intake, in order, until ctx ends.
func (q *queue) forward(ctx context.Context, intake transport.Intake) {
	var taken []transport.Delivery
	take := func() bool {
		taken, q.waiting = q.waiting, taken[:0]
		return len(taken) > 0
	}
	for q.mu.Until(ctx, take) == nil {
		for i, d := range taken {
			n := weight(d) // the intake may change its headers
			if intake.Deliver(ctx, d) != nil {
				return
			}
			taken[i] = transport.Delivery{}
			q.remove(n)
		}
	}
}

func (q *queue) remove(weight int) {
	q.mu.Lock()
	q.count--
	q.bytes -= weight
	short := q.isShort()
	q.mu.Unlock()
	if short {
		q.mu.Changed.Notify()
	}
}
