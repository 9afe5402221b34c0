// Package storetest is the conformance suite that every [store.Store] passes.
//
// A new version of the schema needs a fixture for each store, or the tests fail.
// "go test ./runtime/store/sqlite -update" writes SQLite's. For PostgreSQL, put the
// output of "pg_dump --inserts" after [Fill] in integration/testdata/store.
package storetest

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/bridgectl/bridgectl/clock"
	"github.com/bridgectl/bridgectl/runtime/store"
	"github.com/bridgectl/bridgectl/transport"
)

// Run tests a kind of store. Each call of place names somewhere that has no store
// yet, and each call of connect returns another handle, as another process has.
func Run(t *testing.T, place func(*testing.T) string, connect func(t *testing.T, place string) store.Store) {
	for _, test := range []struct {
		name string
		run  func(*rig)
	}{
		{"keeps any bytes", keepsAnyBytes},
		{"swaps and selects letters", swapsAndSelectsLetters},
		{"keeps each queue in order", keepsEachQueueInOrder},
		{"bounds a claim", boundsAClaim},
		{"takes what has room", takesWhatHasRoom},
		{"holds a lone message to the same rules", holdsALoneMessageToTheRules},
		{"hands a follower only what it may claim", handsOverOnlyWhatMayBeClaimed},
		{"stores a key once", storesAKeyOnce},
		{"compares with the latest of a series", comparesWithTheLatestOfASeries},
		{"keeps live keys through a sweep", keepsLiveKeys},
		{"refuses positions it never gave", refusesUnknownPositions},
		{"has one holder", hasOneHolder},
		{"fences an old token", fencesAnOldToken},
		{"fences an append under way", fencesAnAppendUnderWay},
		{"reports changes", reportsChanges},
		{"misses no concurrent append", missesNoAppend},
		{"opens from many at once", opensFromManyAtOnce},
	} {
		t.Run(test.name, func(t *testing.T) {
			at := place(t)
			test.run(newRig(t, func() store.Store { return connect(t, at) }))
		})
	}
}

// A rig is one handle on a store, with calls that fail the test on an error.
type rig struct {
	*testing.T
	ctx     context.Context
	s       store.Store
	connect func() store.Store
	fence   store.Fence // for draining, once there is one
}

func newRig(t *testing.T, connect func() store.Store) *rig {
	ctx, cancel := clock.Real{}.WithTimeout(t.Context(), time.Minute)
	t.Cleanup(cancel)
	r := &rig{T: t, ctx: ctx, s: connect(), connect: connect}
	t.Cleanup(func() { r.ok(r.s.Close()) })
	return r
}

// other returns another handle on the same store.
func (r *rig) other() *rig { return newRig(r.T, r.connect) }

func (r *rig) ok(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r *rig) wantFenced(what string, err error) {
	r.Helper()
	if !errors.Is(err, store.ErrFenced) {
		r.Errorf("%s: got %v, want it fenced", what, err)
	}
}

const (
	route = "route"
	roomy = 1 << 20
)

func queue(target string) store.Queue { return store.Queue{Route: route, Target: target} }

// entries makes messages with these IDs. One that is in capitals has no key, and
// those that are equal up to a colon are of one series.
func entries(ids ...string) (made []store.Entry) {
	for _, id := range ids {
		e := store.Entry{Envelope: transport.Envelope{ID: id}}
		if id[0] < 'A' || id[0] > 'Z' {
			series, rest, _ := strings.Cut(id, ":")
			copy(e.Key[:], series)
			copy(e.Key[len(store.Series{}):], rest)
		}
		made = append(made, e)
	}
	return made
}

func numbered(prefix string, n int) (ids []string) {
	for i := range n {
		ids = append(ids, fmt.Sprint(prefix, i))
	}
	return ids
}

func appending(entries []store.Entry, targets ...string) store.Appending {
	return store.Appending{Route: route, Targets: targets, MaxDepth: roomy, Entries: entries}
}

func (r *rig) wantTaken(a store.Appending, want int) {
	r.Helper()
	if taken, err := r.s.Append(r.ctx, a); err != nil || taken != want {
		r.Fatalf("took %d entries (%v), want %d", taken, err, want)
	}
}

func (r *rig) add(entries []store.Entry, targets ...string) {
	r.Helper()
	r.wantTaken(appending(entries, targets...), len(entries))
}

func (r *rig) acquire(name, holder string, ttl time.Duration, preempt bool) store.Lease {
	r.Helper()
	l, err := r.s.Acquire(r.ctx, name, store.Holder{ID: holder, Address: "http://" + holder, Secret: holder + "'s"}, ttl, preempt)
	r.ok(err)
	return l
}

func (r *rig) drainFence() store.Fence {
	r.Helper()
	if r.fence == (store.Fence{}) {
		r.fence = r.acquire("drain", "drainer", time.Hour, true).Fence
	}
	return r.fence
}

func (r *rig) claim(target string, after int64, limit int) []store.Row {
	r.Helper()
	rows, err := r.s.Claim(r.ctx, r.drainFence(), queue(target), after, limit)
	r.ok(err)
	return rows
}

// complete removes the first n rows of a queue.
func (r *rig) complete(target string, n int) {
	r.Helper()
	r.ok(r.s.Complete(r.ctx, r.drainFence(), queue(target), r.claim(target, 0, n)[n-1].Position))
}

func (r *rig) wantRows(rows []store.Row, ids ...string) {
	r.Helper()
	if !slices.EqualFunc(rows, ids, func(row store.Row, id string) bool { return row.Err == nil && row.Envelope.ID == id }) {
		r.Fatalf("got the rows %.999s, want %.999s", fmt.Sprint(rows), fmt.Sprint(ids))
	}
}

func (r *rig) wantQueue(target string, ids ...string) {
	r.Helper()
	r.wantRows(r.claim(target, 0, roomy), ids...)
}

func (r *rig) backlogs() []store.Backlog {
	r.Helper()
	backlogs, err := r.s.Backlogs(r.ctx)
	r.ok(err)
	return backlogs
}

func (r *rig) await(what string, changed <-chan struct{}) {
	r.Helper()
	select {
	case <-changed:
	case <-r.ctx.Done():
		r.Fatalf("%s was not reported", what)
	}
}

func same(a, b transport.Envelope) bool {
	return a.ID == b.ID && a.Subject == b.Subject && slices.Equal(a.Payload, b.Payload) && maps.Equal(a.Headers, b.Headers)
}
