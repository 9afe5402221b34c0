package sqlite

import (
	"context"
	"database/sql"
	"errors"
	"fmt"

	"modernc.org/sqlite"
	lib "modernc.org/sqlite/lib"

	"github.com/bridgectl/bridgectl/runtime/store/internal/sqlstore"
)

// applicationID marks a SQLite file as a store: "brdg".
const applicationID = 0x62726467

// migrations[n] takes a store from version n to n+1. A released one never changes.
// Times are in Unix microseconds.
var migrations = []string{
	`
	CREATE TABLE bridgectl_letters (
		id      INTEGER PRIMARY KEY AUTOINCREMENT,
		route   TEXT NOT NULL,
		target  TEXT NOT NULL,
		reason  TEXT NOT NULL,
		time    INTEGER NOT NULL,
		message BLOB NOT NULL
	) STRICT;
	CREATE TABLE bridgectl_queues (
		id     INTEGER PRIMARY KEY,
		route  TEXT NOT NULL,
		target TEXT NOT NULL,
		done   INTEGER NOT NULL,
		last   INTEGER NOT NULL,
		swept  INTEGER NOT NULL,
		UNIQUE (route, target)
	) STRICT;
	CREATE TABLE bridgectl_outbox (
		position INTEGER PRIMARY KEY,
		time     INTEGER NOT NULL,
		message  BLOB NOT NULL
	) STRICT;
	CREATE TABLE bridgectl_keys (
		queue    INTEGER NOT NULL,
		key      BLOB NOT NULL,
		position INTEGER NOT NULL,
		PRIMARY KEY (queue, key)
	) STRICT, WITHOUT ROWID;
	CREATE TABLE bridgectl_leases (
		name    TEXT PRIMARY KEY,
		token   INTEGER NOT NULL DEFAULT 0,
		holder  TEXT NOT NULL DEFAULT '',
		address TEXT NOT NULL DEFAULT '',
		secret  TEXT NOT NULL DEFAULT '',
		expires INTEGER NOT NULL DEFAULT 0
	) STRICT`,
}

// migrate writes nothing until it has found the file to be a sound store.
func (d *dialect) migrate(ctx context.Context, f *file) error {
	version, err := versionOf(ctx, d.reader)
	if err == nil {
		err = d.checkPages(ctx, f)
	}
	if err != nil {
		return err
	}
	if version < len(migrations) {
		err = d.Transact(ctx, true, upgrade)
	} else {
		err = sqlstore.CheckTables(ctx, d.reader)
	}
	if err != nil {
		return err
	}
	if err := d.useLog(ctx); err != nil {
		return err
	}
	if _, err := versionOf(ctx, d.writer); err != nil { // from its first read on, the writer has all the files open
		return err
	}
	return d.noteOthers(ctx, d.writer)
}

func versionOf(ctx context.Context, q sqlstore.Querier) (version int, err error) {
	var application, tables int
	const identity = `SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema) FROM pragma_application_id, pragma_user_version`
	if err := q.QueryRowContext(ctx, identity).Scan(&application, &version, &tables); err != nil {
		return 0, err
	}
	blank := application == 0 && version == 0 && tables == 0
	if !blank && (application != applicationID || version < 1) {
		return 0, errors.New("this database is not a bridgectl store")
	}
	return version, sqlstore.CheckVersion(version, len(migrations))
}

func (d *dialect) checkPages(ctx context.Context, f *file) error {
	if err := quickCheck(ctx, d.reader); err != nil {
		return err
	}
	var pageSize int64
	if err := d.reader.QueryRowContext(ctx, `PRAGMA page_size`).Scan(&pageSize); err != nil {
		return err
	}
	return f.checkSize(pageSize)
}

func quickCheck(ctx context.Context, q sqlstore.Querier) error {
	var verdict string
	err := q.QueryRowContext(ctx, `SELECT quick_check FROM pragma_quick_check`).Scan(&verdict)
	if err == nil && verdict != "ok" {
		return sqlstore.Damaged(errors.New(verdict))
	}
	return err
}

func upgrade(ctx context.Context, tx *sql.Tx) error {
	version, err := versionOf(ctx, tx) // another process may have been first
	for ; err == nil && version < len(migrations); version++ {
		mark := fmt.Sprintf("; PRAGMA application_id = %d; PRAGMA user_version = %d", applicationID, version+1)
		_, err = tx.ExecContext(ctx, migrations[version]+mark)
	}
	if err != nil {
		return err
	}
	return sqlstore.CheckTables(ctx, tx)
}

// useLog turns the write-ahead log on. SQLite does not wait for another writer to
// do that, so an empty transaction does.
func (d *dialect) useLog(ctx context.Context) error {
	for {
		_, err := d.writer.ExecContext(ctx, `PRAGMA journal_mode = WAL`)
		if codeOf(err) != lib.SQLITE_BUSY {
			return err
		}
		if err := d.Transact(ctx, false, func(context.Context, *sql.Tx) error { return nil }); err != nil {
			return err
		}
	}
}

// diagnose tells a damaged file apart from one that is locked or out of reach.
func diagnose(err error) error {
	switch codeOf(err) {
	case lib.SQLITE_CORRUPT, lib.SQLITE_NOTADB, lib.SQLITE_ERROR: // the last is for a missing table or column
		return sqlstore.Damaged(err)
	}
	return err
}

// codeOf returns SQLite's primary result code, or 0.
func codeOf(err error) int {
	if e, ok := errors.AsType[*sqlite.Error](err); ok {
		return e.Code() & 0xff
	}
	return 0
}
