package sqlstore

import (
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
	targets := slices.Compact(slices.Sorted(slices.Values(a.Targets))) // in order, so that no two appends wait for each other
	err = s.transact(ctx, true, func(ctx context.Context, t txn) (err error) {
		if a.Fence != (store.Fence{}) {
			if err := t.holdFence(ctx, a.Fence); err != nil {
				return err
			}
		}
		var queues []queue
		room := a.MaxDepth
		for _, target := range targets {
			q, err := t.lockQueue(ctx, store.Queue{Route: a.Route, Target: target})
			if err != nil {
				return err
			}
			queues, room = append(queues, q), min(room, a.MaxDepth-(q.last-q.done))
		}
		stored, err := t.storedKeys(ctx, queues, a.Entries)
		if err != nil {
			return err
		}
		var rows []Row
		if rows, taken = fresh(a.Entries, stored, room); len(rows) == 0 {
			return nil
		}
		for _, q := range queues {
			if err := t.Insert(ctx, t.Tx, q.id, q.last+1, rows, topic(store.Appended, a.Route)); err != nil {
				return err
			}
		}
		t.changed(store.Appended, a.Route)
		return nil
	})
	if err != nil {
		return 0, err
	}
	return taken, nil
}

func keyOf(e *store.Entry) []byte {
	if e.Key == (store.Key{}) {
		return nil
	}
	return e.Key[:]
}

// storedKeys returns those of the entries' keys that one of the queues still holds.
func (t txn) storedKeys(ctx context.Context, queues []queue, entries []store.Entry) (map[store.Key]bool, error) {
	var keys [][]byte
	for i := range entries {
		if key := keyOf(&entries[i]); key != nil {
			keys = append(keys, key)
		}
	}
	stored := make(map[store.Key]bool, len(keys))
	for _, q := range queues {
		if keys == nil || q.last == q.done {
			continue
		}
		rows, err := t.Stored(ctx, t.Tx, q.id, q.done, keys)
		err = each(rows, err, func() error {
			var key []byte
			if err := rows.Scan(&key); err != nil {
				return err
			}
			stored[store.Key(key)] = true // it is one that was asked for
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	return stored, nil
}

// fresh returns the rows for as many entries as there is room for, less the repeats.
func fresh(entries []store.Entry, stored map[store.Key]bool, room int64) (rows []Row, taken int) {
	for ; taken < len(entries); taken++ {
		e := &entries[taken]
		if stored[e.Key] {
			continue
		}
		if int64(len(rows)) >= room {
			break
		}
		rows, stored[e.Key] = append(rows, Row{keyOf(e), store.Encode(e.Envelope)}), keyOf(e) != nil
	}
	return rows, taken
}
