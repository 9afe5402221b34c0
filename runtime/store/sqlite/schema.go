package sqlite

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
)

// applicationID marks a SQLite file as a store: "brdg".
const applicationID = 0x62726467

// migrations[n] takes a store from version n to n+1. A released one never changes.
var migrations = []string{
	`CREATE TABLE dead_letters (
		id      INTEGER PRIMARY KEY AUTOINCREMENT,
		route   TEXT NOT NULL,
		target  TEXT NOT NULL,
		reason  TEXT NOT NULL,
		time    INTEGER NOT NULL, -- Unix microseconds
		message BLOB NOT NULL
	) STRICT`,
}

func migrate(ctx context.Context, db *sql.DB) error {
	err := transact(ctx, db, func(tx *sql.Tx) error {
		var application, version, tables int
		const identity = `SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema) FROM pragma_application_id, pragma_user_version`
		switch err := tx.QueryRowContext(ctx, identity).Scan(&application, &version, &tables); {
		case err != nil:
			return err
		case application != applicationID && (tables > 0 || version != 0), version < 0:
			return errors.New("this database is not a bridgectl store")
		case version > len(migrations):
			return fmt.Errorf("its schema has version %d, and this release reads up to %d: use a newer bridgectl", version, len(migrations))
		}
		var verdict string
		if err := tx.QueryRowContext(ctx, `PRAGMA quick_check(1)`).Scan(&verdict); err != nil || verdict != "ok" {
			return errors.Join(fmt.Errorf("it is damaged: %s", verdict), err)
		}
		for ; version < len(migrations); version++ {
			mark := fmt.Sprintf("; PRAGMA application_id = %d; PRAGMA user_version = %d", applicationID, version+1)
			if _, err := tx.ExecContext(ctx, migrations[version]+mark); err != nil {
				return err
			}
		}
		return nil
	})
	if err == nil {
		_, err = db.ExecContext(ctx, `PRAGMA journal_mode = WAL`)
	}
	return err
}
