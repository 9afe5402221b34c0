package servicebus

import (
	"context"
	"errors"
	"sync"

	"github.com/Azure/azure-sdk-for-go/sdk/messaging/azservicebus"
)

// A message is one that is held under a lock.
type message struct {
	*azservicebus.ReceivedMessage
	// via has the link that it came by, until it has had its one try at being settled there.
	via *reader
	// release takes it out of the receiver's returns, at that try.
	release func()
}

// token is the message as a manager settles it. The SDK would try the link that a
// message came by even if its connection is gone, and break each new one over that.
func (m *message) token() *azservicebus.ReceivedMessage {
	return &azservicebus.ReceivedMessage{LockToken: m.LockToken}
}

func (q *source) Renew(ctx context.Context, held []*message) error {
	_, err := q.each(ctx, held, func(ctx context.Context, s *reader, m *message) error {
		own := *m.ReceivedMessage // the SDK writes to it, with no lock
		return s.manager.RenewMessageLock(ctx, &own, nil)
	})
	return err
}

func (q *source) Delete(ctx context.Context, done []*message) ([]*message, error) {
	return q.each(ctx, done, func(ctx context.Context, s *reader, m *message) (err error) {
		via := m.via
		m.via = nil
		if via != nil {
			m.release()
		}
		if via == s {
			err = s.taker.CompleteMessage(ctx, m.ReceivedMessage, nil)
		} else {
			err = s.manager.CompleteMessage(ctx, m.token(), nil)
		}
		if via != nil && hasCode(err, azservicebus.CodeLockLost) { // after an earlier try, that may have completed it
			s.Log.Warn("a message's lock was lost, so it may be delivered twice", "id", m.MessageID)
		}
		return err
	})
}

// Release ends the taking of messages, or the taker's unused credit would fetch them back.
func (q *source) Release(ctx context.Context, held []*message) error {
	_, err := q.each(ctx, held, func(ctx context.Context, s *reader, m *message) error {
		_ = s.taker.Close(ctx) // at worst a message waits for its lock to expire
		return s.manager.AbandonMessage(ctx, m.token(), nil)
	})
	return err
}

// each makes its calls side by side, since each takes a round trip, and returns the
// messages for which they failed. One whose lock is lost is past help, and will come again.
func (q *source) each(ctx context.Context, messages []*message, f func(context.Context, *reader, *message) error) (failed []*message, last error) {
	s, err := q.current.Await(ctx)
	if err != nil {
		return messages, err
	}
	errs := make([]error, len(messages))
	var calls sync.WaitGroup
	for i, m := range messages {
		calls.Go(func() { errs[i] = s.call(ctx, func(ctx context.Context) error { return f(ctx, s, m) }) })
	}
	calls.Wait()
	for i, err := range errs {
		if err != nil && !hasCode(err, azservicebus.CodeLockLost) {
			failed, last = append(failed, messages[i]), err
		}
	}
	if hasCode(last, azservicebus.CodeConnectionLost) && ctx.Err() == nil {
		s.Drop(last)
	}
	return failed, last
}

func hasCode(err error, code azservicebus.Code) bool {
	coded, ok := errors.AsType[*azservicebus.Error](err)
	return ok && coded.Code == code
}
