package storetest

import (
	"testing"
	"time"

	"github.com/bridgectl/bridgectl/runtime/store"
	"github.com/bridgectl/bridgectl/transport"
)

var letter = store.Letter{
	Route: route, Target: "a", Reason: "refused", Time: time.UnixMicro(1_700_000_000_000_000),
	Envelope: transport.Envelope{ID: "id", Subject: "subject", Payload: []byte("\x00\xff"), Headers: map[string]string{"name": "value"}},
}

// Fill puts some of everything in an empty store, so that it can be kept as the
// fixture of its schema's version.
func Fill(t *testing.T, s store.Store) {
	r := newRig(t, func() store.Store { return s })
	r.swap(r.swap(nil, letter, letter)[1:])
	r.add(entries("1", "2", "X"), "a", "b")
	r.complete("a", 1)
	r.ok(s.Renew(r.ctx, r.fence, 100*365*24*time.Hour))
}

// CheckFilled checks that a store has all that [Fill] put there, and goes on from it.
func CheckFilled(t *testing.T, s store.Store) {
	r := newRig(t, func() store.Store { return s })
	got := r.list(store.Query{})
	if len(got) != 1 || got[0].Route != letter.Route || got[0].Target != letter.Target || got[0].Reason != letter.Reason ||
		!got[0].Time.Equal(letter.Time) || !same(got[0].Envelope, letter.Envelope) {
		t.Fatalf("got the letters %+v", got)
	}
	if id := r.swap(nil, letter)[0]; id <= got[0].ID+1 {
		t.Errorf("the letter ID %d was used twice", id)
	}
	r.fence = r.wantHolder("drain", "drainer").Fence
	r.add(entries("2", "3"), "a", "b")
	r.wantQueue("a", "2", "X", "3")
	r.wantQueue("b", "1", "2", "X", "3")
}
