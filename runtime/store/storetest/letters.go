package storetest

import (
	"slices"
	"strconv"
	"time"

	"github.com/bridgectl/bridgectl/runtime/store"
	"github.com/bridgectl/bridgectl/transport"
)

func (r *rig) swap(remove []int64, add ...store.Letter) []int64 {
	r.Helper()
	ids, err := r.s.Swap(r.ctx, remove, add...)
	r.ok(err)
	return ids
}

func (r *rig) list(q store.Query) []store.Letter {
	r.Helper()
	letters, err := r.s.List(r.ctx, q)
	r.ok(err)
	return letters
}

func keepsAnyBytes(r *rig) {
	var every []byte
	for b := range 256 {
		every = append(every, byte(b))
	}
	odd, when := string(every), time.UnixMicro(1_700_000_000_123_456)
	messages := []transport.Envelope{
		{},
		{ID: odd, Subject: odd, Payload: every, Headers: map[string]string{odd: odd, "": "", "A": "1", "a": "2"}},
		{Payload: slices.Repeat(every, 4096)},
	}
	for _, m := range messages {
		r.add([]store.Entry{{Envelope: m}}, "it's \"é\"")
		r.swap(nil, store.Letter{Route: route, Target: "a", Envelope: m, Reason: odd, Time: when})
	}
	r.ok(r.s.Close()) // and the next call connects again

	if rows := r.claim("it's \"é\"", 0, 9); !slices.EqualFunc(rows, messages, func(row store.Row, m transport.Envelope) bool { return same(row.Envelope, m) }) {
		r.Error("the outbox changed a message")
	}
	if !slices.EqualFunc(r.list(store.Query{}), messages, func(l store.Letter, m transport.Envelope) bool {
		return same(l.Envelope, m) && l.Route == route && l.Target == "a" && l.Time.Equal(when) && (l.Reason == odd || l.Reason == strconv.Quote(odd))
	}) {
		r.Error("a letter was changed")
	}
}

func swapsAndSelectsLetters(r *rig) {
	ids := r.swap(nil, store.Letter{Route: "x"}, store.Letter{Route: "y"}, store.Letter{Route: "x"}, store.Letter{Route: "gone"})
	r.swap(ids[3:])
	ids = append(ids, r.swap([]int64{ids[1], ids[3]}, store.Letter{Route: "y"})...)
	if !slices.IsSorted(ids) || ids[4] == ids[3] {
		r.Fatalf("the IDs %v do not rise", ids)
	}
	a, b, c := ids[0], ids[2], ids[4]
	for _, test := range []struct {
		q    store.Query
		want []int64
	}{
		{store.Query{}, []int64{a, b, c}},
		{store.Query{Route: "x"}, []int64{a, b}},
		{store.Query{Route: "gone"}, nil},
		{store.Query{IDs: []int64{c, ids[1], a}}, []int64{a, c}},
		{store.Query{IDs: []int64{a, c}, Route: "y"}, []int64{c}},
		{store.Query{After: a, Limit: 1}, []int64{b}},
		{store.Query{Limit: -1}, []int64{a, b, c}},
	} {
		if got := r.list(test.q); !slices.EqualFunc(got, test.want, func(l store.Letter, id int64) bool { return l.ID == id }) {
			r.Errorf("%+v: got %v, want the IDs %v", test.q, got, test.want)
		}
	}
}
