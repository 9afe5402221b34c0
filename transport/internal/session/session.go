// Package session is the one receiver and the one sender over a protocol's
// connection. It reconnects, reports health, orders acknowledgements, renews locks
// and gives every send a deadline. A protocol dials, receives, acknowledges, sends
// and classifies errors.
package session

import (
	"context"
	"fmt"
	"log/slog"
	"time"

	"github.com/bridgectl/bridgectl/clock"
	"github.com/bridgectl/bridgectl/internal/wait"
	"github.com/bridgectl/bridgectl/transport"
)

// A Config describes an end.
type Config struct {
	Capabilities transport.Capabilities
	Options      transport.Options
	// Peer names the other side in the log.
	Peer string
	// Timeout bounds a dial.
	Timeout time.Duration
}

// A Serve function runs a connection that has been dialed, and returns why it ended.
// When ctx ends it says goodbye; when its [Conn] does, it returns at once.
type Serve func(ctx context.Context) error

// An end makes a connection again whenever it breaks.
type end struct {
	transport.Session
	state   *State
	config  Config
	clock   clock.Clock
	log     *slog.Logger
	started wait.Latch

	background Background
}

func newEnd(config Config) *end {
	opts, state := config.Options.WithDefaults(), NewState()
	config.Capabilities.Session = state
	return &end{Session: state, state: state, config: config, clock: opts.Clock, log: opts.Logger.With("peer", config.Peer)}
}

// Capabilities declares what the end is and can do.
func (e *end) Capabilities() transport.Capabilities { return e.config.Capabilities }

// start keeps a connection up until the background stops.
func (e *end) start(ctx context.Context, dial func(*Conn) (Serve, error)) error {
	return e.background.Start(ctx, func(ctx, abort context.Context) {
		defer e.state.Report(transport.Disconnected, transport.Health{})
		var logged string
		for attempt := range (wait.Backoff{}).Attempts(ctx, e.clock) {
			began := e.clock.Now()
			err := e.connect(ctx, abort, dial)
			if ctx.Err() != nil {
				return
			}
			wasUp := e.Health(ctx).Connected
			// One that breaks at once, as when two clients fight over a name, earns no fresh start.
			if wasUp && e.clock.Now().Sub(began) > wait.LongestPause {
				attempt.Restart()
			}
			if transport.IsSuspect(err) {
				attempt.Succeed() // only a send can break the next one so, and sends have their own pauses
			}
			if wasUp {
				e.log.Warn("lost the connection", "error", err)
			} else if err.Error() != logged {
				e.log.Warn("cannot connect; trying again", "error", err)
			}
			logged = err.Error()
			e.state.Report(transport.Disconnected, transport.Health{Err: err})
		}
	})
}

func (e *end) connect(ctx, abort context.Context, dial func(*Conn) (Serve, error)) error {
	c := &Conn{Open: abort, Clock: e.clock, Log: e.log, end: e}
	c.Context, c.Drop = context.WithCancelCause(abort)
	defer c.close()

	late := e.clock.AfterFunc(e.config.Timeout, func() { c.Drop(fmt.Errorf("the server did not answer within %s", e.config.Timeout)) })
	dialed := context.AfterFunc(ctx, func() { c.Drop(nil) })
	serve, err := dial(c)
	dialed()
	if !late.Stop() {
		<-c.Done()
		return context.Cause(c)
	}
	if err != nil {
		return err
	}
	return serve(ctx)
}
