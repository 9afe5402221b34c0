package runtime_test

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/bridgectl/bridgectl/clock"
	"github.com/bridgectl/bridgectl/internal/wait"
	"github.com/bridgectl/bridgectl/runtime"
	"github.com/bridgectl/bridgectl/runtime/store"
	"github.com/bridgectl/bridgectl/transport"
	"github.com/bridgectl/bridgectl/transport/memory"
)

var (
	errDown    = errors.New("the target is down")
	errRefused = transport.Permanent(errors.New("refused"))
	errStep    = errors.New("the step failed")
)

// A rig is a runtime with one route, "r". Set what the test needs, then build or start it.
type rig struct {
	*testing.T
	cfg   runtime.Config
	route runtime.Route

	in                memory.Queue
	out               target
	dead              letterStore
	completed, failed record[runtime.Result]

	rt     *runtime.Runtime
	runner *runtime.RouteRunner
}

// bubble runs a test in virtual time. A goroutine that outlives the runtime fails it.
func bubble(t *testing.T, test func(r *rig)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		r := &rig{T: t}
		r.cfg = runtime.Config{Logger: slog.New(slog.DiscardHandler), DeadLetters: &r.dead}
		r.route = runtime.Route{ID: "r", From: r.in.Receiver(), To: runtime.To(&r.out), OnComplete: r.completed.add, OnFailure: r.failed.add}
		test(r)
	})
}

// build makes the runtime, with any further routes.
func (r *rig) build(others ...runtime.Route) {
	r.Helper()
	var err error
	r.rt, err = runtime.New(r.cfg, append([]runtime.Route{r.route}, others...)...)
	r.must(err)
	r.runner, err = r.rt.Route(r.route.ID)
	r.must(err)
	r.Cleanup(func() { r.must(r.rt.Stop(r.Context())) }) // that context has ended, so nothing drains
}

// start starts the runtime, and lets it do what it can without time passing.
func (r *rig) start(steps ...runtime.Step) {
	r.Helper()
	if r.rt == nil {
		r.route.Steps = steps
		r.build()
	}
	r.must(r.rt.Start(r.Context()))
	synctest.Wait()
}

func (r *rig) stop() error { return r.rt.Stop(r.Context()) }

// put gives the source a message for each ID, and lets the route do what it can.
func (r *rig) put(ids ...string) {
	r.in.Put(envelopes(ids)...)
	synctest.Wait()
}

// pass moves virtual time on.
func (r *rig) pass(d time.Duration) {
	r.Helper()
	r.must(clock.Wait(r.Context(), clock.Real{}, d))
	synctest.Wait()
}

// finish waits until the source has nothing left, for an hour of virtual time at most.
func (r *rig) finish() {
	r.Helper()
	ctx, cancel := clock.Real{}.WithTimeout(r.Context(), time.Hour)
	defer cancel()
	r.must(r.in.WaitEmpty(ctx))
	synctest.Wait()
}

// expect checks the IDs at the target, the dead letters, and how many messages the source still has.
func (r *rig) expect(delivered, dead string, unacknowledged int) {
	r.Helper()
	equal(r, "delivered", r.out.ids(), delivered)
	equal(r, "dead letters", r.dead.ids(), dead)
	equal(r, "unacknowledged", r.in.Len(), unacknowledged)
}

func (r *rig) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r *rig) is(err, want error) {
	r.Helper()
	if !errors.Is(err, want) {
		r.Errorf("error = %v, want %v", err, want)
	}
}

func (r *rig) says(err error, want string) {
	r.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		r.Errorf("error = %v, want one with %q", err, want)
	}
}

func equal[T comparable](r *rig, what string, got, want T) {
	r.Helper()
	if got != want {
		r.Errorf("%s = %v, want %v", what, got, want)
	}
}

// only returns the one result that a hook has had.
func (r *rig) only(hook *record[runtime.Result]) runtime.Result {
	r.Helper()
	results := hook.all()
	if len(results) != 1 {
		r.Fatalf("the hook had %v, want one result", results)
	}
	return results[0]
}

// numbers returns the IDs "0" to n-1.
func numbers(n int) (ids []string) {
	for i := range n {
		ids = append(ids, strconv.Itoa(i))
	}
	return ids
}

// A call is a function that runs beside the test.
type call struct {
	rig  *rig
	done chan struct{}
	err  error
}

// begin runs f until it returns or blocks.
func (r *rig) begin(f func() error) *call {
	c := &call{rig: r, done: make(chan struct{})}
	go func() {
		defer close(c.done)
		c.err = f()
	}()
	synctest.Wait()
	return c
}

// waits checks that the call is still blocked.
func (c *call) waits() {
	c.rig.Helper()
	synctest.Wait()
	if wait.Closed(c.done) {
		c.rig.Fatalf("the call returned too early, with %v", c.err)
	}
}

// result checks that the call ends without time passing, and returns its error.
func (c *call) result() error {
	c.rig.Helper()
	synctest.Wait()
	if !wait.Closed(c.done) {
		c.rig.Fatal("the call has not returned")
	}
	return c.err
}

// A record is a list that is safe for concurrent use.
type record[T any] struct {
	mu      sync.Mutex
	entries []T
}

func (l *record[T]) add(entry T) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.entries = append(l.entries, entry)
}

