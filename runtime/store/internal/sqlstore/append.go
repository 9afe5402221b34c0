package sqlstore

import (
	"bytes"
	"context"
	"errors"
	"slices"

	"github.com/bridgectl/bridgectl/runtime/store"
)

// Append implements [store.Outbox].
func (s *Store) Append(ctx context.Context, a store.Appending) (taken int, err error) {
	if len(a.Targets) == 0 {
		return 0, errors.New("an append needs a target")
	}
	d, err := s.dialect(ctx)
	if err != nil {
		return 0, err
	}
	switch added, err := s.appendLone(ctx, d, a); {
	case err != nil:
		return 0, err
	case added:
		return 1, nil
	}
	targets := slices.Compact(slices.Sorted(slices.Values(a.Targets))) // in order, so that no two appends wait for each other
	tails := make([]*tail, len(targets))
	err = s.transactOn(ctx, d, true, func(ctx context.Context, t txn) (err error) {
		if a.Fence != (store.Fence{}) {
			if err := t.holdFence(ctx, a.Fence); err != nil {
				return err
			}
		}
		for i, target := range targets {
			tails[i], err = t.lockTail(ctx, store.Queue{Route: a.Route, Target: target}, a.Entries)
			if err != nil {
				return err
			}
		}
		taken = distribute(a.Entries, tails, a.MaxDepth)
		for _, q := range tails {
			if err := t.write(ctx, q, a.Route); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return 0, err
	}
	for i, target := range targets {
		s.ends.Store(store.Queue{Route: a.Route, Target: target}, tails[i].end())
	}
	return taken, nil
}

// A tail is the end of a locked queue, with what an append is adding there. Of each
// series, only the latest row has a key that counts.
type tail struct {
	queue
	latest map[store.Series]keyed
	rows   []Row
	size   int
	stale  [][]byte // stored keys that no longer count
}

// A keyed is the key of the row at a position.
type keyed struct {
	key      store.Key
	position int64
}

// lockTail locks a queue, and finds its latest rows of the entries' series.
func (t txn) lockTail(ctx context.Context, name store.Queue, entries []store.Entry) (*tail, error) {
	locked, err := t.lockQueue(ctx, name)
	q := &tail{queue: locked, latest: make(map[store.Series]keyed, len(entries)), rows: make([]Row, 0, len(entries))}
	if err != nil || q.last == q.done {
		return q, err
	}
	var series [][]byte
	for i := range entries {
		if key := &entries[i].Key; *key != (store.Key{}) {
			series = append(series, key[:len(store.Series{})])
		}
	}
	if series == nil {
		return q, nil
	}
	slices.SortFunc(series, bytes.Compare)
	rows, err := t.Keys(ctx, t.Tx, q.id, slices.CompactFunc(series, bytes.Equal))
	return q, each(rows, err, func() error {
		var (
			key   []byte
			found keyed
		)
		if err := rows.Scan(&key, &found.position); err != nil {
			return err
		}
		copy(found.key[:], key)
		if found.position > q.done {
			q.latest[found.key.Series()] = found
		} else {
			q.stale = append(q.stale, key)
		}
		return nil
	})
}

// distribute gives entries to the queues that lack them, until one has no room.
func distribute(entries []store.Entry, tails []*tail, maxDepth int64) (taken int) {
	for i := range entries {
		e := &entries[i]
		if slices.ContainsFunc(tails, func(q *tail) bool { return q.end()-q.done >= maxDepth && !q.has(e.Key) }) {
			return i
		}
		message := store.Encode(e.Envelope)
		for _, q := range tails {
			if !q.has(e.Key) {
				q.add(&e.Key, message)
			}
		}
	}
	return len(entries)
}

func (q *tail) end() int64 { return q.last + int64(len(q.rows)) }

func (q *tail) has(key store.Key) bool {
	return key != store.Key{} && q.latest[key.Series()].key == key
}

func (q *tail) add(key *store.Key, message []byte) {
	row := Row{Message: message}
	if *key != (store.Key{}) {
		row.Key = key[:]
		switch earlier := q.latest[key.Series()]; {
		case earlier.position > q.last:
			q.rows[earlier.position-q.last-1].Key = nil
		case earlier.position > 0:
			q.stale = append(q.stale, slices.Clone(earlier.key[:]))
		}
		q.latest[key.Series()] = keyed{*key, q.end() + 1}
	}
	q.rows = append(q.rows, row)
	q.size += len(message)
}

// write stores what was added to a tail.
func (t txn) write(ctx context.Context, q *tail, route string) error {
	if len(q.rows) == 0 {
		return nil
	}
	if q.stale != nil {
		if err := t.Forget(ctx, t.Tx, q.id, q.stale); err != nil {
			return err
		}
	}
	if err := t.Expect(ctx, t.Tx, q.size); err != nil {
		return err
	}
	t.changed(store.Appended, route)
	return t.Insert(ctx, t.Tx, q.id, q.last+1, q.rows, topic(store.Appended, route))
}
