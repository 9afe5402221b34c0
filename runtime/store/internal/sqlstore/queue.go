package sqlstore

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"slices"
	"time"

	"github.com/bridgectl/bridgectl/runtime/store"
)

// A queue holds the rows whose positions are above done, up to last. Its
// positions start at its ID times span, so one table keeps each queue together.
//
// Appends take their positions under the queue's lock. So positions become
// visible in order, and a reader who has passed one has missed none before it.
type queue struct {
	id, done, last int64
	swept          int64 // how far its keys have been removed
}

const span = 1 << 47

// fencedQueue checks a fence, with a lock on its lease, and reads a queue: the zero one if there is none.
func fencedQueue(ctx context.Context, from Querier, f store.Fence, name store.Queue, lock string) (q queue, err error) {
	err = from.QueryRowContext(ctx, `
		SELECT coalesce(id, 0), coalesce(done, 0), coalesce(last, 0), coalesce(swept, 0)
		FROM (`+selectFence+lock+`) AS fence LEFT JOIN bridgectl_queues ON route = $3 AND target = $4`, f.Name, f.Token, name.Route, name.Target).
		Scan(&q.id, &q.done, &q.last, &q.swept)
	return q, fenced(err)
}

// lockQueue makes the queue if it is new.
func (t txn) lockQueue(ctx context.Context, name store.Queue) (q queue, err error) {
	err = t.QueryRowContext(ctx, `SELECT id, done, last, swept FROM bridgectl_queues WHERE route = $1 AND target = $2`+t.ForUpdate(), name.Route, name.Target).
		Scan(&q.id, &q.done, &q.last, &q.swept)
	if !errors.Is(err, sql.ErrNoRows) {
		return q, err
	}
	// If another process takes the ID first, this adds nothing, and the next round sees why.
	const add = `INSERT INTO bridgectl_queues (id, route, target, done, last, swept)
		SELECT id, $1, $2, id * $3, id * $3, id * $3 FROM (SELECT coalesce(max(id), 0) + 1 AS id FROM bridgectl_queues) AS next
		WHERE true ON CONFLICT DO NOTHING`
	if _, err := t.ExecContext(ctx, add, name.Route, name.Target, int64(span)); err != nil {
		return q, err
	}
	return t.lockQueue(ctx, name)
}

// Backlogs implements [store.Outbox].
func (s *Store) Backlogs(ctx context.Context) (backlogs []store.Backlog, err error) {
	d, err := s.dialect(ctx)
	if err != nil {
		return nil, err
	}
	now, err := d.Now(ctx, d.Reader())
	if err != nil {
		return nil, err
	}
	rows, err := d.Reader().QueryContext(ctx, `
		SELECT route, target, last - done, last, coalesce((SELECT time FROM bridgectl_outbox WHERE position = done + 1), $1)
		FROM bridgectl_queues`, now.UnixMicro())
	err = each(rows, err, func() error {
		var (
			b      store.Backlog
			stored int64
		)
		err := rows.Scan(&b.Route, &b.Target, &b.Depth, &b.Last, &stored)
		b.Oldest = max(now.Sub(time.UnixMicro(stored)), 0).Truncate(time.Microsecond)
		backlogs = append(backlogs, b)
		return err
	})
	slices.SortFunc(backlogs, func(a, b store.Backlog) int {
		return cmp.Or(cmp.Compare(a.Route, b.Route), cmp.Compare(a.Target, b.Target))
	})
	return backlogs, err
}
