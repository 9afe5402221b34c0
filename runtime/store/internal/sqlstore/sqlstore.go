// Package sqlstore is the store's logic, over any database that has a [Dialect].
package sqlstore

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/bridgectl/bridgectl/runtime/store"
)

// A Dialect is an open database, and all in which databases differ.
type Dialect interface {
	// Reader is for queries outside a transaction.
	Reader() *sql.DB
	// Read runs short queries outside a transaction, for rows that may just have been written.
	Read(ctx context.Context, f func(context.Context, Querier) error) error
	// Transact runs f in a transaction. Unless it is durable, a power cut may undo it.
	Transact(ctx context.Context, durable bool, f func(context.Context, *sql.Tx) error) error
	// ForUpdate ends a SELECT that locks its rows.
	ForUpdate() string
	// ForKeyShare ends a SELECT whose rows ForUpdate must wait for, and an UPDATE need not.
	ForKeyShare() string
	Now(ctx context.Context, q Querier) (time.Time, error)

	// Insert adds rows to the end of a queue, from a position on, with their keys, and announces a topic.
	Insert(ctx context.Context, tx *sql.Tx, queue, position int64, rows []Row, topic string) error
	// Keys selects the key and position of all that a queue has of some series.
	Keys(ctx context.Context, tx *sql.Tx, queue int64, series [][]byte) (*sql.Rows, error)
	// Forget removes some keys of a queue.
	Forget(ctx context.Context, tx *sql.Tx, queue int64, keys [][]byte) error
	// Expect comes before a statement that carries so many bytes.
	Expect(ctx context.Context, tx *sql.Tx, size int) error
	// Announce has other processes told of a topic once tx commits, if that can be done.
	Announce(ctx context.Context, tx *sql.Tx, topic string) error

	// Check comes before each use, and reports whether to connect anew.
	Check() (outdated bool, err error)
	Close() error
}

// A Querier is a database, a connection or a transaction.
type Querier interface {
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
	QueryRowContext(ctx context.Context, query string, args ...any) *sql.Row
}

// A Row is an entry as it is stored. Its key is nil if it has none.
type Row struct{ Key, Message []byte }

// A Store implements all of [store.Store] but Local.
type Store struct {
	name      string
	connect   func(context.Context, *Topics) (Dialect, error)
	topics    Topics
	ends      sync.Map // by queue, the last position that an append here has seen
	followers sync.Map // by queue

	turn chan struct{} // held to use open, which can take long
	open Dialect
}

// New returns a store that connects when it is first used. Its errors begin with name.
func New(name string, connect func(context.Context, *Topics) (Dialect, error)) *Store {
	return &Store{name: name, connect: connect, turn: make(chan struct{}, 1)}
}

// Open implements [store.Store].
func (s *Store) Open(ctx context.Context) error {
	_, err := s.dialect(ctx)
	return err
}

func (s *Store) dialect(ctx context.Context) (Dialect, error) {
	select {
	case s.turn <- struct{}{}:
		defer func() { <-s.turn }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if s.open != nil {
		outdated, err := s.open.Check()
		if err != nil {
			return nil, fmt.Errorf("store %s: %w", s.name, err)
		}
		if outdated {
			_ = s.open.Close() // nothing depends on it any more
			s.open = nil
		}
	}
	if s.open == nil {
		d, err := s.connect(ctx, &s.topics)
		if err != nil {
			return nil, fmt.Errorf("store %s: %w", s.name, err)
		}
		s.open = d
	}
	return s.open, nil
}

// Close implements [store.Store].
func (s *Store) Close() error {
	s.turn <- struct{}{}
	defer func() { <-s.turn }()
	d := s.open
	s.open = nil
	if d == nil {
		return nil
	}
	return d.Close()
}

// A txn is a transaction under way.
type txn struct {
	*sql.Tx
	Dialect
	changes *[]string
}

// changed has this process's waiters told of a change once the transaction commits.
func (t txn) changed(kind store.Change, name string) {
	*t.changes = append(*t.changes, topic(kind, name))
}

func (s *Store) transact(ctx context.Context, durable bool, f func(context.Context, txn) error) error {
	d, err := s.dialect(ctx)
	if err != nil {
		return err
	}
	return s.transactOn(ctx, d, durable, f)
}

func (s *Store) transactOn(ctx context.Context, d Dialect, durable bool, f func(context.Context, txn) error) error {
	var changes []string
	if err := d.Transact(ctx, durable, func(ctx context.Context, tx *sql.Tx) error { return f(ctx, txn{tx, d, &changes}) }); err != nil {
		return err
	}
	for _, topic := range changes {
		s.topics.Notify(topic)
	}
	return nil
}

// Finish commits a transaction or, if err is set, rolls it back.
func Finish(tx *sql.Tx, err error) error {
	if err != nil {
		_ = tx.Rollback() // err says more, and the database may have rolled back already
		return err
	}
	return tx.Commit()
}

// each calls scan for each row of a query, until it returns errEnough.
func each(rows *sql.Rows, err error, scan func() error) error {
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err := scan(); errors.Is(err, errEnough) {
			return nil
		} else if err != nil {
			return err
		}
	}
	return rows.Err()
}

var errEnough = errors.New("enough rows")
