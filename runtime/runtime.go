// Package runtime runs routes: it takes messages from receivers, through steps,
// to senders. It loses none, keeps their order, drains before it stops, and has
// a signal for every state, so that no test of it needs a sleep.
package runtime

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/bridgectl/bridgectl/clock"
	"github.com/bridgectl/bridgectl/internal/wait"
	"github.com/bridgectl/bridgectl/runtime/store"
	"github.com/bridgectl/bridgectl/runtime/store/sqlite"
)

// The defaults of [Config].
const (
	DefaultShutdownTimeout = 25 * time.Second
	DefaultStopGrace       = 2 * time.Second
	DefaultStore           = "bridge.db"
)

// Config holds what a runtime's routes share. Its zero value is safe.
type Config struct {
	Clock  clock.Clock  // the real one by default
	Logger *slog.Logger // slog.Default by default
	// DeadLetters is by default the SQLite file [DefaultStore] in the working
	// folder, made when the first letter is written.
	DeadLetters store.DeadLetters

	// ShutdownTimeout is how long a stop lets accepted messages finish.
	ShutdownTimeout time.Duration
	// StopGrace is how long a stop then waits for each of: cancelled work to
	// return, the source to close, and the targets to close.
	StopGrace time.Duration
	// RetryMin and RetryMax bound the pause between attempts: 100 ms to 5 s by default.
	RetryMin, RetryMax time.Duration
}

// A Runtime runs routes. It is safe for concurrent use, and can be started
// again after it has stopped.
type Runtime struct {
	cfg      Config
	backoff  wait.Backoff
	ownStore *sqlite.Store

	changed     wait.Signal // anything that readiness depends on
	idleChanged wait.Signal // any route's

	updating sync.Mutex // held for the length of a Start or an Update

	mu      sync.Mutex
	runners []*RouteRunner // replaced, never changed in place
	running bool
}

// New checks the routes, and returns a runtime that has not started.
func New(cfg Config, routes ...Route) (*Runtime, error) {
	if min(cfg.ShutdownTimeout, cfg.StopGrace, cfg.RetryMin, cfg.RetryMax) < 0 {
		return nil, errors.New("a runtime's durations cannot be negative")
	}
	rt := &Runtime{backoff: wait.Backoff{Min: cfg.RetryMin, Max: cfg.RetryMax}}
	if cfg.Clock == nil {
		cfg.Clock = clock.Real{}
	}
	if cfg.DeadLetters == nil {
		rt.ownStore = sqlite.New(DefaultStore)
		cfg.DeadLetters = rt.ownStore
	}
	cfg.Logger = cmp.Or(cfg.Logger, slog.Default())
	cfg.ShutdownTimeout = cmp.Or(cfg.ShutdownTimeout, DefaultShutdownTimeout)
	cfg.StopGrace = cmp.Or(cfg.StopGrace, DefaultStopGrace)
	rt.cfg = cfg
	if err := rt.Update(context.Background(), nil, routes...); err != nil {
		return nil, err
	}
	return rt, nil
}

// ErrNoRoute is wrapped by the error for an unknown route.
var ErrNoRoute = errors.New("no such route")

// Route returns the runner of a route.
func (rt *Runtime) Route(id string) (*RouteRunner, error) {
	runners, _ := rt.snapshot()
	i := indexOf(runners, id)
	if i < 0 {
		return nil, fmt.Errorf("%w: %q", ErrNoRoute, id)
	}
	return runners[i], nil
}

func indexOf(runners []*RouteRunner, id string) int {
	return slices.IndexFunc(runners, func(r *RouteRunner) bool { return r.route.ID == id })
}

// Start starts every route or, if one cannot start, none. It does not wait for
// connections: see [Runtime.WaitLevel]. ctx does not bound the routes' life.
func (rt *Runtime) Start(ctx context.Context) error {
	rt.updating.Lock()
	defer rt.updating.Unlock()
	for _, r := range rt.setRunning(true) {
		if err := r.Start(ctx); err != nil {
			return errors.Join(err, rt.Stop(ctx))
		}
	}
	return nil
}

// Stop stops every route at once, as [RouteRunner.Stop] does.
func (rt *Runtime) Stop(ctx context.Context) error {
	err := stopAll(ctx, rt.setRunning(false))
	if rt.ownStore != nil {
		err = errors.Join(err, rt.ownStore.Close())
	}
	return err
}

func stopAll(ctx context.Context, runners []*RouteRunner) error {
	errs := make([]error, len(runners))
	var stops sync.WaitGroup
	for i, r := range runners {
		stops.Go(func() { errs[i] = r.Stop(ctx) })
	}
	stops.Wait()
	return errors.Join(errs...)
}

func (rt *Runtime) setRunning(running bool) []*RouteRunner {
	defer rt.changed.Notify()
	rt.mu.Lock()
	defer rt.mu.Unlock()
	rt.running = running
	return rt.runners
}

func (rt *Runtime) snapshot() (runners []*RouteRunner, running bool) {
	rt.mu.Lock()
	defer rt.mu.Unlock()
	return rt.runners, rt.running
}

// runs reports whether the runtime is running, with r as one of its routes.
func (rt *Runtime) runs(r *RouteRunner) bool {
	_, running := rt.snapshot()
	return running && !r.retired.Load()
}
