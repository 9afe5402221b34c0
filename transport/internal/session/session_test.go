package session_test

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/bridgectl/bridgectl/clock"
	"github.com/bridgectl/bridgectl/internal/netaddr"
	"github.com/bridgectl/bridgectl/internal/wait"
	"github.com/bridgectl/bridgectl/transport"
	"github.com/bridgectl/bridgectl/transport/internal/session"
	"github.com/bridgectl/bridgectl/transport/transporttest"
)

func receiverOf(log io.Writer, dial func(*session.Conn, transport.Intake) (session.Serve, error)) *session.Receiver {
	opts := transport.Options{Logger: slog.New(slog.NewTextHandler(log, nil))}
	return session.NewReceiver(session.Config{Options: opts, Timeout: time.Second}, session.Streaming(dial))
}

func TestReceiverDialsAgainAndLogsAFailureOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var log strings.Builder
		attempts, began := 0, time.Now()
		r := receiverOf(&log, func(c *session.Conn, _ transport.Intake) (session.Serve, error) {
			attempts++
			if attempts <= 3 {
				return nil, errors.New("refused")
			}
			c.Up("t")
			return c.Serve, nil
		})
		if err := r.Open(t.Context(), nil); err != nil || !errors.Is(r.Open(t.Context(), nil), session.ErrOpen) {
			t.Fatalf("Open gave %v, or worked twice", err)
		}
		<-r.Started()
		r.Close(t.Context())
		if time.Since(began) < 3*wait.FirstPause || strings.Count(log.String(), "refused") != 1 || r.Health(t.Context()).Connected {
			t.Errorf("after %s, the health is %+v and the log is\n%s", time.Since(began), r.Health(t.Context()), &log)
		}
	})
}

func TestCloseAbortsAGoodbyeThatTakesTooLong(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		began := time.Now()
		r := receiverOf(io.Discard, func(c *session.Conn, _ transport.Intake) (session.Serve, error) {
			return func(context.Context) error { return c.Serve(c) }, nil
		})
		if err := r.Open(t.Context(), nil); err != nil {
			t.Fatal(err)
		}
		synctest.Wait()
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		r.Close(ctx)
		if time.Since(began) != time.Minute {
			t.Errorf("Close took %s", time.Since(began))
		}
	})
}

// A stalling publisher gets three parts through, each in 50 seconds, and then no more.
type stalling struct{ *session.Conn }

func (p stalling) Send(ctx context.Context, _ []transport.Envelope, progress func()) []error {
	for range 3 {
		if clock.Wait(ctx, p.Clock, 50*time.Second) == nil {
			progress()
		}
	}
	<-ctx.Done()
	return []error{context.Cause(ctx)}
}

func TestASendsDeadlineCountsOnlyTimeWithAConnectionAndNoProgress(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		began := time.Now()
		config := session.Config{Options: transport.Options{Logger: slog.New(slog.DiscardHandler)}, Timeout: 2 * time.Hour}
		s := session.NewSender(config, session.Target{Timeout: time.Minute, Dial: func(c *session.Conn) (session.Publisher, error) {
			return stalling{c}, clock.Wait(c, c.Clock, time.Hour)
		}})
		if err := s.Open(t.Context()); err != nil {
			t.Fatal(err)
		}
		defer s.Close(t.Context())
		err := transport.Send(t.Context(), s, transport.Envelope{})
		if took := time.Since(began); err == nil || transport.IsPermanent(err) || took != time.Hour+150*time.Second+time.Minute {
			t.Errorf("after %s, the send gave %v", took, err)
		}
		synctest.Wait()
		if h := s.Health(t.Context()); h.Connected || !errors.Is(h.Err, err) {
			t.Errorf("the health is %+v; want the connection dropped", h)
		}
	})
}

func TestInboxIsBoundedByNumberAndBySize(t *testing.T) {
	for size, fit := range map[int]int{0: 4, 3 << 18: 2, 9 << 20: 1} {
		synctest.Test(t, func(t *testing.T) {
			inbox, put, in := session.NewInbox(4), make(chan struct{}, 6), new(transporttest.Intake)
			payload, ids := make([]byte, size), strings.Split("abcdef", "")
			go func() {
				for _, id := range ids {
					inbox.Put(t.Context(), transport.Delivery{Envelope: transport.Envelope{ID: id, Payload: payload}})
					put <- struct{}{}
				}
			}()
			synctest.Wait()
			if len(put) != fit {
				t.Errorf("%d messages of %d bytes fit; want %d", len(put), size, fit)
			}
			go inbox.Forward(t.Context(), in)
			for _, want := range ids {
				if got := in.Next(t).ID; got != want {
					t.Errorf("%q came out; want %q", got, want)
				}
			}
		})
	}
}

func TestSameAddress(t *testing.T) {
	for other, want := range map[string]bool{"LocalHost:1": true, "127.0.0.1:1": true, "[::1]:1": true, "localhost:2": false, "other:1": false} {
		if netaddr.Same("localhost:1", other) != want {
			t.Errorf("SameAddress with %s is not %t", other, want)
		}
	}
}
