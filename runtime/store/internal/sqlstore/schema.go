package sqlstore

import (
	"context"
	"fmt"
)

// CheckVersion refuses a schema that this release does not know.
func CheckVersion(version, latest int) error {
	if version > latest {
		return fmt.Errorf("its schema has version %d, and this release reads up to %d: use a newer bridgectl", version, latest)
	}
	return nil
}

// CheckTables fails if a store lacks a table or a column.
func CheckTables(ctx context.Context, q Querier) error {
	const all = `SELECT count(*) FROM
		(SELECT id, route, target, reason, time, message FROM bridgectl_letters) AS letters,
		(SELECT id, route, target, done, last, swept FROM bridgectl_queues) AS queues,
		(SELECT position, time, message FROM bridgectl_outbox) AS outbox,
		(SELECT queue, key, position FROM bridgectl_keys) AS keys,
		(SELECT name, token, holder, address, secret, expires FROM bridgectl_leases) AS leases
		WHERE 1 = 0`
	return q.QueryRowContext(ctx, all).Scan(new(int))
}

// Damaged refuses a store for a reason.
func Damaged(reason error) error {
	return fmt.Errorf("it is damaged: %w", reason)
}
