package monitor_test

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	"github.com/bridgectl/bridgectl/clock"
	"github.com/bridgectl/bridgectl/runtime"
	"github.com/bridgectl/bridgectl/runtime/monitor"
	"github.com/bridgectl/bridgectl/runtime/store/sqlite"
	"github.com/bridgectl/bridgectl/transport"
	"github.com/bridgectl/bridgectl/transport/memory"
)

func TestTheOutboxAndTheRoleAreShown(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		shared := sqlite.New(filepath.Join(t.TempDir(), "store.db"))
		t.Cleanup(func() { check(t, shared.Close()) })
		down := memory.SenderFunc(func(context.Context, transport.Envelope) error { return errors.New("down") })
		var owner, standby rig
		for _, r := range []*rig{&owner, &standby} {
			var err error
			r.rt, err = runtime.New(runtime.Config{Logger: slog.New(slog.DiscardHandler), Store: shared},
				runtime.Route{ID: "r", From: r.in.Receiver(), To: runtime.To(down), Delivery: runtime.SharedOutbox, Exclusive: true})
			check(t, err)
			check(t, r.rt.Start(t.Context()))
			t.Cleanup(func() { check(t, r.rt.Stop(t.Context())) })
			check(t, r.rt.WaitLevel(t.Context(), runtime.Full))
			r.api = monitor.Handler(r.rt, "")
		}
		owner.in.Put(transport.Envelope{ID: "1"}, transport.Envelope{ID: "2"})
		check(t, clock.Wait(t.Context(), clock.Real{}, 3*time.Second))

		const queue = `{route="r",target="1"} `
		owner.expect(t, http.MethodGet, monitor.MetricsPath, `route_owner{route="r"} 1`,
			"outbox_depth"+queue+"2", "outbox_oldest_seconds"+queue+"3", "outbox_orphaned"+queue+"0")
		standby.expect(t, http.MethodGet, monitor.MetricsPath, `route_owner{route="r"} 0`, `messages_forwarded_total{route="r"} 0`)
		standby.expect(t, http.MethodGet, monitor.DeepHealthPath, `"level":"full"`, `"role":"standby"`, `"depth":2,"oldest_seconds":3`)
		check(t, standby.rt.Update(t.Context(), []string{"r"}))
		standby.expect(t, http.MethodGet, monitor.MetricsPath, "outbox_orphaned"+queue+"1")
	})
}
