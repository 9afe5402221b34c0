package sqlite

import (
	"context"
	"database/sql"
	"encoding/hex"
	"errors"
	"time"

	"github.com/bridgectl/bridgectl/clock"
	"github.com/bridgectl/bridgectl/runtime/store/internal/sqlstore"
)

type dialect struct{ writer, reader *sql.DB }

func (d *dialect) Reader() *sql.DB { return d.reader }

func (d *dialect) Transact(ctx context.Context, durable bool, f func(context.Context, *sql.Tx) error) error {
	conn, err := d.writer.Conn(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	// Work on a local file is short, and to watch ctx would cost a goroutine a statement.
	ctx = context.WithoutCancel(ctx)
	level := `PRAGMA synchronous = NORMAL`
	if durable {
		level = `PRAGMA synchronous = FULL`
	}
	if _, err := conn.ExecContext(ctx, level); err != nil {
		return err
	}
	tx, err := conn.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	return sqlstore.Finish(tx, f(ctx, tx))
}

// ForUpdate is empty, since a transaction has the whole file.
func (*dialect) ForUpdate() string { return "" }

// ForKeyShare is empty for the same reason.
func (*dialect) ForKeyShare() string { return "" }

// Now is the machine's time, which all who can open the file share.
func (*dialect) Now(context.Context, sqlstore.Querier) (time.Time, error) {
	return clock.Real{}.Now(), nil
}

func (*dialect) Insert(ctx context.Context, tx *sql.Tx, queue, position int64, rows []sqlstore.Row, _ string) error {
	addRow, err := tx.PrepareContext(ctx, `INSERT INTO bridgectl_outbox (position, time, message) VALUES (?, ?, ?)`)
	if err != nil {
		return err
	}
	defer addRow.Close()
	addKey, err := tx.PrepareContext(ctx, `INSERT OR REPLACE INTO bridgectl_keys (queue, key, position) VALUES (?, ?, ?)`)
	if err != nil {
		return err
	}
	defer addKey.Close()
	now := clock.Real{}.Now().UnixMicro()
	for _, row := range rows {
		if _, err = addRow.ExecContext(ctx, position, now, row.Message); err == nil && row.Key != nil {
			_, err = addKey.ExecContext(ctx, queue, row.Key, position)
		}
		position++
		if err != nil {
			return err
		}
	}
	_, err = tx.ExecContext(ctx, `UPDATE bridgectl_queues SET last = ? WHERE id = ?`, position-1, queue)
	return err
}

func (*dialect) Stored(ctx context.Context, tx *sql.Tx, queue, after int64, keys [][]byte) (*sql.Rows, error) {
	list := []byte{'['} // in JSON, which can be one parameter
	for _, key := range keys {
		list = append(hex.AppendEncode(append(list, '"'), key), '"', ',')
	}
	list[len(list)-1] = ']'
	return tx.QueryContext(ctx, `SELECT key FROM bridgectl_keys WHERE queue = ? AND position > ? AND key IN (SELECT unhex(value) FROM json_each(?))`,
		queue, after, string(list))
}

// Announce does nothing: another process finds a change by its poll.
func (*dialect) Announce(context.Context, *sql.Tx, string) error { return nil }

func (d *dialect) Close() error { return errors.Join(d.reader.Close(), d.writer.Close()) }
