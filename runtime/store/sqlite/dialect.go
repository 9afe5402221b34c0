package sqlite

import (
	"context"
	"database/sql"
	"encoding/hex"
	"errors"
	"log/slog"
	"os"
	"sync/atomic"
	"time"

	"github.com/bridgectl/bridgectl/clock"
	"github.com/bridgectl/bridgectl/runtime/store/internal/sqlstore"
)

type dialect struct {
	writer, reader *sql.DB
	log            *slog.Logger

	path        string
	opened      files // as they were when it was opened; none until then
	overwritten atomic.Bool
	refusal     error // why it can be used no more

	// Holding the writer's connection guards these.
	written     os.FileInfo // the database, as the last transaction left it
	dataVersion int64       // which another process's commit changes
	othersWrote time.Time   // when another process last changed the log
}

func (d *dialect) Reader() *sql.DB { return d.reader }

// Read borrows the writer's connection if that is free, since it has the latest pages
// at hand. After each commit, any other has to read all of its pages again.
func (d *dialect) Read(ctx context.Context, f func(context.Context, sqlstore.Querier) error) error {
	db := d.writer
	if db.Stats().InUse > 0 {
		db = d.reader
	}
	conn, err := db.Conn(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	return f(context.WithoutCancel(ctx), conn) // as in Transact
}

func (d *dialect) Transact(ctx context.Context, durable bool, f func(context.Context, *sql.Tx) error) error {
	conn, err := d.writer.Conn(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	// Work on a local file is short, and to watch ctx would cost a goroutine a statement.
	ctx = context.WithoutCancel(ctx)
	if err := d.checkOverwritten(ctx, conn); err != nil {
		return err
	}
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
	err = d.noteOthers(ctx, tx)
	if err == nil {
		err = f(ctx, tx)
	}
	if err := sqlstore.Finish(tx, err); err != nil {
		return err
	}
	return d.checkCommitted()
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
	const (
		addRow = `INSERT INTO bridgectl_outbox (position, time, message) VALUES (?, ?, ?)`
		addKey = `INSERT OR REPLACE INTO bridgectl_keys (queue, key, position) VALUES (?, ?, ?)`
	)
	now := clock.Real{}.Now().UnixMicro()
	for _, row := range rows {
		_, err := tx.ExecContext(ctx, addRow, position, now, row.Message)
		if err == nil && row.Key != nil {
			_, err = tx.ExecContext(ctx, addKey, queue, row.Key, position)
		}
		if err != nil {
			return err
		}
		position++
	}
	_, err := tx.ExecContext(ctx, `UPDATE bridgectl_queues SET last = ? WHERE id = ?`, position-1, queue)
	return err
}

func (*dialect) Keys(ctx context.Context, tx *sql.Tx, queue int64, series [][]byte) (*sql.Rows, error) {
	return tx.QueryContext(ctx, `
		SELECT k.key, position FROM json_each(?) CROSS JOIN bridgectl_keys AS k
		WHERE queue = ? AND k.key BETWEEN unhex(value) AND unhex(value || 'ffffffffffffffff')`, hexList(series), queue)
}

func (*dialect) Forget(ctx context.Context, tx *sql.Tx, queue int64, keys [][]byte) error {
	_, err := tx.ExecContext(ctx, `DELETE FROM bridgectl_keys WHERE queue = ? AND key IN (SELECT unhex(value) FROM json_each(?))`, queue, hexList(keys))
	return err
}

// hexList returns one or more values as JSON, which can be one parameter.
func hexList(values [][]byte) string {
	list := []byte{'['}
	for _, value := range values {
		list = append(hex.AppendEncode(append(list, '"'), value), '"', ',')
	}
	list[len(list)-1] = ']'
	return string(list)
}

// Expect does nothing, since no statement is under a time limit.
func (*dialect) Expect(context.Context, *sql.Tx, int) error { return nil }

// Announce does nothing: another process finds a change by its poll.
func (*dialect) Announce(context.Context, *sql.Tx, string) error { return nil }

// Close is the last chance to save a file that has been deleted.
func (d *dialect) Close() (err error) {
	if d.refusal == nil {
		_, err = d.Check()
	}
	return errors.Join(err, d.reader.Close(), d.writer.Close())
}
