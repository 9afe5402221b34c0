package sqlite

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"time"

	"github.com/bridgectl/bridgectl/runtime/store"
)

// Swap implements [store.DeadLetters].
func (s *Store) Swap(ctx context.Context, remove []int64, add ...store.Letter) (added []int64, err error) {
	db, err := s.open(ctx)
	if err != nil {
		return nil, err
	}
	err = transact(ctx, db, func(tx *sql.Tx) error {
		if _, err := tx.ExecContext(ctx, `DELETE FROM dead_letters WHERE id IN (SELECT value FROM json_each(?))`, list(remove)); err != nil {
			return err
		}
		added = make([]int64, len(add))
		for i, l := range add {
			const insert = `INSERT INTO dead_letters (route, target, reason, time, message) VALUES (?, ?, ?, ?, ?) RETURNING id`
			if err := tx.QueryRowContext(ctx, insert, l.Route, l.Target, l.Reason, l.Time.UnixMicro(), store.Encode(l.Envelope)).Scan(&added[i]); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return added, nil
}

// List implements [store.DeadLetters].
func (s *Store) List(ctx context.Context, q store.Query) (letters []store.Letter, err error) {
	db, err := s.open(ctx)
	if err != nil {
		return nil, err
	}
	rows, err := db.QueryContext(ctx, `
		SELECT id, route, target, reason, time, message FROM dead_letters
		WHERE id > ?1 AND ?2 IN ('', route) AND (?3 = '[]' OR id IN (SELECT value FROM json_each(?3)))
		ORDER BY id LIMIT ?4`, q.After, q.Route, list(q.IDs), cmp.Or(q.Limit, -1))
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	for rows.Next() {
		var (
			l       store.Letter
			micros  int64
			message []byte
		)
		if err := rows.Scan(&l.ID, &l.Route, &l.Target, &l.Reason, &micros, &message); err != nil {
			return nil, err
		}
		if l.Envelope, err = store.Decode(message); err != nil {
			return nil, fmt.Errorf("letter %d: %w", l.ID, err)
		}
		l.Time = time.UnixMicro(micros)
		letters = append(letters, l)
	}
	return letters, rows.Err()
}

// list writes IDs as a JSON array, which can be one parameter.
func list(ids []int64) string {
	text, _ := json.Marshal(append([]int64{}, ids...)) // integers cannot fail
	return string(text)
}
