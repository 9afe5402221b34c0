package storetest

import (
	"math"
	"slices"
	"time"

	"github.com/bridgectl/bridgectl/runtime/store"
)

func keepsEachQueueInOrder(r *rig) {
	r.wantQueue("a")
	r.add(entries("3", "1"), "b", "a", "b")
	r.add(entries("2"), "a", "b")
	r.wantTaken(store.Appending{Route: "another", Targets: []string{"z"}, MaxDepth: 1, Entries: entries("1")}, 1)
	rows := r.claim("a", 0, math.MaxInt)
	r.wantRows(rows, "3", "1", "2")
	r.wantRows(r.claim("a", rows[0].Position, 1), "1")
	r.wantRows(r.claim("a", rows[2].Position, 1))

	r.complete("a", 2)
	r.ok(r.s.Complete(r.ctx, r.fence, queue("a"), rows[0].Position)) // late, and so without effect
	r.wantQueue("a", "2")
	r.wantQueue("b", "3", "1", "2")
	r.complete("b", 3)

	got := r.backlogs()
	if len(got) != 3 || got[0].Route != "another" || got[1].Oldest <= 0 ||
		got[1] != (store.Backlog{Queue: queue("a"), Depth: 1, Oldest: got[1].Oldest, Last: rows[2].Position}) ||
		got[2] != (store.Backlog{Queue: queue("b"), Last: got[2].Last}) {
		r.Errorf("got the backlogs %+v", got)
	}
	if taken, err := r.s.Append(r.ctx, appending(entries("4"))); taken != 0 || err == nil {
		r.Errorf("with no target, took %d (%v)", taken, err)
	}
}

func boundsAClaim(r *rig) {
	large := entries("A", "B", "C")
	for i := range large {
		large[i].Envelope.Payload = make([]byte, 5<<19)
	}
	r.add(large, "a")
	rows := r.claim("a", 0, 3)
	r.wantRows(rows, "A", "B")
	r.wantRows(r.claim("a", rows[1].Position, 3), "C")
}

func takesWhatHasRoom(r *rig) {
	offer := func(want int, ids ...string) {
		r.Helper()
		r.wantTaken(store.Appending{Route: route, Targets: []string{"a", "b"}, MaxDepth: 3, Entries: entries(ids...)}, want)
	}
	offer(2, "1", "2")
	offer(3, "1", "3", "3", "4", "2") // a repeat needs no room, but overtakes nothing
	offer(0, "4")
	r.complete("a", 3)
	offer(0, "4") // the fullest queue counts
	r.complete("b", 1)
	offer(1, "4", "5")
	r.wantQueue("a", "4")
	r.wantQueue("b", "2", "3", "4")
	r.wantTaken(store.Appending{Route: route, Targets: []string{"b"}, MaxDepth: 1, Entries: entries("2", "5")}, 1) // over a lowered limit
}

// holdsALoneMessageToTheRules is for a store that has a shorter way for one message, and for a claim that goes on.
func holdsALoneMessageToTheRules(r *rig) {
	other := r.other()
	a := store.Appending{Fence: r.drainFence(), Route: route, Targets: []string{"a"}, MaxDepth: 5}
	offer := func(by *rig, id string, want int) {
		r.Helper()
		a.Entries = entries(id)
		by.wantTaken(a, want)
	}
	offer(r, "1", 1)
	offer(r, "X", 1)
	offer(other, "2", 1)
	offer(r, "2", 1)
	offer(r, "3", 1)
	offer(r, "3", 1)
	offer(r, "4", 1)
	offer(r, "5", 0)
	r.complete("a", 2)
	offer(r, "1", 1)
	r.wantQueue("a", "2", "3", "4", "1")

	first := r.claim("a", 0, 1)[0].Position
	other.acquire(a.Fence.Name, "b", time.Hour, true)
	a.Entries = entries("5")
	_, err := r.s.Append(r.ctx, a)
	r.wantFenced("append", err)
	_, err = r.s.Claim(r.ctx, a.Fence, queue("a"), first, 1)
	r.wantFenced("claim", err)
	other.wantQueue("a", "2", "3", "4", "1")
}

