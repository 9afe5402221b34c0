// Package postgres keeps the state that several runtimes share in PostgreSQL,
// which does all of their coordination.
package postgres

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"

	"github.com/bridgectl/bridgectl/clock"
	"github.com/bridgectl/bridgectl/internal/wait"
	"github.com/bridgectl/bridgectl/runtime/store"
	"github.com/bridgectl/bridgectl/runtime/store/internal/sqlstore"
)

type database struct{ *sqlstore.Store }

func (database) Local() bool { return false }

// settings apply unless the URL has its own.
var settings = map[string]string{
	"application_name":   "bridgectl",
	"synchronous_commit": "on",
	// An instance that freezes within a transaction must not keep its locks.
	"idle_in_transaction_session_timeout": "3s",
	"default_transaction_isolation":       "read committed",
	// A plan that was made while the outbox was empty must still suit a full one.
	"enable_seqscan": "off",
	"jit":            "off",
}

const maxConnections = 8

// New returns the store at a postgres:// URL, read as libpq would. Its tables are
// made, if need be, in the first schema of the search path.
func New(url string, clk clock.Clock) (store.Store, error) {
	config, err := pgx.ParseConfig(url)
	if err != nil || ambiguous(url) {
		return nil, errors.New("the store's URL is not valid for PostgreSQL, or names a file that cannot be read; in a password, write special characters as %XX")
	}
	for name, value := range settings {
		config.RuntimeParams[name] = cmp.Or(config.RuntimeParams[name], value)
	}
	config.ConnectTimeout = cmp.Or(config.ConnectTimeout, 10*time.Second)
	name := fmt.Sprintf("postgres://%s:%d/%s", config.Host, config.Port, config.Database)
	return database{sqlstore.New(name, func(ctx context.Context, topics *sqlstore.Topics) (sqlstore.Dialect, error) {
		d := &dialect{db: stdlib.OpenDB(*config), self: rand.Text()}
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

// ambiguous reports whether part of a password could be read as a host or a
// database, and so be sent there and shown in errors.
func ambiguous(url string) bool {
	_, rest, _ := strings.Cut(url, "://")
	return strings.ContainsAny(rest[:max(strings.LastIndex(rest, "@"), 0)], "@/?#")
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
