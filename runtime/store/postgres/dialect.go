package postgres

import (
	"context"
	"database/sql"
	"fmt"
	"sync"
	"time"

	"github.com/bridgectl/bridgectl/clock"
	"github.com/bridgectl/bridgectl/runtime/store/internal/sqlstore"
)

type dialect struct {
	db    *sql.DB
	clock clock.Clock
	self  string // tells our own notifications from others'

	listener      sync.WaitGroup
	stopListening context.CancelFunc
}

func (d *dialect) Reader() *sql.DB { return d.db }

func (d *dialect) Read(ctx context.Context, f func(context.Context, sqlstore.Querier) error) error {
	return f(ctx, d.db)
}

// Transact is always durable. A drainer outlives the server's crash, and would not
// come back for rows that it has seen removed.
func (d *dialect) Transact(ctx context.Context, _ bool, f func(context.Context, *sql.Tx) error) error {
	tx, err := d.db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	return sqlstore.Finish(tx, f(ctx, tx))
}

func (*dialect) ForUpdate() string { return " FOR UPDATE" }

func (*dialect) ForKeyShare() string { return " FOR KEY SHARE" }

func (*dialect) Now(ctx context.Context, q sqlstore.Querier) (now time.Time, err error) {
	err = q.QueryRowContext(ctx, `SELECT clock_timestamp()`).Scan(&now)
	return now, err
}

// Insert is one statement, since round trips are most of what an append costs.
func (d *dialect) Insert(ctx context.Context, tx *sql.Tx, queue, position int64, rows []sqlstore.Row, topic string) error {
	keys, messages := make([][]byte, len(rows)), make([][]byte, len(rows))
	for i, row := range rows {
		keys[i], messages[i] = row.Key, row.Message
	}
	_, err := tx.ExecContext(ctx, `
		WITH rows AS (
			INSERT INTO bridgectl_outbox (position, time, message)
			SELECT $2::bigint + n - 1, (SELECT (extract(epoch FROM now()) * 1e6)::bigint), message FROM unnest($4::bytea[]) WITH ORDINALITY AS m (message, n)
		), keys AS (
			INSERT INTO bridgectl_keys (queue, key, position)
			SELECT $1::bigint, key, $2::bigint + n - 1 FROM unnest($3::bytea[]) WITH ORDINALITY AS k (key, n) WHERE key IS NOT NULL
			ON CONFLICT (queue, key) DO UPDATE SET position = excluded.position
		), queue AS (
			UPDATE bridgectl_queues SET last = last + cardinality($4::bytea[]) WHERE id = $1::bigint
		)
		SELECT pg_notify('bridgectl', $5)`, queue, position, keys, messages, d.self+" "+topic)
	return err
}

// AppendLone implements [sqlstore.LoneAppender]. If the update has to wait for another
// append, the server tests last again, and finds it changed.
func (d *dialect) AppendLone(ctx context.Context, l sqlstore.Lone) (added bool, err error) {
	result, err := d.db.ExecContext(ctx, `
		WITH queue AS (
			UPDATE bridgectl_queues SET last = last + 1
			WHERE route = $1 AND target = $2 AND last = $3 AND last - done < $4
				AND (($5::text, $6::bigint) = ('', 0) OR EXISTS (SELECT FROM bridgectl_leases WHERE name = $5 AND token = $6 FOR KEY SHARE))
				AND (($10::text, $11::bigint) = ('', 0) OR EXISTS (SELECT FROM bridgectl_leases WHERE name = $10 AND token = $11))
				AND NOT EXISTS (
					SELECT FROM bridgectl_keys WHERE queue = id AND position > done
					AND key BETWEEN substr($7::bytea, 1, 8) AND substr($7::bytea, 1, 8) || decode('ffffffffffffffff', 'hex') OFFSET 0
				)
			RETURNING id, last
		), rows AS (
			INSERT INTO bridgectl_outbox (position, time, message) SELECT last, (extract(epoch FROM now()) * 1e6)::bigint, $8::bytea FROM queue
		), keys AS (
			INSERT INTO bridgectl_keys (queue, key, position) SELECT id, $7::bytea, last FROM queue WHERE $7::bytea IS NOT NULL
			ON CONFLICT (queue, key) DO UPDATE SET position = excluded.position
		)
		SELECT pg_notify('bridgectl', $9) FROM queue`,
		l.Queue.Route, l.Queue.Target, l.Last, l.MaxDepth, l.Fence.Name, l.Fence.Token, l.Key, l.Message, d.self+" "+l.Topic,
		l.Follower.Name, l.Follower.Token)
	if err != nil {
		return false, err
	}
	n, err := result.RowsAffected()
	return n == 1, err
}

// Keys looks each series up on its own, which the OFFSET ensures. Left to choose, the
// planner would scan a table that its statistics still take for empty.
func (*dialect) Keys(ctx context.Context, tx *sql.Tx, queue int64, series [][]byte) (*sql.Rows, error) {
	return tx.QueryContext(ctx, `
		SELECT key, position FROM unnest($2::bytea[]) AS series, LATERAL (
			SELECT key, position FROM bridgectl_keys
			WHERE queue = $1 AND key BETWEEN series AND series || decode('ffffffffffffffff', 'hex') OFFSET 0
		) AS found`, queue, series)
}

func (*dialect) Forget(ctx context.Context, tx *sql.Tx, queue int64, keys [][]byte) error {
	_, err := tx.ExecContext(ctx, `DELETE FROM bridgectl_keys WHERE queue = $1 AND key = ANY ($2::bytea[])`, queue, keys)
	return err
}

// slowestLink is the bytes a second at which a statement still arrives in time.
const slowestLink = 10 << 10

// Expect raises the limit on an idle transaction, since to the server a client is
// idle until all of a statement has arrived. A frozen instance then keeps its locks
// longer, though not beyond the time at which it would have given up.
func (d *dialect) Expect(ctx context.Context, tx *sql.Tx, size int) error {
	upload := time.Duration(size/slowestLink) * time.Second
	if upload < idleTimeout {
		return nil
	}
	limit := idleTimeout + upload
	if deadline, ok := ctx.Deadline(); ok {
		limit = min(limit, deadline.Sub(d.clock.Now()))
	}
	_, err := tx.ExecContext(ctx, `
		SELECT set_config('idle_in_transaction_session_timeout', $1::text, true)
		WHERE current_setting('idle_in_transaction_session_timeout')::interval BETWEEN '1ms' AND $1::text::interval`,
		fmt.Sprintf("%dms", limit.Milliseconds()))
	return err
}

// Check finds nothing: a connection that breaks is replaced on its own.
func (*dialect) Check() (outdated bool, err error) { return false, nil }

func (d *dialect) Announce(ctx context.Context, tx *sql.Tx, topic string) error {
	_, err := tx.ExecContext(ctx, `SELECT pg_notify('bridgectl', $1)`, d.self+" "+topic)
	return err
}

func (d *dialect) Close() error {
	d.stopListening()
	d.listener.Wait()
	return d.db.Close()
}
