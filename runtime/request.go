package runtime

import (
	"context"
	"errors"
	"fmt"
	goruntime "runtime"
	"sync"

	"github.com/bridgectl/bridgectl/runtime/outbox"
	"github.com/bridgectl/bridgectl/runtime/store"
	"github.com/bridgectl/bridgectl/transport"
)

// Serve implements [transport.Intake].
func (s *start) Serve(caller context.Context, read func() (transport.Envelope, error)) error {
	e, err := s.gate.admit(caller, s.route.MaxInFlight, read)
	if err != nil {
		return err
	}
	s.counts.received.Add(1)

	// The work ends with the start, or when nobody waits for the answer any more.
	// It has a goroutine of its own, so that even a step that hangs leaves one.
	ctx, cancel := context.WithCancel(s.ctx)
	defer cancel()
	answer := make(chan error, 1)
	go func() {
		defer s.gate.release(len(e.Payload))
		growStack()
		answer <- s.answer(ctx, e)
	}()
	select {
	case err := <-answer:
		return err
	case <-caller.Done():
		return caller.Err()
	case <-s.givenUp:
		select {
		case err := <-answer:
			return err
		default:
			return ErrConsumerStopping
		}
	}
}

// growStack gives a new goroutine the stack that a send needs, while there is
// next to nothing on it to move. Deep in the send, that costs several times more.
//
//go:noinline
func growStack() {
	var frame [4 << 10]byte
	goruntime.KeepAlive(&frame)
}

// answer sees a message through for a caller, who gets what would otherwise
// go to the dead-letter store.
func (s *start) answer(ctx context.Context, e transport.Envelope) (err error) {
	switch result := s.runSteps(ctx, e); {
	case result.Outcome == Completed && s.writer != nil:
		err = s.writer.Append(ctx, store.Entry{Key: outbox.KeyOf(e), Envelope: result.Envelope})
	case result.Outcome == Completed:
		err = s.sendToAll(ctx, result.Envelope)
	case result.Outcome == Failed && ctx.Err() == nil:
		err = transport.Permanent(result.Err)
	case result.Outcome == Failed:
		return context.Cause(ctx)
	}
	if err == nil {
		s.counts.acknowledged.Add(1)
	} else if transport.IsPermanent(err) {
		s.log.Warn("refused a message", "id", e.ID, "error", err)
	}
	return err
}

// sendToAll sends to the targets side by side. Its error is permanent only if
// every target that did not accept the message refused it.
func (s *start) sendToAll(ctx context.Context, e transport.Envelope) error {
	errs := make([]error, len(s.route.To))
	sendTo := func(i int) {
		s.send(ctx, s.route.To[i], []transport.Envelope{e}, func(_ int, err error) {
			if err != nil {
				errs[i] = fmt.Errorf("%s: %w", s.route.To[i].Name, err)
			}
		})
	}
	var others sync.WaitGroup
	for i := 1; i < len(errs); i++ {
		others.Go(func() { sendTo(i) })
	}
	sendTo(0)
	others.Wait()
	for _, err := range errs {
		if err != nil && !transport.IsPermanent(err) {
			return err
		}
	}
	return errors.Join(errs...)
}
