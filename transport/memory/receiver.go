package memory

import (
	"context"
	"fmt"

	"github.com/bridgectl/bridgectl/internal/wait"
	"github.com/bridgectl/bridgectl/transport"
	"github.com/bridgectl/bridgectl/transport/internal/session"
)

// A Receiver takes messages from a [Queue]. Several compete for them.
type Receiver struct {
	queue      *Queue
	background session.Background
	started    wait.Latch
	held       []*entry // in order, from the oldest that is not acknowledged; guarded by the queue
}

// Receiver returns a new receiver of q's messages.
func (q *Queue) Receiver() *Receiver { return &Receiver{queue: q} }

// Open implements [transport.Receiver].
func (r *Receiver) Open(ctx context.Context, intake transport.Intake) error {
	err := r.background.Start(ctx, func(ctx, _ context.Context) {
		var d transport.Delivery
		for ctx.Err() == nil && r.queue.mu.Changed.Until(ctx, func() bool { return r.hold(&d) }) == nil {
			_ = intake.Deliver(ctx, d) // it fails only when ctx ends
			d = transport.Delivery{}
		}
	})
	r.started.Set(true)
	return err
}

// hold sets d to the next message, if there is one.
func (r *Receiver) hold(d *transport.Delivery) bool {
	q := r.queue
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.waiting.len == 0 {
		return false
	}
	h := q.waiting.pop()
	q.held++
	r.held = append(r.held, h)
	*d = transport.Delivery{Envelope: h.Envelope, Ack: func() { r.ack(h) }}
	return true
}

func (r *Receiver) ack(h *entry) {
	q := r.queue
	q.mu.Lock()
	defer q.mu.Unlock()
	if h.settled {
		return
	}
	h.settle()
	for len(r.held) > 0 && r.held[0].settled {
		r.held[0], r.held = nil, r.held[1:]
	}
	q.held--
	if q.held == 0 {
		q.mu.Changed.Notify()
	}
}

// Started implements [transport.Receiver].
func (r *Receiver) Started() <-chan struct{} { return r.started.Done() }

// Close puts what is not acknowledged back at the head of the queue.
func (r *Receiver) Close(ctx context.Context) error {
	r.started.Set(false)
	r.background.Stop(ctx)

	q := r.queue
	defer q.mu.Changed.Notify()
	q.mu.Lock()
	defer q.mu.Unlock()
	var back backlog
	for _, h := range r.held {
		if !h.settled {
			back.push(h.settle())
		}
	}
	q.held, r.held = q.held-back.len, nil
	for q.waiting.len > 0 {
		back.push(q.waiting.pop().settle())
	}
	q.waiting = back
	return nil
}

// Capabilities declares what it is and can do.
func (r *Receiver) Capabilities() transport.Capabilities {
	name := fmt.Sprintf("memory:%p", r.queue)
	return transport.Capabilities{Address: transport.Address{Identity: name, Display: "memory:"}}
}
