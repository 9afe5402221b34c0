package sqlite

import (
	"context"
	"database/sql"
	"testing"
)

// No test can cut the power, so this one asks SQLite what a commit will do.
func TestACommitReachesTheDisk(t *testing.T) {
	const normal, full = 1, 2 // 0 is OFF, with which a power cut can damage the file
	f, err := findFile(newPath(t))
	ok(t, err)
	d, err := connect(f)
	ok(t, err)
	defer d.Close()
	ok(t, d.migrate(t.Context(), f))
	for _, c := range []struct {
		durable bool
		want    int
	}{{true, full}, {false, normal}, {true, full}} {
		var level int
		ok(t, d.Transact(t.Context(), c.durable, func(ctx context.Context, tx *sql.Tx) error {
			return tx.QueryRowContext(ctx, `PRAGMA synchronous`).Scan(&level)
		}))
		if level != c.want {
			t.Errorf("with durable = %t, synchronous is %d, want %d", c.durable, level, c.want)
		}
	}
}
