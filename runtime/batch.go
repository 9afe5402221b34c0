package runtime

import (
	"iter"
	goruntime "runtime"
	"time"

	"github.com/bridgectl/bridgectl/transport"
)

// batches yields all that is ready, up to a window at a time, until no more will be.
// A batch that is not full is first given to fill, if that is set.
func batches(ready <-chan *message, window int, fill filler) iter.Seq[[]*message] {
	return func(yield func([]*message) bool) {
		var messages []*message
		for m := range ready {
			messages = append(messages[:0], m)
			for range min(len(ready), window-1) {
				messages = append(messages, <-ready)
			}
			if fill != nil && len(messages) < window {
				messages = fill(messages, ready, window)
			}
			if !yield(messages) {
				return
			}
			clear(messages) // an idle lane holds on to no payload
		}
	}
}

// A filler adds what soon becomes ready to a batch. The channel stays open while a message is in flight.
type filler func(messages []*message, ready <-chan *message, window int) []*message

// lingering waits for a while.
func (s *start) lingering(d time.Duration) filler {
	return func(messages []*message, ready <-chan *message, window int) []*message {
		timer := s.rt.cfg.Clock.NewTimer(d)
		defer timer.Stop()
		for len(messages) < window {
			select {
			case m := <-ready:
				messages = append(messages, m)
			case <-timer.C():
				return messages
			case <-s.ctx.Done():
				return messages
			}
		}
		return messages
	}
}

// yielding waits for no timer. It only lets the source and the steps run for as long
// as they have messages at hand, as they do once the last batch has freed its slots.
func yielding(messages []*message, ready <-chan *message, window int) []*message {
	const turns = 16
	for idle := 0; idle < turns && len(messages) < window; idle++ {
		if len(ready) == 0 {
			goruntime.Gosched()
		} else {
			messages, idle = append(messages, <-ready), 0
		}
	}
	return messages
}

func (s *start) sendReady(t Target, ready <-chan *message) {
	var (
		batch []transport.Envelope
		fill  filler
	)
	if b, ok := t.Sender.(transport.Batcher); ok {
		fill = s.lingering(b.Linger())
	}
	for messages := range batches(ready, t.Sender.Window(), fill) {
		batch = batch[:0]
		for _, m := range messages {
			batch = append(batch, m.Envelope)
		}
		s.send(s.ctx, t, batch, func(i int, err error) {
			m := messages[i]
			if !s.concludes(s.ctx, t.Name, m.Envelope, err) {
				m.abandoned.Store(true)
			}
			if m.targetsLeft.Add(-1) == 0 {
				s.settle(m, !m.abandoned.Load())
			}
		})
		clear(batch)
	}
}
