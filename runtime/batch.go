package runtime

import (
	"iter"
	"time"

	"github.com/bridgectl/bridgectl/transport"
)

// batches yields all that is ready, up to a window at a time, until no more will be.
// A batch that is not full waits for more for as long as linger.
func (s *start) batches(ready <-chan *message, window int, linger time.Duration) iter.Seq[[]*message] {
	return func(yield func([]*message) bool) {
		var messages []*message
		for m := range ready {
			messages = append(messages[:0], m)
			for range min(len(ready), window-1) {
				messages = append(messages, <-ready)
			}
			if linger > 0 && len(messages) < window {
				messages = s.fill(messages, ready, window, linger)
			}
			if !yield(messages) {
				return
			}
			clear(messages) // an idle lane holds on to no payload
		}
	}
}

func (s *start) fill(messages []*message, ready <-chan *message, window int, linger time.Duration) []*message {
	timer := s.rt.cfg.Clock.NewTimer(linger)
	defer timer.Stop()
	for len(messages) < window {
		select {
		case m := <-ready: // it stays open while a message is in flight
			messages = append(messages, m)
		case <-timer.C():
			return messages
		case <-s.ctx.Done():
			return messages
		}
	}
	return messages
}

func (s *start) sendReady(t Target, ready <-chan *message) {
	var (
		batch  []transport.Envelope
		linger time.Duration
	)
	if b, ok := t.Sender.(transport.Batcher); ok {
		linger = b.Linger()
	}
	for messages := range s.batches(ready, t.Sender.Window(), linger) {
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
