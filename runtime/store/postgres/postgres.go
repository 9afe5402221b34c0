// Package postgres keeps the state that several runtimes share in PostgreSQL,
// which does all of their coordination.
//
// A store has up to eight connections, and one more that listens for other instances'
// changes. In a URL's user name, password or parameter, write @ / ? # % as
// %40 %2F %3F %23 %25. docs/stores.md lists how the URL differs from libpq's.
package postgres

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"

	"github.com/bridgectl/bridgectl/clock"
	"github.com/bridgectl/bridgectl/internal/wait"
	"github.com/bridgectl/bridgectl/runtime/store"
	"github.com/bridgectl/bridgectl/runtime/store/internal/sqlstore"
)

type database struct{ *sqlstore.Store }

func (database) Local() bool { return false }

const maxConnections = 8

// New returns the store at a postgres:// URL, read as libpq would. Its tables are
// made, if need be, in the first schema of the search path.
func New(url string, clk clock.Clock) (store.Store, error) {
	config, err := parse(url)
	if err != nil {
		return nil, err
	}
	name := fmt.Sprintf("postgres://%s:%d/%s", config.Host, config.Port, config.Database)
	return database{sqlstore.New(name, func(ctx context.Context, topics *sqlstore.Topics) (sqlstore.Dialect, error) {
		d := &dialect{db: stdlib.OpenDB(*config), clock: clk, self: rand.Text()}
		d.db.SetMaxOpenConns(maxConnections)
		d.db.SetMaxIdleConns(maxConnections)
		if err := d.Transact(ctx, true, migrate); err != nil {
			return nil, errors.Join(err, d.db.Close())
		}
		ctx, d.stopListening = context.WithCancel(context.WithoutCancel(ctx))
		d.listener.Go(func() {
			for failures := 1; ctx.Err() == nil; failures++ {
				if d.listen(ctx, config, topics) {
					failures = 1
				}
				_ = wait.Backoff{}.Wait(ctx, clk, failures) // the loop's condition sees why it ended
			}
		})
		return d, nil
	})}, nil
}

// listen passes on the changes of other processes until its connection breaks,
// and reports whether it had one. Meanwhile, their polls stand in.
func (d *dialect) listen(ctx context.Context, config *pgx.ConnConfig, topics *sqlstore.Topics) (connected bool) {
	conn, err := pgx.ConnectConfig(ctx, config)
	if err != nil {
		return false
	}
	defer conn.Close(ctx)
	if _, err := conn.Exec(ctx, `LISTEN bridgectl`); err != nil {
		return false
	}
	for topics.NotifyAll(); ; {
		n, err := conn.WaitForNotification(ctx)
		if err != nil {
			return true
		}
		if sender, topic, _ := strings.Cut(n.Payload, " "); sender != d.self {
			topics.Notify(topic)
		}
	}
}
