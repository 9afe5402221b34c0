package storetest

import (
	"time"

	"github.com/bridgectl/bridgectl/runtime/store"
)

func (r *rig) wantHolder(name, id string) store.Lease {
	r.Helper()
	l, err := r.s.Lease(r.ctx, name)
	r.ok(err)
	if id == "" && l.Left != 0 || id != "" && (l.Left <= 0 || l.Holder != store.Holder{ID: id, Address: "http://" + id, Secret: id + "'s"}) {
		r.Fatalf("got %+v, want it held by %q", l, id)
	}
	return l
}

func hasOneHolder(r *rig) {
	other := r.other()
	r.wantHolder("job", "")
	first := r.acquire("job", "a", time.Hour, false)
	if l := other.acquire("job", "b", time.Hour, false); l.Fence != first.Fence || l.Holder != first.Holder || l.Left <= 0 {
		r.Errorf("a rival got %+v, want %+v", l, first)
	}
	other.acquire("another job", "b", time.Hour, false)
	other.wantHolder("another job", "b")

	r.ok(r.s.Renew(r.ctx, first.Fence, 0))
	if l := other.wantHolder("job", ""); l.Holder != first.Holder {
		r.Errorf("an expired lease is %+v, want it to name its last holder", l)
	}
	r.ok(r.s.Renew(r.ctx, first.Fence, 3*time.Hour)) // nobody took it meanwhile
	if l := other.wantHolder("job", "a"); l.Fence != first.Fence || l.Left.Round(time.Hour) != 3*time.Hour {
		r.Errorf("after a renewal, got %+v", l)
	}
}

func fencesAnOldToken(r *rig) {
	other := r.other()
	r.add(entries("1"), "a")
	for _, test := range []struct {
		name, next string
		ttl        time.Duration
		preempt    bool
	}{
		{"expired", "b", 0, false},
		{"preempted", "b", time.Hour, true},
		{"acquired again", "a", time.Hour, false},
		{"released", "b", time.Hour, false},
	} {
		old := r.acquire(test.name, "a", test.ttl, false).Fence
		if test.name == "released" {
			r.ok(r.s.Release(r.ctx, old))
			r.wantRefused(old)
		}
		next := other.acquire(test.name, test.next, time.Hour, test.preempt)
		if next.Token <= old.Token {
			r.Errorf("%s: the token went from %d to %d", test.name, old.Token, next.Token)
		}
		r.wantRefused(old)
		r.ok(r.s.Release(r.ctx, old))
		r.wantHolder(test.name, test.next)
		r.ok(other.s.Renew(r.ctx, next.Fence, time.Hour))
	}
	r.wantRefused(store.Fence{Name: "never acquired"})
	r.wantQueue("a", "1")
}

func (r *rig) wantRefused(f store.Fence) {
	r.Helper()
	a := appending(entries("stale"), "a")
	a.Fence = f
	_, err := r.s.Append(r.ctx, a)
	r.wantFenced(f.Name+": append", err)
	_, err = r.s.Claim(r.ctx, f, queue("a"), 0, 1)
	r.wantFenced(f.Name+": claim", err)
	r.wantFenced(f.Name+": complete", r.s.Complete(r.ctx, f, queue("a"), r.backlogs()[0].Last))
	r.wantFenced(f.Name+": renew", r.s.Renew(r.ctx, f, time.Hour))
}
