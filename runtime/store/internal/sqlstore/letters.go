package sqlstore

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/bridgectl/bridgectl/runtime/store"
)

// Swap implements [store.DeadLetters].
func (s *Store) Swap(ctx context.Context, remove []int64, add ...store.Letter) ([]int64, error) {
	added := make([]int64, len(add))
	err := s.transact(ctx, true, func(ctx context.Context, t txn) error {
		if len(remove) > 0 {
			if _, err := t.ExecContext(ctx, `DELETE FROM bridgectl_letters WHERE `+idIn(remove)); err != nil {
				return err
			}
		}
		for i, l := range add {
			message := store.Encode(l.Envelope)
			if err := t.Expect(ctx, t.Tx, len(message)); err != nil {
				return err
			}
			const insert = `INSERT INTO bridgectl_letters (route, target, reason, time, message) VALUES ($1, $2, $3, $4, $5) RETURNING id`
			if err := t.QueryRowContext(ctx, insert, l.Route, l.Target, asText(l.Reason), l.Time.UnixMicro(), message).Scan(&added[i]); err != nil {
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

// asText quotes what PostgreSQL refuses in a text, since a reason may cite a message.
func asText(s string) string {
	if utf8.ValidString(s) && !strings.Contains(s, "\x00") {
		return s
	}
	return strconv.Quote(s)
}

func idIn(ids []int64) string {
	return "id IN (" + strings.ReplaceAll(strings.Trim(fmt.Sprint(ids), "[]"), " ", ",") + ")"
}

// List implements [store.DeadLetters].
func (s *Store) List(ctx context.Context, q store.Query) (letters []store.Letter, err error) {
	d, err := s.dialect(ctx)
	if err != nil {
		return nil, err
	}
	where := `id > $1 AND $2 IN ('', route)`
	if len(q.IDs) > 0 {
		where += " AND " + idIn(q.IDs)
	}
	rows, err := d.Reader().QueryContext(ctx, `SELECT id, route, target, reason, time, message FROM bridgectl_letters WHERE `+where+` ORDER BY id LIMIT $3`,
		q.After, q.Route, cmp.Or(max(q.Limit, 0), math.MaxInt))
	err = each(rows, err, func() error {
		var (
			l       store.Letter
			micros  int64
			message []byte
		)
		if err := rows.Scan(&l.ID, &l.Route, &l.Target, &l.Reason, &micros, &message); err != nil {
			return err
		}
		l.Time = time.UnixMicro(micros)
		var damage error
		if l.Envelope, damage = store.Decode(message); damage != nil {
			l.Target, l.Reason = store.Unreadable, damage.Error()
		}
		letters = append(letters, l)
		return nil
	})
	return letters, err
}