func handsOverOnlyWhatMayBeClaimed(r *rig) {
	follower, ok := r.s.(store.Follower)
	if !ok {
		r.Skip("the store is no Follower")
	}
	other := r.other()
	r.add(entries("1"), "a")
	// handed follows from the end of the queue while something happens.
	handed := func(meanwhile func()) (rows []store.Row) {
		next := follower.Follow(r.drainFence(), queue("a"), r.backlogs()[0].Last)
		meanwhile()
		for len(next) > 0 {
			rows = append(rows, <-next)
		}
		return rows
	}
	if rows := handed(func() { r.add(entries("2"), "a") }); rows != nil {
		r.wantRows(rows, "2")
		r.wantRows(r.claim("a", rows[0].Position-1, roomy), "2")
	}
	r.wantRows(handed(func() { r.add(entries("2"), "a") }))
	r.wantRows(handed(func() {
		other.add(entries("3"), "a")
		r.add(entries("4"), "a")
		r.add(entries("5"), "a")
	}))
	r.wantRows(handed(func() {
		other.drainFence()
		r.add(entries("6"), "a")
	}))
	other.wantQueue("a", "1", "2", "3", "4", "5", "6")
}

func storesAKeyOnce(r *rig) {
	r.add(entries("1", "X", "1", "X"), "a", "b")
	r.other().add(entries("1", "X", "2"), "a", "b")
	r.wantQueue("a", "1", "X", "X", "X", "2")

	r.complete("a", 5)
	r.add(entries("1"), "a", "b") // each queue is judged alone
	r.wantQueue("a", "1")
	r.wantQueue("b", "1", "X", "X", "X", "2")

	r.complete("a", 1)
	r.complete("b", 4)
	r.add(entries("1", "2"), "a", "b")
	r.add(entries("1"), "a", "b")
	r.wantQueue("a", "1", "2")
	r.wantQueue("b", "2", "1")
}

func comparesWithTheLatestOfASeries(r *rig) {
	ids := []string{"lamp:on", "lamp:on", "fan:off", "lamp:off", "lamp:on", "fan:off", "lamp:on", "lamp:off"}
	r.add(entries(ids...), "together")
	for _, id := range ids {
		r.add(entries(id), "apart")
	}
	for _, target := range []string{"together", "apart"} {
		r.add(entries("lamp:off", "lamp:on"), target)
		r.wantQueue(target, "lamp:on", "fan:off", "lamp:off", "lamp:on", "lamp:off", "lamp:on")
		r.complete(target, 5)
		r.add(entries("lamp:on", "fan:off", "lamp:off", "lamp:on"), target)
		r.wantQueue(target, "lamp:on", "fan:off", "lamp:off", "lamp:on")
	}
}

func keepsLiveKeys(r *rig) {
	ids := numbered("n", 4200) // enough for a store to clear out the keys of delivered rows
	r.add(entries(ids[0]), "other")
	r.add(entries(ids...), "a")
	r.complete("a", 1)
	r.add(entries(ids[0]), "a")
	r.complete("a", len(ids)-2)
	last := ids[len(ids)-1]
	r.add(entries(ids[0], ids[1], last), "a")
	r.wantQueue("a", last, ids[0], ids[1])
	r.add(entries(ids[0]), "other")
	r.wantQueue("other", ids[0])
}

// refusesUnknownPositions plays a drainer whose store was restored from a backup.
func refusesUnknownPositions(r *rig) {
	r.add(entries("1"), "a")
	beyond := r.backlogs()[0].Last + 1
	for _, q := range []store.Queue{queue("a"), queue("none")} {
		_, err := r.s.Claim(r.ctx, r.drainFence(), q, beyond, 1)
		r.wantFenced("claim", err)
		r.wantFenced("complete", r.s.Complete(r.ctx, r.fence, q, beyond))
	}
	r.wantQueue("a", "1")
	if slices.ContainsFunc(r.backlogs(), func(b store.Backlog) bool { return b.Target == "none" }) {
		r.Error("a refusal made a queue")
	}
}
