package runtime

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/bridgectl/bridgectl/clock"
	"github.com/bridgectl/bridgectl/internal/wait"
	"github.com/bridgectl/bridgectl/runtime/internal/cluster"
	"github.com/bridgectl/bridgectl/runtime/internal/flow"
	"github.com/bridgectl/bridgectl/runtime/internal/lease"
	"github.com/bridgectl/bridgectl/runtime/store"
)

// The defaults of [Config].
const (
	DefaultShutdownTimeout = 25 * time.Second
	DefaultStopGrace       = 2 * time.Second
	DefaultLeaseTTL        = lease.DefaultTTL
	DefaultStore           = "bridge.db"
)

// Config holds what a runtime's routes share. Its zero value is safe.
type Config struct {
	Clock  clock.Clock  // the real one by default
	Logger *slog.Logger // slog.Default by default
	// Store is by default the SQLite file [DefaultStore] in the working folder, made
	// when it is first needed. One that is set here is the caller's to close. A
	// program that always sets one can leave SQLite out with the build tag nosqlite.
	Store       store.Store
	DeadLetters store.DeadLetters // the Store by default

	// LeaseTTL is how long the work of an instance that has crashed waits for another: 15 s by default.
	LeaseTTL time.Duration
	// Advertise is the URL at which other instances reach this one's monitor.
	Advertise string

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
	cfg       Config
	backoff   wait.Backoff
	ownStore  bool
	usesStore atomic.Bool // beyond dead letters, so that to look into it makes no file
	holder    store.Holder
	client    *http.Transport // to other instances

	changed     wait.Signal // anything that readiness depends on
	idleChanged wait.Signal // any route's

	updating sync.Mutex // held for the length of a Start or an Update

	mu      sync.Mutex
	runners []*RouteRunner // replaced, never changed in place
	running bool
}

// New checks the routes, and returns a runtime that has not started.
func New(cfg Config, routes ...Route) (*Runtime, error) {
	if min(cfg.ShutdownTimeout, cfg.StopGrace, cfg.RetryMin, cfg.RetryMax, cfg.LeaseTTL) < 0 {
		return nil, errors.New("a runtime's durations cannot be negative")
	}
	rt := &Runtime{backoff: wait.Backoff{Min: cfg.RetryMin, Max: cfg.RetryMax}}
	if cfg.Clock == nil {
		cfg.Clock = clock.Real{}
	}
	cfg.Logger = cmp.Or(cfg.Logger, slog.Default())
	if cfg.Store == nil {
		own, err := defaultStore(cfg.Logger)
		if err != nil {
			return nil, err
		}
		cfg.Store, rt.ownStore = own, true
	}
	if cfg.DeadLetters == nil {
		cfg.DeadLetters = cfg.Store
	}
	_, missing := os.Stat(DefaultStore) // one that is there may hold the outbox of a route that is gone
	rt.usesStore.Store(!rt.ownStore || missing == nil)
	rt.holder = store.Holder{ID: rand.Text(), Address: cfg.Advertise, Secret: rand.Text()}
	rt.client = cluster.NewClient(flow.DefaultMaxInFlight)
	cfg.LeaseTTL = cmp.Or(cfg.LeaseTTL, DefaultLeaseTTL)
	cfg.ShutdownTimeout = cmp.Or(cfg.ShutdownTimeout, DefaultShutdownTimeout)
	cfg.StopGrace = cmp.Or(cfg.StopGrace, DefaultStopGrace)
	rt.cfg = cfg
	if err := rt.Update(context.Background(), nil, routes...); err != nil {
		return nil, err
	}
	return rt, nil
}

// share returns what the flows of a route have in common.
func (rt *Runtime) share(id string) *flow.Route {
	return &flow.Route{
		ID: id, Clock: rt.cfg.Clock, Log: rt.cfg.Logger.With("route", id), Backoff: rt.backoff,
		DeadLetters: rt.cfg.DeadLetters, ShutdownTimeout: rt.cfg.ShutdownTimeout, StopGrace: rt.cfg.StopGrace,
	}
}

// leases returns the terms on which a route holds its leases.
func (rt *Runtime) leases(route *flow.Route) lease.Config {
	grace := rt.cfg.StopGrace * 2 / 5 // a drainer's last completion and its release both fit
	return lease.Config{Store: rt.cfg.Store, Holder: rt.holder, TTL: rt.cfg.LeaseTTL, Grace: grace, Clock: rt.cfg.Clock, Logger: route.Log}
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
	rt.reportOrphans(ctx)
	return nil
}

// Stop stops every route at once, as [RouteRunner.Stop] does.
func (rt *Runtime) Stop(ctx context.Context) error {
	err := stopAll(ctx, rt.setRunning(false))
	rt.client.CloseIdleConnections()
	if rt.ownStore {
		err = errors.Join(err, rt.cfg.Store.Close())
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
