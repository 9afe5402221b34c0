package driver_test

import (
	"context"
	"errors"
	"log/slog"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/bridgectl/bridgectl/internal/netaddr"
	"github.com/bridgectl/bridgectl/internal/wait"
	"github.com/bridgectl/bridgectl/transport"
	"github.com/bridgectl/bridgectl/transport/driver"
	"github.com/bridgectl/bridgectl/transport/transporttest"
)

func TestLinkTriesAgainAndLogsAFailureOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var log strings.Builder
		link, attempts := driver.NewLink("peer", transport.Options{Logger: slog.New(slog.NewTextHandler(&log, nil))}), 0
		began := time.Now()
		connect := func(ctx, _ context.Context) error {
			attempts++
			if attempts <= 3 {
				return errors.New("refused")
			}
			link.Up("t")
			<-ctx.Done()
			return nil
		}
		if err := link.Start(t.Context(), connect); err != nil || !errors.Is(link.Start(t.Context(), connect), driver.ErrOpen) {
			t.Fatalf("Start gave %v, or worked twice", err)
		}
		transporttest.WaitHealth(t, link, func(h transport.Health) bool { return h.HasTopic("t") })
		link.Stop(t.Context())
		if time.Since(began) < 3*wait.FirstPause || strings.Count(log.String(), "refused") != 1 || link.Health(t.Context()).Connected {
			t.Errorf("after %s, the health is %+v and the log is\n%s", time.Since(began), link.Health(t.Context()), &log)
		}
	})
}

func TestLinkAbortsAGoodbyeThatTakesTooLong(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		link, began := driver.NewLink("peer", transport.Options{}), time.Now()
		_ = link.Start(t.Context(), func(_, abort context.Context) error {
			<-abort.Done()
			return nil
		})
		synctest.Wait()
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		link.Stop(ctx)
		if time.Since(began) != time.Minute {
			t.Errorf("Stop took %s", time.Since(began))
		}
	})
}

func TestSlotWaitsWhileItIsEmpty(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var slot driver.Slot[string]
		slot.Fill("old")()
		got := make(chan string)
		go func() {
			c, _ := slot.Await(t.Context())
			got <- c
		}()
		synctest.Wait()
		slot.Fill("new")
		if c := <-got; c != "new" {
			t.Errorf("Await gave %q", c)
		}
	})
}

func TestInboxIsBoundedByNumberAndBySize(t *testing.T) {
	for size, fit := range map[int]int{0: 4, 3 << 18: 2, 9 << 20: 1} {
		synctest.Test(t, func(t *testing.T) {
			inbox, put, in := driver.NewInbox(4), make(chan struct{}, 6), new(transporttest.Intake)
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
