package record

import (
	"context"
	"sync"
	"time"

	"github.com/bridgectl/bridgectl/clock"
)

// Hold keeps callers waiting for their answers until release is called, which
// keeps their messages within the bridge. A caller who is gone by then has not
// delivered. Messages from a stream are not held, since its broker has them already.
func (r *Recorder) Hold() (release func()) {
	held := make(chan struct{})
	r.held.Store(&held)
	return sync.OnceFunc(func() {
		r.held.Store(nil)
		close(held)
	})
}

// noticeHangUp is how long a server takes to learn that a caller has gone.
const noticeHangUp = 20 * time.Millisecond

func (r *Recorder) awaitRelease(ctx context.Context) error {
	held := r.held.Load()
	if held == nil {
		return nil
	}
	select {
	case <-*held:
		return clock.Wait(ctx, r.Clock, noticeHangUp)
	case <-ctx.Done():
		return ctx.Err()
	}
}
