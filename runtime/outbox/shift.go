package outbox

import (
	"context"
	"errors"
	"sync/atomic"

	"github.com/bridgectl/bridgectl/internal/wait"
	"github.com/bridgectl/bridgectl/runtime/lease"
	"github.com/bridgectl/bridgectl/runtime/store"
)

// A shift is a drainer's work under one acquisition of its lease. Rows are removed
// behind the sends, so that a slow store does not slow a fast target.
type shift struct {
	*Drainer
	fence     store.Fence
	delivered atomic.Int64 // the position up to which rows need nothing more
	advanced  wait.Signal
}

// The bounds of a claim.
const (
	firstClaim = 16
	maxClaim   = 512
)

// drain returns when ctx ends, or with a refusal of its fence.
func (s *shift) drain(ctx, abort context.Context) error {
	for limit, empty := firstClaim, 0; ctx.Err() == nil; {
		appended := s.cfg.Store.Changed(store.Appended, s.Queue.Route)
		rows, err := s.claim(ctx, limit)
		if errors.Is(err, store.ErrFenced) {
			return err
		}
		if len(rows) > 0 {
			s.idleSince.Store(nil)
			s.deliver(ctx, abort, rows, func(row store.Row) {
				s.delivered.Store(row.Position)
				s.advanced.Notify()
			})
			limit, empty = nextLimit(rows), 0
			continue
		}
		if empty++; err == nil {
			s.idleSince.CompareAndSwap(nil, new(s.cfg.Clock.Now()))
		} else if empty == 1 && ctx.Err() == nil {
			s.cfg.Logger.Warn("cannot read the outbox; trying again", "error", err)
		}
		_ = wait.ChangeOr(ctx, s.cfg.Clock, appended, poll.Delay(empty)) // the loop's condition sees why it ended
	}
	return nil
}

// nextLimit asks for no more rows than fill a few megabytes, if they are like the last.
func nextLimit(rows []store.Row) int {
	size := 1
	for _, row := range rows {
		size += len(row.Envelope.Payload)
	}
	return min(max(len(rows)*(4<<20)/size, 1), maxClaim)
}

func (s *shift) claim(ctx context.Context, limit int) ([]store.Row, error) {
	ctx, cancel := s.cfg.Clock.WithTimeout(ctx, max(s.cfg.TTL, lease.DefaultTTL))
	defer cancel()
	return s.cfg.Store.Claim(ctx, s.fence, s.Queue, s.delivered.Load(), limit)
}

// complete removes what is delivered whenever there is more, and once more when ctx ends.
func (s *shift) complete(ctx context.Context) error {
	var removed int64
	remove := func(ctx context.Context) error {
		through := s.delivered.Load()
		err := s.cfg.Store.Complete(ctx, s.fence, s.Queue, through)
		if err == nil {
			removed = through
		}
		return err
	}
	behind := func() bool { return s.delivered.Load() > removed }
	for failures := 0; s.advanced.Until(ctx, behind) == nil && ctx.Err() == nil; {
		attempt, cancel := s.cfg.Clock.WithTimeout(ctx, max(s.cfg.TTL, lease.DefaultTTL))
		err := remove(attempt)
		switch cancel(); {
		case err == nil:
			failures = 0
		case errors.Is(err, store.ErrFenced):
			return err
		default:
			if failures++; failures == 1 && ctx.Err() == nil {
				s.cfg.Logger.Warn("cannot remove delivered messages from the outbox; trying again", "error", err)
			}
			_ = poll.Wait(ctx, s.cfg.Clock, failures) // the loop's condition sees why it ended
		}
	}
	if !behind() {
		return nil
	}
	last, cancel := s.cfg.Clock.WithTimeout(context.WithoutCancel(ctx), s.cfg.Grace)
	defer cancel()
	return remove(last)
}
