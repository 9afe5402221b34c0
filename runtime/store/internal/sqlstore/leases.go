package sqlstore

import (
	"context"
	"database/sql"
	"errors"
	"time"

	"github.com/bridgectl/bridgectl/runtime/store"
)

// Acquire implements [store.Leases].
func (s *Store) Acquire(ctx context.Context, name string, h store.Holder, ttl time.Duration, preempt bool) (l store.Lease, err error) {
	taken := func() bool { return l.Left > 0 && l.Holder.ID != h.ID && !preempt }
	// A standby asks often, and should neither write nor lock.
	if l, err = s.Lease(ctx, name); err != nil || taken() {
		return l, err
	}
	err = s.transact(ctx, true, func(ctx context.Context, t txn) (err error) {
		if _, err := t.ExecContext(ctx, `INSERT INTO bridgectl_leases (name) VALUES ($1) ON CONFLICT DO NOTHING`, name); err != nil {
			return err
		}
		if l, err = readLease(ctx, t.Dialect, t.Tx, name, t.ForUpdate()); err != nil || taken() {
			return err
		}
		l.Token, l.Holder, l.Left = l.Token+1, h, ttl
		const take = `UPDATE bridgectl_leases SET token = $2, holder = $3, address = $4, secret = $5 WHERE name = $1`
		if _, err := t.ExecContext(ctx, take, name, l.Token, h.ID, h.Address, h.Secret); err != nil {
			return err
		}
		return t.extend(ctx, l.Fence, ttl)
	})
	return l, err
}

// Renew implements [store.Leases].
func (s *Store) Renew(ctx context.Context, f store.Fence, ttl time.Duration) error {
	return s.transact(ctx, true, func(ctx context.Context, t txn) error { return t.extend(ctx, f, ttl) })
}

func (t txn) extend(ctx context.Context, f store.Fence, ttl time.Duration) error {
	now, err := t.Now(ctx, t.Tx)
	if err != nil {
		return err
	}
	const extend = `UPDATE bridgectl_leases SET expires = $3 WHERE name = $1 AND token = $2 RETURNING 1`
	return fenced(t.QueryRowContext(ctx, extend, f.Name, f.Token, now.Add(ttl).UnixMicro()).Scan(new(int)))
}

// Release implements [store.Leases].
func (s *Store) Release(ctx context.Context, f store.Fence) error {
	return s.transact(ctx, true, func(ctx context.Context, t txn) error {
		const free = `UPDATE bridgectl_leases SET token = token + 1, expires = 0, holder = '', address = '', secret = '' WHERE name = $1 AND token = $2`
		if _, err := t.ExecContext(ctx, free, f.Name, f.Token); err != nil {
			return err
		}
		t.changed(store.Released, f.Name)
		return t.Announce(ctx, t.Tx, topic(store.Released, f.Name))
	})
}

// Lease implements [store.Leases].
func (s *Store) Lease(ctx context.Context, name string) (store.Lease, error) {
	d, err := s.dialect(ctx)
	if err != nil {
		return store.Lease{}, err
	}
	return readLease(ctx, d, d.Reader(), name, "")
}

func readLease(ctx context.Context, d Dialect, q Querier, name, lock string) (l store.Lease, err error) {
	var expires int64
	l.Name = name
	err = q.QueryRowContext(ctx, `SELECT token, holder, address, secret, expires FROM bridgectl_leases WHERE name = $1`+lock, name).
		Scan(&l.Token, &l.Holder.ID, &l.Holder.Address, &l.Holder.Secret, &expires)
	if errors.Is(err, sql.ErrNoRows) {
		return l, nil
	} else if err != nil {
		return l, err
	}
	now, err := d.Now(ctx, q)
	l.Left = max(time.UnixMicro(expires).Sub(now), 0)
	return l, err
}

const selectFence = `SELECT 1 AS held FROM bridgectl_leases WHERE name = $1 AND token = $2`

// holdFence checks a fence, and keeps its lease from being acquired until the transaction ends.
func (t txn) holdFence(ctx context.Context, f store.Fence) error {
	return fenced(t.QueryRowContext(ctx, selectFence+t.ForKeyShare(), f.Name, f.Token).Scan(new(int)))
}

// fenced explains the error of a statement that finds no row if its token is old.
func fenced(err error) error {
	if errors.Is(err, sql.ErrNoRows) {
		return store.ErrFenced
	}
	return err
}
