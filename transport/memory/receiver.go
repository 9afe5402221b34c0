package memory

import (
	"context"
	"slices"

	"github.com/bridgectl/bridgectl/internal/wait"
	"github.com/bridgectl/bridgectl/transport"
	"github.com/bridgectl/bridgectl/transport/driver"
)

// A Receiver takes messages from a [Queue]. Several compete for them.
type Receiver struct {
	queue      *Queue
	background driver.Background
	started    wait.Latch
	held       []*held // in order, from the oldest that is not acknowledged; guarded by the queue
}

type held struct {
	transport.Envelope
	settled bool
}

// Receiver returns a new receiver of q's messages.
func (q *Queue) Receiver() *Receiver { return &Receiver{queue: q} }

// Open implements [transport.Receiver].
func (r *Receiver) Open(ctx context.Context, intake transport.Intake) error {
	err := r.background.Start(ctx, func(ctx context.Context) {
		var h *held
		for ctx.Err() == nil && r.queue.changed.Until(ctx, func() bool { h = r.hold(); return h != nil }) == nil {
			h := h
			_ = intake.Deliver(ctx, transport.Delivery{Envelope: h.Envelope, Ack: func() { r.ack(h) }}) // it fails only when ctx ends
		}
	})
	r.started.Set(true)
	return err
}

func (r *Receiver) hold() *held {
	q := r.queue
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(q.waiting) == 0 {
		return nil
	}
	h := &held{Envelope: q.waiting[0]}
	q.drop(1)
	q.held++
	r.held = append(r.held, h)
	return h
}

func (r *Receiver) ack(h *held) {
	q := r.queue
	q.mu.Lock()
	defer q.mu.Unlock()
	if h.settled {
		return
	}
	h.settled = true
	for len(r.held) > 0 && r.held[0].settled {
		r.held[0], r.held = nil, r.held[1:]
	}
	if q.held--; q.held == 0 {
		q.changed.Notify()
	}
}

// Started implements [transport.Receiver].
func (r *Receiver) Started() <-chan struct{} { return r.started.Done() }

// Close puts what is not acknowledged back at the head of the queue.
func (r *Receiver) Close(ctx context.Context) error {
	r.started.Set(false)
	r.background.Stop(ctx, nil)

	q := r.queue
	defer q.changed.Notify()
	q.mu.Lock()
	defer q.mu.Unlock()
	var back []transport.Envelope
	for _, h := range r.held {
		if !h.settled {
			h.settled, back = true, append(back, h.Envelope)
		}
	}
	q.waiting, q.held, r.held = slices.Concat(back, q.waiting), q.held-len(back), nil
	return nil
}
