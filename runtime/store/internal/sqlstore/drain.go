package sqlstore

import (
	"context"
	"fmt"
	"math"

	"github.com/bridgectl/bridgectl/runtime/store"
)

// claimBytes ends a claim of large messages early.
const claimBytes = 4 << 20

// Claim implements [store.Outbox].
func (s *Store) Claim(ctx context.Context, f store.Fence, name store.Queue, after int64, limit int) (claimed []store.Row, err error) {
	d, err := s.dialect(ctx)
	if err != nil {
		return nil, err
	}
	err = d.Read(ctx, func(ctx context.Context, from Querier) (err error) {
		claimed, err = claim(ctx, from, f, name, after, limit)
		return err
	})
	return claimed, err
}

func claim(ctx context.Context, from Querier, f store.Fence, name store.Queue, after int64, limit int) (claimed []store.Row, err error) {
	// The usual claim goes on from the last, and finds rows. That takes one query.
	if after > 0 {
		claimed, err = readRows(ctx, from, whileFenceHolds, after, after+int64(min(limit, math.MaxInt32)), f.Name, f.Token, name.Route, name.Target)
		if claimed != nil || err != nil {
			return claimed, err
		}
	}
	q, err := fencedQueue(ctx, from, f, name, "")
	if err != nil {
		return nil, err
	}
	if after = max(after, q.done); after > q.last {
		return nil, errRewound
	}
	// A range is quick under any plan, as a LIMIT is not. It is empty only if
	// somebody has deleted rows, which must not hide those behind them.
	for limit > 0 && after < q.last && claimed == nil && err == nil {
		through := after + min(int64(limit), q.last-after)
		claimed, err = readRows(ctx, from, inRange, after, through)
		after = through
	}
	return claimed, err
}

// The conditions of readRows.
const (
	inRange         = `position > $1 AND position <= $2`
	whileFenceHolds = inRange + `
		AND EXISTS (SELECT 1 FROM bridgectl_leases WHERE name = $3 AND token = $4)
		AND EXISTS (SELECT 1 FROM bridgectl_queues WHERE route = $5 AND target = $6 AND done <= $1 AND last > $1)`
)

func readRows(ctx context.Context, from Querier, condition string, args ...any) (claimed []store.Row, err error) {
	rows, err := from.QueryContext(ctx, `SELECT position, message FROM bridgectl_outbox WHERE `+condition+` ORDER BY position`, args...)
	size := 0
	err = each(rows, err, func() error {
		var (
			row     store.Row
			message []byte
		)
		if err := rows.Scan(&row.Position, &message); err != nil {
			return err
		}
		row.Envelope, row.Err = store.Decode(message)
		if claimed, size = append(claimed, row), size+len(message); size >= claimBytes {
			return errEnough
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return claimed, nil
}

// errRewound makes a drainer start over, since its positions mean other rows now.
var errRewound = fmt.Errorf("the store has gone back to an earlier state: %w", store.ErrFenced)

// sweepAfter is how many keys of delivered rows are worth a pass over a queue's keys.
const sweepAfter = 4096

// Complete implements [store.Outbox].
func (s *Store) Complete(ctx context.Context, f store.Fence, name store.Queue, through int64) error {
	return s.transact(ctx, false, func(ctx context.Context, t txn) error {
		q, err := fencedQueue(ctx, t.Tx, f, name, t.ForKeyShare())
		switch {
		case err != nil || through <= q.done:
			return err
		case through > q.last:
			return errRewound
		}
		if _, err := t.ExecContext(ctx, `DELETE FROM bridgectl_outbox WHERE position > $1 AND position <= $2`, q.done, through); err != nil {
			return err
		}
		// Keys are in no order, so to remove each with its row would cost a page apiece.
		// They wait until they outnumber those in use, and then go in one pass.
		if through-q.swept >= max(sweepAfter, q.last-through) {
			if _, err := t.lockQueue(ctx, name); err != nil { // or this and an append could each wait for a key of the other's
				return err
			}
			if _, err := t.ExecContext(ctx, `DELETE FROM bridgectl_keys WHERE queue = $1 AND position <= $2`, q.id, through); err != nil {
				return err
			}
			q.swept = through
		}
		// Only from here on must an append wait.
		if _, err := t.ExecContext(ctx, `UPDATE bridgectl_queues SET done = $2, swept = $3 WHERE id = $1 AND done < $2`, q.id, through, q.swept); err != nil {
			return err
		}
		t.changed(store.Completed, name.Route) // those who wait for room elsewhere can poll
		return nil
	})
}
