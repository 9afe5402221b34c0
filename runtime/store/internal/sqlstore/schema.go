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

// CheckTables refuses a store that lacks part of its schema.
func CheckTables(ctx context.Context, q Querier) error {
	const all = `SELECT count(*) FROM bridgectl_letters, bridgectl_queues, bridgectl_outbox, bridgectl_keys, bridgectl_leases WHERE 1 = 0`
	if err := q.QueryRowContext(ctx, all).Scan(new(int)); err != nil {
		return fmt.Errorf("it is damaged: %w", err)
	}
	return nil
}