func (l *record[T]) all() []T {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clone(l.entries)
}

// A target is a sender that notes what happens to it.
type target struct {
	window  int // 8 by default
	openErr error

	accepted, attempts record[string] // IDs
	calls              record[string] // "open" and "close"

	mu      sync.Mutex
	outcome memory.SenderFunc
}

// answer sets the outcome of each send from now on. Nil accepts.
func (t *target) answer(outcome memory.SenderFunc) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.outcome = outcome
}

// fail answers the messages with some IDs, or all, with err.
func (t *target) fail(err error, ids ...string) {
	t.answer(func(ctx context.Context, e transport.Envelope) error { return failing(err, ids...)(ctx, &e) })
}

func (t *target) Send(ctx context.Context, batch []transport.Envelope) []error {
	return transport.SendEach(ctx, batch, func(ctx context.Context, e transport.Envelope) error {
		t.attempts.add(e.ID)
		t.mu.Lock()
		outcome := t.outcome
		t.mu.Unlock()
		if outcome != nil {
			if err := outcome(ctx, e); err != nil {
				return err
			}
		}
		t.accepted.add(e.ID)
		return nil
	})
}

func (t *target) Window() int                 { return cmp.Or(t.window, 8) }
func (t *target) Open(context.Context) error  { t.calls.add("open"); return t.openErr }
func (t *target) Close(context.Context) error { t.calls.add("close"); return nil }
func (t *target) ids() string                 { return words(&t.accepted) }

func words(l *record[string]) string { return strings.Join(l.all(), " ") }

// failing is a step that returns err for the messages with some IDs, or for all.
func failing(err error, ids ...string) runtime.Step {
	return func(_ context.Context, e *transport.Envelope) error {
		if len(ids) == 0 || slices.Contains(ids, e.ID) {
			return err
		}
		return nil
	}
}

// taking is a step that takes a while, unless it is cancelled.
func taking(d time.Duration) runtime.Step {
	return func(ctx context.Context, _ *transport.Envelope) error { return clock.Wait(ctx, clock.Real{}, d) }
}

// noting is a step that notes each ID.
func noting(ids *record[string]) runtime.Step {
	return func(_ context.Context, e *transport.Envelope) error { ids.add(e.ID); return nil }
}

// stuck returns a step that ignores its context, and returns err once it is released.
func (r *rig) stuck(err error) (step runtime.Step, release func()) {
	released := make(chan struct{})
	open := sync.OnceFunc(func() { close(released) })
	context.AfterFunc(r.Context(), open)
	return func(context.Context, *transport.Envelope) error { <-released; return err },
		func() { open(); synctest.Wait() }
}

// A letterStore keeps dead letters in memory.
type letterStore struct {
	mu      sync.Mutex
	letters []store.Letter
	lastID  int64
	err     error
}

// fail makes each write fail with err, or with nil succeed again.
func (s *letterStore) fail(err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.err = err
}

func (s *letterStore) Swap(ctx context.Context, remove []int64, add ...store.Letter) (added []int64, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := cmp.Or(s.err, ctx.Err()); err != nil {
		return nil, err
	}
	s.letters = slices.DeleteFunc(s.letters, func(l store.Letter) bool { return slices.Contains(remove, l.ID) })
	for _, l := range add {
		s.lastID++
		l.ID = s.lastID
		s.letters, added = append(s.letters, l), append(added, l.ID)
	}
	return added, nil
}

// List ignores the query.
func (s *letterStore) List(context.Context, store.Query) ([]store.Letter, error) { return s.all(), nil }

func (s *letterStore) all() []store.Letter {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.letters)
}

// ids lists the letters: "a" if a step failed, and "a@2" if target 2 refused.
func (s *letterStore) ids() string {
	var ids []string
	for _, l := range s.all() {
		ids = append(ids, strings.TrimSuffix(l.Envelope.ID+"@"+l.Target, "@"))
	}
	return strings.Join(ids, " ")
}

// A source is a receiver that the test drives: it calls the intake, and sets started.
type source struct {
	transport.Intake
	started wait.Latch
	openErr error
	closing func() // called by Close, if set
}

// requests makes a source the route's own, for [rig.serve].
func (r *rig) requests() *source {
	s := &source{}
	s.started.Set(true)
	r.route.From = s
	return s
}

// serve begins a request.
func (r *rig) serve(id string) *call {
	return r.begin(func() error {
		return r.route.From.(*source).Serve(r.Context(), reading(id))
	})
}

func (s *source) Open(_ context.Context, intake transport.Intake) error {
	s.Intake = intake
	return s.openErr
}

func (s *source) Started() <-chan struct{} { return s.started.Done() }

func (s *source) Close(context.Context) error {
	if s.closing != nil {
		s.closing()
	}
	return nil
}

// A session is a connection whose health the test sets. Embed it beside a source or a target.
type session struct {
	changed wait.Signal
	mu      sync.Mutex
	health  transport.Health
}

func (s *session) set(h transport.Health) {
	s.mu.Lock()
	s.health = h
	s.mu.Unlock()
	s.changed.Notify()
}

func (s *session) Health(context.Context) transport.Health {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.health
}

func (s *session) Changed() <-chan struct{}       { return s.changed.Next() }
func (s *session) Events() <-chan transport.Event { return nil }
