package routefile

import (
	"context"
	"log/slog"
	"sync"

	"github.com/bridgectl/bridgectl/internal/urltext"
	"github.com/bridgectl/bridgectl/runtime"
	"github.com/bridgectl/bridgectl/transport"
)

// connections tells the log whether the routes of a reload connect. A wrong
// password cannot be told from an outage, so it is no reason to go back.
type connections struct {
	log     *slog.Logger
	cancel  map[string]context.CancelFunc // by route ID
	reports sync.WaitGroup
}

// follow reports on a route until each of its sessions has come up, or ctx ends.
func (c *connections) follow(ctx context.Context, r runtime.Route) {
	c.forget(r.ID)
	ctx, c.cancel[r.ID] = context.WithCancel(ctx)
	report := func(end transport.End, log *slog.Logger) {
		if s := transport.CapabilitiesOf(end).Session; s != nil {
			c.reports.Go(func() { reportSession(ctx, s, log) })
		}
	}
	log := c.log.With("route", r.ID)
	report(r.From, log.With("end", "source"))
	for _, t := range r.To {
		report(t.Sender, log.With("end", urltext.Display(t.Name)))
	}
}

func (c *connections) forget(id string) {
	if cancel := c.cancel[id]; cancel != nil {
		cancel()
		delete(c.cancel, id)
	}
}

func reportSession(ctx context.Context, s transport.Session, log *slog.Logger) {
	for failed := false; ; {
		changed := s.Changed()
		health := s.Health(ctx)
		if health.Subscribed {
			log.Info("connected after the reload")
			return
		}
		if health.Err != nil && !failed {
			log.Error("not connected after the reload; the route keeps trying with its new settings", "error", health.Err)
			failed = true
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return
		}
	}
}
