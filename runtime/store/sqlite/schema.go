package sqlite

import (
	"context"
	"database/sql"
	"errors"
	"fmt"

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
func (d *dialect) migrate(ctx context.Context) error {
	version, err := versionOf(ctx, d.reader)
	if err != nil {
		return err
	}
	var verdict string
	if err := d.reader.QueryRowContext(ctx, `PRAGMA quick_check(1)`).Scan(&verdict); err != nil {
		return fmt.Errorf("it is damaged: %w", err)
	} else if verdict != "ok" {
		return fmt.Errorf("it is damaged: %s", verdict)
	}
	if version < len(migrations) {
		err = d.Transact(ctx, true, upgrade)
	}
	if err == nil {
		err = sqlstore.CheckTables(ctx, d.reader)
	}
	if err == nil {
		_, err = d.writer.ExecContext(ctx, `PRAGMA journal_mode = WAL`)
	}
	return err
}

func versionOf(ctx context.Context, q sqlstore.Querier) (version int, err error) {
	var application, tables int
	const identity = `SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema) FROM pragma_application_id, pragma_user_version`
	if err := q.QueryRowContext(ctx, identity).Scan(&application, &version, &tables); err != nil {
		return 0, err
	}
	if application != applicationID && (tables > 0 || version != 0) || version < 0 {
		return 0, errors.New("this database is not a bridgectl store")
	}
	return version, sqlstore.CheckVersion(version, len(migrations))
}

func upgrade(ctx context.Context, tx *sql.Tx) error {
	version, err := versionOf(ctx, tx) // another process may have been first
	for ; err == nil && version < len(migrations); version++ {
		mark := fmt.Sprintf("; PRAGMA application_id = %d; PRAGMA user_version = %d", applicationID, version+1)
		_, err = tx.ExecContext(ctx, migrations[version]+mark)
	}
	return err
}
