// Package sqlite keeps a runtime's state in one embedded SQLite file.
//
// The file is made with mode 0600, and is read whole, to check it, when it is opened.
// Commits use synchronous=FULL, except for the removal of delivered messages, so a
// power cut can cause duplicates. A write waits up to 10 s for another process's.
//
// A store whose files are deleted writes them again. Other processes that share it
// take that for a replacement, and need a restart.
package sqlite

import (
	"context"
	"errors"
	"log/slog"
	"net/url"
	"path/filepath"

	"github.com/bridgectl/bridgectl/runtime/store"
	"github.com/bridgectl/bridgectl/runtime/store/internal/sqlstore"
)

type database struct{ *sqlstore.Store }

func (database) Local() bool { return true }

// New returns the store at path. The file is made, if need be, when it is first used.
func New(path string) store.Store { return NewWithLogger(path, slog.Default()) }

// NewWithLogger is [New] with a logger, which is told if the file is deleted or replaced while in use.
func NewWithLogger(path string, log *slog.Logger) store.Store {
	return database{sqlstore.New(path, func(ctx context.Context, _ *sqlstore.Topics) (sqlstore.Dialect, error) {
		f, err := findFile(path)
		if err != nil {
			return nil, err
		}
		d, err := connect(f)
		if err != nil {
			return nil, err
		}
		if err := d.migrate(ctx, f); err != nil {
			return nil, errors.Join(diagnose(err), d.Close())
		}
		d.log = log
		d.opened = filesAt(d.path)
		d.written = d.opened[0]
		return d, nil
	})}
}

const (
	// Without fullfsync, a commit on macOS goes no further than the drive's cache.
	settings = "_txlock=immediate&_pragma=busy_timeout(10000)&_pragma=journal_size_limit(16777216)&_pragma=fullfsync(1)"
	readers  = 2
)

func connect(f *file) (d *dialect, err error) {
	dsn := url.URL{Scheme: "file", OmitHost: true, Path: filepath.ToSlash(f.path), RawQuery: settings}
	d = &dialect{path: f.path}
	mode := "&mode=rw" // a later connection must not make a file in place of a deleted one
	if d.writer, err = openDB(dsn.String() + mode); err != nil {
		return nil, err
	}
	if f.hadLog {
		mode = "&mode=ro" // or else to close a refused store would merge the log into it
	}
	if d.reader, err = openDB(dsn.String() + mode); err != nil {
		return nil, errors.Join(err, d.writer.Close())
	}
	d.writer.SetMaxOpenConns(1) // SQLite has one writer, and waiting here is cheaper than there
	d.reader.SetMaxOpenConns(readers)
	return d, nil
}
