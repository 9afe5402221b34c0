package postgres

import (
	"context"
	"database/sql"
	"sync"
	"time"

	"github.com/bridgectl/bridgectl/runtime/store/internal/sqlstore"
)

type dialect struct {
	db   *sql.DB
	self string // tells our own notifications from others'

	listener      sync.WaitGroup
	stopListening context.CancelFunc
}

func (d *dialect) Reader() *sql.DB { return d.db }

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

// Stored looks each key up on its own. Left to choose, the planner would scan a
// table that its statistics still take for empty.
func (*dialect) Stored(ctx context.Context, tx *sql.Tx, queue, after int64, keys [][]byte) (*sql.Rows, error) {
	return tx.QueryContext(ctx, `
		SELECT wanted FROM unnest($3::bytea[]) AS wanted
		WHERE (SELECT position FROM bridgectl_keys WHERE queue = $1 AND key = wanted) > $2`, queue, after, keys)
}

func (d *dialect) Announce(ctx context.Context, tx *sql.Tx, topic string) error {
	_, err := tx.ExecContext(ctx, `SELECT pg_notify('bridgectl', $1)`, d.self+" "+topic)
	return err
}

func (d *dialect) Close() error {
	d.stopListening()
	d.listener.Wait()
	return d.db.Close()
}
