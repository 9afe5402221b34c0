package flow

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/bridgectl/bridgectl/transport"
)

// maxRetryAfter caps the pause that a target can ask for, so that one wrong answer
// cannot stop a route for a day.
const maxRetryAfter = time.Minute

// A sending is one call of [Sender.Try].
type sending struct {
	*Sender
	ctx, abort context.Context
	batch      *Batch

	queue   []queued // in the stream's order
	probes  int      // how many the next round may try
	isStuck bool
}

// A queued message has yet to conclude, unless Message is nil.
type queued struct {
	*Message
	evidence
}

// Try sends a batch, for as long as it takes. If ctx ends first, it leaves the
// messages that have not concluded in b.Messages, and returns why.
func (s *Sender) Try(ctx, abort context.Context, b *Batch) error {
	sending := &sending{Sender: s, ctx: ctx, abort: abort, batch: b, queue: make([]queued, 0, len(b.Messages)), probes: 1}
	for _, m := range b.Messages {
		sending.add(m)
	}
	clear(b.Messages)
	b.Messages = b.Messages[:0]

	if len(sending.queue) == 0 {
		return nil
	}
	failure := sending.run()
	sending.recover()
	if len(sending.queue) == 0 {
		return nil
	}
	sending.handOver()
	for _, q := range sending.queue {
		b.Messages = append(b.Messages, q.Message)
	}
	if failure == nil {
		return context.Cause(ctx)
	}
	return fmt.Errorf("%w; the last attempt gave: %s", context.Cause(ctx), failure.Error())
}

// add queues a message, unless the target has it already.
func (s *sending) add(m *Message) (added bool) {
	if isEcho(s.can.Address, &m.Envelope) {
		s.Echoes.Add(1)
		s.batch.Conclude(m, nil)
		return false
	}
	s.queue = append(s.queue, queued{Message: m})
	return true
}

// run returns the last transient error.
func (s *sending) run() (failure error) {
	for attempt := range s.Backoff.Attempts(s.ctx, s.Clock) {
		first := s.queue[0].Message
		err := s.send(s.front())
		s.compact()
		if transport.IsSuspect(err) && len(s.queue) > 0 && s.investigate() {
			attempt.Restart()
		}
		switch {
		case len(s.queue) == 0:
			return nil
		case err == nil:
			s.recover()
			attempt.Succeed()
			continue
		case s.queue[0].Message != first:
			attempt.Restart() // the target is answering
		}
		failure = err
		if s.ctx.Err() == nil {
			attempt.PauseFor(max(attempt.Pause(), min(transport.RetryDelay(err), maxRetryAfter)))
			s.fail(err)
			s.Retries.Add(1)
			s.Log.Warn("send failed; trying again", "target", s.target.Display(), "id", s.queue[0].ID, "error", err, "pause", attempt.Pause())
		}
	}
	return failure
}

// front returns what is to be sent next: up to a window of messages, or alone one
// that has been refused, so that its neighbours are not sent again with it.
func (s *sending) front() []queued {
	front := s.queue[:min(len(s.queue), s.window)]
	if s.can.Quota != nil {
		front = front[:min(len(front), max(s.can.Quota(), 1))]
	}
	if i := slices.IndexFunc(front, func(q queued) bool { return q.refusals > 0 }); i >= 0 {
		return front[:max(i, 1)]
	}
	return front
}

// send makes one attempt, concludes what it can, and returns the first transient error.
//
// It heeds no answer past an error that is not suspect. A message that overtook
// the one which failed thus arrives twice, and the target still ends on the latest.
func (s *sending) send(messages []queued) (failure error) {
	first := s.Record.count(func(t *tally) { t.sent += int64(len(messages)) }).sent - int64(len(messages)) + 1
	errs := s.attemptWith(messages)
	outcome := func(i int) error {
		if errs == nil {
			return nil
		}
		return errs[i]
	}
	heeded, accepted, lastAccepted := 0, 0, -1
	for ; heeded < len(messages) && !isOutage(outcome(heeded)); heeded++ {
		if outcome(heeded) == nil {
			accepted, lastAccepted = accepted+1, heeded
		}
	}
	if accepted > 0 {
		last := messages[lastAccepted] // one that has been refused is sent alone
		s.Record.accept(accepted, cmp.Or(last.firstRefused, first+int64(lastAccepted)), last.strikes)
	}
	for i := range messages[:heeded] {
		switch err := outcome(i); {
		case err == nil || transport.IsPermanent(err):
			s.conclude(&messages[i], err)
		case failure == nil || i < lastAccepted: // any other may not have been tried
			s.refuse(&messages[i], first+int64(i), err)
			if failure == nil && messages[i].Message != nil {
				failure = err
			}
		}
	}
	if failure == nil && heeded < len(messages) {
		return outcome(heeded)
	}
	return failure
}

// isOutage reports whether an error says nothing of the message.
func isOutage(err error) bool {
	return err != nil && !transport.IsPermanent(err) && !transport.IsSuspect(err)
}

func (s *sending) attemptWith(messages []queued) []error {
	b := s.batch
	for _, q := range messages {
		b.envelopes = append(b.envelopes, q.Envelope)
	}
	if session := s.can.Session; session != nil && !session.Health(s.ctx).Connected {
		defer s.reportWhileConnecting(session)()
	}
	errs := s.attempt(s.ctx, s.abort, b.envelopes)
	clear(b.envelopes) // an idle lane holds on to no payload
	b.envelopes = b.envelopes[:0]
	return errs
}

// reportWhileConnecting records why there is no connection, since a send waits for one in silence.
func (s *sending) reportWhileConnecting(session transport.Session) (stop func()) {
	ctx, cancel := context.WithCancel(s.ctx)
	var watcher sync.WaitGroup
	watcher.Go(func() {
		watch(ctx, session, func(h transport.Health) bool {
			if !h.Connected && h.Err != nil {
				s.fail(h.Err)
			}
			return !h.Connected
		})
	})
	return func() {
		cancel()
		watcher.Wait()
	}
}

func (s *sending) conclude(q *queued, err error) {
	s.batch.Conclude(q.Message, err)
	q.Message = nil
}

// compact drops what has concluded.
func (s *sending) compact() {
	s.queue = slices.DeleteFunc(s.queue, func(q queued) bool { return q.Message == nil })
}

func (s *sending) fail(err error) {
	i := slices.IndexFunc(s.queue, func(q queued) bool { return q.Message != nil })
	first := s.queue[i]
	s.isStuck = true
	targetIsUp := transport.IsSuspect(err) && first.overtaken(s.Record.now())
	s.Record.fail(s, Trouble{Since: s.Clock.Now(), Err: err, Message: &first.Envelope}, !targetIsUp)
}

func (s *sending) recover() {
	if s.isStuck {
		s.isStuck = false
		s.Record.recover(s)
	}
}
