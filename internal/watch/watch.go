// Package watch tells when a file may have changed, and whether it is being written.
package watch

import (
	"context"
	"path/filepath"
	"time"

	"github.com/fsnotify/fsnotify"

	"github.com/bridgectl/bridgectl/clock"
)

// A File is watched through its folder, so that a rename or a swapped link counts
// too, and by a poll, for what the system does not report.
type File struct {
	name    string
	poll    clock.Ticker
	watcher *fsnotify.Watcher // nil if the poll is all there is
}

// New starts to watch a file, which need not exist.
func New(clk clock.Clock, path string, poll time.Duration) *File {
	f := &File{name: filepath.Base(path), poll: clk.NewTicker(poll)}
	if watcher, err := fsnotify.NewWatcher(); err == nil {
		f.watcher = watcher
		_ = watcher.Add(filepath.Dir(path)) // the poll stands in
	}
	return f
}

// Wait returns when the file may have changed since New or the last Wait.
func (f *File) Wait(ctx context.Context) error {
	var (
		events <-chan fsnotify.Event
		errs   <-chan error
	)
	if f.watcher != nil {
		events, errs = f.watcher.Events, f.watcher.Errors
	}
	for {
		select {
		case e := <-events:
			if filepath.Base(e.Name) == f.name || e.Has(fsnotify.Create) {
				return nil
			}
		case <-errs: //nolint:errcheck // whatever it says, events may have been lost
			return nil
		case <-f.poll.C():
			return nil
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// Close ends the watch.
func (f *File) Close() {
	f.poll.Stop()
	if f.watcher != nil {
		f.watcher.Close()
	}
}

// A State is what the system has told of a file's last writer.
type State int

// The states.
const (
	Unknown State = iota
	Writing       // it has changed the file, and still has it open
	Closed
)
