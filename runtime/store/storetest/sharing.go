package storetest

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/bridgectl/bridgectl/internal/wait"
	"github.com/bridgectl/bridgectl/runtime/store"
)

func reportsChanges(r *rig) {
	for _, watcher := range []*rig{r, r.other()} {
		if watcher != r && r.s.Local() {
			return
		}
		r.ok(watcher.s.Open(r.ctx))
		// A store may report everything once, when it begins to listen.
		for range 2 {
			appended, released := watcher.s.Changed(store.Appended, route), watcher.s.Changed(store.Released, "a job")
			r.add(entries("X"), "a")
			r.await("an append", appended)
			r.ok(r.s.Release(r.ctx, r.acquire("a job", "a", time.Hour, false).Fence))
			r.await("a release", released)
		}
		completed := r.s.Changed(store.Completed, route)
		r.complete("a", 1)
		r.await("a completion", completed)
	}
}

// fencesAnAppendUnderWay checks that nothing is added under a token once the next is given out.
func fencesAnAppendUnderWay(r *rig) {
	rival := r.other()
	for range 10 {
		a := appending(entries(numbered("N", 200)...), "a")
		a.Fence = r.acquire("job", "a", time.Hour, true).Fence
		going, ended := r.s.Changed(store.Appended, route), make(chan error, 1)
		go func() {
			var err error
			for i := 0; i < 3 && err == nil; i++ {
				_, err = r.s.Append(r.ctx, a)
			}
			ended <- err
		}()
		r.await("an append", going)
		rival.acquire("job", "b", time.Hour, true)
		before := rival.backlogs()
		if err := <-ended; err != nil {
			r.wantFenced("append", err)
		}
		if !slices.EqualFunc(before, rival.backlogs(), func(a, b store.Backlog) bool { return a.Last == b.Last }) {
			r.Fatal("rows were added under a token that had passed on")
		}
	}
}

func missesNoAppend(r *rig) {
	const each = 30
	var (
		appenders sync.WaitGroup
		appended  wait.Signal
		handles   = []*rig{r, r.other()}
		want      = map[string][]string{}
	)
	defer appenders.Wait()
	for i, name := range []string{"w", "x", "y", "z"} {
		ids, targets := numbered(name+" ", each), []string{"a", "b"}
		want[name] = ids
		if i >= 2 {
			slices.Reverse(targets)
		}
		appenders.Go(func() {
			for _, id := range ids {
				if _, err := handles[i%2].s.Append(r.ctx, appending(entries(id, "shared"), targets...)); err != nil {
					r.Error(err)
				}
				appended.Notify()
			}
		})
	}

	got, after := map[string][]string{}, int64(0)
	for n := 0; n < 4*each && !r.Failed(); {
		next := appended.Next()
		rows := r.claim("a", after, 7)
		if len(rows) == 0 {
			r.await("the rest", next)
		}
		for _, row := range rows {
			after = row.Position
			if name, _, own := strings.Cut(row.Envelope.ID, " "); own {
				got[name] = append(got[name], row.Envelope.ID)
				n++
			}
		}
		r.ok(r.s.Complete(r.ctx, r.fence, queue("a"), after))
	}
	if fmt.Sprint(got) != fmt.Sprint(want) {
		r.Errorf("got %v, want %v", got, want)
	}
	if n := len(r.claim("b", 0, roomy)); n != 4*each+1 {
		r.Errorf("the queue that nobody drains has %d rows, want the shared one once", n)
	}
}

func opensFromManyAtOnce(r *rig) {
	var (
		handles sync.WaitGroup
		leases  [6]store.Lease
		errs    [2 * len(leases)]error
	)
	for i := range leases {
		s, name := r.other().s, fmt.Sprint(i)
		handles.Go(func() {
			leases[i], errs[2*i] = s.Acquire(r.ctx, "job", store.Holder{ID: name}, time.Hour, false)
			_, errs[2*i+1] = s.Append(r.ctx, appending(entries(name), name))
		})
	}
	handles.Wait()
	r.ok(errors.Join(errs[:]...))
	for i, l := range leases {
		r.wantQueue(fmt.Sprint(i), fmt.Sprint(i))
		if l.Fence != leases[0].Fence || l.Holder != leases[0].Holder {
			r.Errorf("the lease is both %+v and %+v", leases[0], l)
		}
	}
}
