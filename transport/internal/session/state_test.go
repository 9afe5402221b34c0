package session_test

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"

	"github.com/bridgectl/bridgectl/internal/wait"
	"github.com/bridgectl/bridgectl/transport"
	"github.com/bridgectl/bridgectl/transport/internal/session"
)

func TestSessionEvents(t *testing.T) {
	s := session.NewState()
	changed, refused := s.Changed(), errors.New("refused")
	s.Report(transport.Disconnected, transport.Health{Err: refused})
	if h := s.Health(t.Context()); !errors.Is(h.Err, refused) || !wait.Closed(changed) || len(s.Events()) > 0 {
		t.Errorf("a failure to connect gives %+v and %d events; want a change and no event", h, len(s.Events()))
	}

	s.Report(transport.Connected, transport.Health{Connected: true})
	s.Report(transport.Reconciled, transport.Health{Connected: true, Subscribed: true, ActiveTopics: []string{"a/#"}})
	s.Health(t.Context()).ActiveTopics[0] = "changed by a caller"
	s.Report(transport.Disconnected, transport.Health{})
	for _, want := range []transport.EventKind{transport.Connected, transport.Reconciled, transport.Disconnected} {
		if e := <-s.Events(); e.Kind != want || e.HasTopic("a/#") != (want == transport.Reconciled) {
			t.Errorf("the event is %+v; want %s", e, want)
		}
	}
}

func TestSessionDropsTheOldestEvents(t *testing.T) {
	s := session.NewState()
	for range 1000 {
		s.Report(transport.Reconciled, transport.Health{Connected: true})
	}
	s.Report(transport.Disconnected, transport.Health{})
	var last transport.Event
	for range len(s.Events()) {
		last = <-s.Events()
	}
	if last.Kind != transport.Disconnected {
		t.Errorf("the last event is %+v", last)
	}
}

func TestBackgroundIsOpenUntilItHasStopped(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var b session.Background
		b.Stop(t.Context()) // does nothing
		stopped := make(chan struct{}, 2)
		start := func() error { return b.Start(t.Context(), func(_, abort context.Context) { <-abort.Done() }) }
		if err := start(); err != nil {
			t.Fatal(err)
		}
		ctx, cancel := context.WithCancel(t.Context())
		go func() { b.Stop(ctx); stopped <- struct{}{} }()
		go func() { b.Stop(t.Context()); stopped <- struct{}{} }()
		synctest.Wait()
		if err := start(); !errors.Is(err, session.ErrOpen) || len(stopped) > 0 {
			t.Errorf("while it still runs, Start = %v and %d calls to Stop have returned", err, len(stopped))
		}
		cancel()
		<-stopped
		<-stopped
		if err := start(); err != nil {
			t.Errorf("Start after Stop = %v", err)
		}
		b.Stop(ctx)
	})
}
