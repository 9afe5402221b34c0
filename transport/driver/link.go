package driver

import (
	"context"
	"log/slog"
	"sync"

	"github.com/bridgectl/bridgectl/clock"
	"github.com/bridgectl/bridgectl/internal/wait"
	"github.com/bridgectl/bridgectl/transport"
)

// A Link is a connection that is made again whenever it breaks.
type Link struct {
	*Session
	Clock clock.Clock
	Log   *slog.Logger

	background Background
	mu         sync.Mutex
	abort      context.CancelFunc
}

// NewLink returns a link that logs under the name of its peer.
func NewLink(peer string, opts transport.Options) *Link {
	opts = opts.WithDefaults()
	return &Link{Session: NewSession(), Clock: opts.Clock, Log: opts.Logger.With("peer", peer)}
}

// A Connection connects, reports that to its link, and returns why the connection
// ended. When ctx ends it says goodbye; when abort does, it returns at once.
type Connection func(ctx, abort context.Context) error

// Start keeps a connection up until Stop. The functions beside run for as long.
func (l *Link) Start(ctx context.Context, connect Connection, beside ...func(context.Context)) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	abort, cancel := context.WithCancel(context.WithoutCancel(ctx))
	err := l.background.Start(ctx, func(ctx context.Context) {
		var others sync.WaitGroup
		for _, f := range beside {
			others.Go(func() { f(ctx) })
		}
		l.keep(ctx, abort, connect)
		others.Wait()
	})
	if err != nil {
		cancel()
		return err
	}
	l.abort = cancel
	return nil
}

func (l *Link) keep(ctx, abort context.Context, connect Connection) {
	var logged string
	for failures := 1; ctx.Err() == nil; failures++ {
		began := l.Clock.Now()
		err := connect(ctx, abort)
		if ctx.Err() != nil {
			break
		}
		wasUp := l.Health(ctx).Connected
		// One that breaks at once, as when two clients fight over a name, earns no fresh start.
		if wasUp && l.Clock.Now().Sub(began) > wait.LongestPause {
			failures = 1
		}
		if wasUp {
			l.Log.Warn("lost the connection", "error", err)
		} else if err.Error() != logged {
			l.Log.Warn("cannot connect; trying again", "error", err)
		}
		logged = err.Error()
		l.Report(transport.Disconnected, transport.Health{Err: err})
		_ = wait.Backoff{}.Wait(ctx, l.Clock, failures) // the loop's condition sees why it ended
	}
	l.Report(transport.Disconnected, transport.Health{})
}

// Up reports a connection that has all it needs, with its subscriptions if it has any.
func (l *Link) Up(topics ...string) {
	l.Log.Info("connected")
	l.Report(transport.Connected, transport.Health{Connected: true, Subscribed: true, ActiveTopics: topics})
}

// Stop ends the connection, abruptly if ctx ends first.
func (l *Link) Stop(ctx context.Context) {
	l.mu.Lock()
	abort := l.abort
	l.mu.Unlock()
	if abort != nil {
		defer abort()
		l.background.Stop(ctx, abort)
	}
}
