// Package sqlite keeps a runtime's state in one embedded SQLite file.
package sqlite

import (
	"context"
	"database/sql"
	"errors"
	"net/url"
	"os"
	"path/filepath"

	_ "modernc.org/sqlite" // the driver

	"github.com/bridgectl/bridgectl/runtime/store"
	"github.com/bridgectl/bridgectl/runtime/store/internal/sqlstore"
)

type file struct{ *sqlstore.Store }

func (file) Local() bool { return true }

// New returns the store at path. The file is made, if need be, when it is first used.
func New(path string) store.Store {
	return file{sqlstore.New(path, func(ctx context.Context, _ *sqlstore.Topics) (sqlstore.Dialect, error) {
		d, err := connect(path)
		if err != nil {
			return nil, err
		}
		if err := d.migrate(ctx); err != nil {
			return nil, errors.Join(err, d.Close())
		}
		return d, nil
	})}
}

const (
	settings = "_txlock=immediate&_pragma=busy_timeout(10000)&_pragma=journal_size_limit(16777216)"
	readers  = 2
)

func connect(path string) (*dialect, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	// SQLite would let everyone read the messages.
	f, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o600)
	if err == nil {
		err = f.Close()
	}
	if err != nil && !errors.Is(err, os.ErrExist) {
		return nil, err
	}
	dsn := url.URL{Scheme: "file", OmitHost: true, Path: filepath.ToSlash(path), RawQuery: settings}
	d := new(dialect)
	if d.writer, err = sql.Open("sqlite", dsn.String()); err != nil {
		return nil, err
	}
	if d.reader, err = sql.Open("sqlite", dsn.String()); err != nil {
		return nil, errors.Join(err, d.writer.Close())
	}
	d.writer.SetMaxOpenConns(1) // SQLite has one writer, and waiting here is cheaper than there
	d.reader.SetMaxOpenConns(readers)
	return d, nil
}
