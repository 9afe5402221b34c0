package transporttest

import (
	"context"
	"testing"
	"time"

	"github.com/bridgectl/bridgectl/clock"
	"github.com/bridgectl/bridgectl/transport"
)

// patience turns a hang into a failure that says what was waited for.
const patience = time.Minute

// patient returns a context for one wait. It also serves in a cleanup, where
// the test's own has ended.
func patient() (context.Context, context.CancelFunc) {
	return clock.Real{}.WithTimeout(context.Background(), patience)
}

// WaitHealth waits until a session's health meets a condition, and returns it.
func WaitHealth(t testing.TB, s transport.Session, holds func(transport.Health) bool) transport.Health {
	t.Helper()
	ctx, cancel := patient()
	defer cancel()
	for {
		changed := s.Changed()
		h := s.Health(ctx)
		if holds(h) {
			return h
		}
		select {
		case <-changed:
		case <-ctx.Done():
			t.Fatalf("the session's health is still %+v", h)
		}
	}
}

// WaitEvent reads a session's events up to the next of a kind, and returns that.
func WaitEvent(t testing.TB, s transport.Session, kind transport.EventKind) transport.Event {
	t.Helper()
	for {
		if e := await(t, s.Events(), "the event "+string(kind)); e.Kind == kind {
			return e
		}
	}
}

func await[T any](t testing.TB, ch <-chan T, what string) (value T) {
	t.Helper()
	ctx, cancel := patient()
	defer cancel()
	select {
	case value = <-ch:
	case <-ctx.Done():
		t.Fatalf("gave up waiting for %s", what)
	}
	return value
}
