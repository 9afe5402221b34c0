package record

import (
	"context"
	"sync"
	"time"

	"github.com/bridgectl/bridgectl/internal/wait"
	"github.com/bridgectl/bridgectl/transport"
	"github.com/bridgectl/bridgectl/transport/http"
)

// An Answer is what callers get in place of a prompt 200.
type Answer struct {
	// Status refuses the message, unless it is 0 or 2xx. What is refused is not recorded.
	Status http.Status
	// Delay comes first. A caller who hangs up during it has not delivered.
	Delay time.Duration
}

type answering struct {
	Answer
	over chan struct{}
}

// AnswerWith gives every caller an answer until restore is called, which also ends the delays.
func (r *Recorder) AnswerWith(a Answer) (restore func()) {
	current := &answering{a, make(chan struct{})}
	r.answer.Store(current)
	return sync.OnceFunc(func() {
		r.answer.CompareAndSwap(current, nil)
		close(current.over)
	})
}

// respond accepts or refuses a caller's message.
func (r *Recorder) respond(ctx context.Context, e transport.Envelope) error {
	a := r.answer.Load()
	if a == nil {
		return r.accept(ctx, e)
	}
	if r.Answering != nil {
		r.Answering()
	}
	if err := wait.ChangeOr(ctx, r.Clock, a.over, a.Delay); err != nil {
		return err
	}
	if a.Status >= 300 {
		if r.Refused != nil {
			r.Refused(e, a.Status.BlamesMessage())
		}
		return a.Status
	}
	if err := r.accept(ctx, e); err != nil || a.Status == 0 {
		return err
	}
	return a.Status
}
