package memory

import (
	"context"

	"github.com/bridgectl/bridgectl/internal/wait"
	"github.com/bridgectl/bridgectl/transport"
)

// A Queue holds messages in order. Its zero value is empty and ready, and it is
// safe for concurrent use.
type Queue struct {
	mu      wait.Guard
	waiting backlog
	held    int // by receivers, and not acknowledged
}

// Put adds messages. It does not copy them.
func (q *Queue) Put(messages ...transport.Envelope) {
	defer q.mu.Changed.Notify()
	q.mu.Lock()
	defer q.mu.Unlock()
	for _, m := range messages {
		q.waiting.push(m)
	}
}

// Take waits until n messages are there, and removes and returns them.
func (q *Queue) Take(ctx context.Context, n int) (messages []transport.Envelope, err error) {
	err = q.mu.Until(ctx, func() bool {
		if q.waiting.len < n {
			return false
		}
		for range n {
			messages = append(messages, q.waiting.pop().settle())
		}
		return true
	})
	q.mu.Changed.Notify()
	return messages, err
}

// Len counts the messages that are not acknowledged, whether a receiver holds them or not.
func (q *Queue) Len() int {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.waiting.len + q.held
}

// WaitEmpty waits until every message is acknowledged or taken.
func (q *Queue) WaitEmpty(ctx context.Context) error {
	return q.mu.Changed.Until(ctx, func() bool { return q.Len() == 0 })
}
