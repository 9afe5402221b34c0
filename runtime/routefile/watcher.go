package routefile

import (
	"bytes"
	"context"
	"errors"
	"os"
	"sync"
	"time"

	"github.com/bridgectl/bridgectl/clock"
	"github.com/bridgectl/bridgectl/internal/wait"
	"github.com/bridgectl/bridgectl/internal/watch"
	"github.com/bridgectl/bridgectl/internal/yamlfile"
	"github.com/bridgectl/bridgectl/runtime"
	"github.com/bridgectl/bridgectl/transport"
)

// A Watcher applies the changes of a route file to a runtime.
type Watcher struct {
	Poll time.Duration
	// Settle is how long new content must stay the same before it counts. Where the
	// system does not tell when a writer has closed the file, content that may be
	// only the start of what is being written must do so for Doubt.
	Settle, Doubt time.Duration
	// Check, if set, can refuse a file that is valid.
	Check func(*File) error
	// OnApply, if set, is called with each file once its routes run.
	OnApply func(*File)

	path    string
	opts    transport.Options
	rt      *runtime.Runtime
	started wait.Latch
	changed wait.Signal
	writers *watch.Writers

	connections connections

	mu      sync.Mutex
	applied *File
	last    time.Time
}

// NewWatcher returns the watcher of a file whose routes rt runs now.
func NewWatcher(path string, running *File, rt *runtime.Runtime, opts transport.Options) *Watcher {
	return &Watcher{
		Poll: 2 * time.Second, Settle: 100 * time.Millisecond, Doubt: 5 * time.Second,
		path: path, opts: opts.WithDefaults(), rt: rt, applied: running,
	}
}

// Started is closed once no change can be missed.
func (w *Watcher) Started() <-chan struct{} { return w.started.Done() }

// LastApplied returns when a change was last applied, or the zero time, and a
// channel that is closed at the next.
func (w *Watcher) LastApplied() (at time.Time, next <-chan struct{}) {
	next = w.changed.Next()
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.last, next
}

// Run watches until ctx ends. The drain of a changed route is cut short only by abort.
func (w *Watcher) Run(ctx, abort context.Context) {
	changes := watch.New(w.opts.Clock, w.path, w.Poll)
	defer changes.Close()
	w.writers = watch.NewWriters(w.path)
	defer w.writers.Close()
	w.connections.log, w.connections.cancel = w.opts.Logger, map[string]context.CancelFunc{}
	defer w.connections.reports.Wait()
	w.started.Set(true)
	defer w.started.Set(false)

	var previous version
	for seen := (version{data: w.applied.source}); ctx.Err() == nil; {
		now := w.read()
		if now.equal(seen) {
			_ = changes.Wait(ctx) // the loop's condition sees why it ended
		} else if w.consider(ctx, abort, now, now.replaced(previous)) {
			seen = now
		}
		previous = now
	}
}

// A version is what the file holds at one time.
type version struct {
	data []byte
	info os.FileInfo
	err  error
}

func (w *Watcher) read() (v version) {
	if v.info, v.err = os.Stat(w.path); v.err != nil {
		return v
	}
	v.data, v.err = yamlfile.Read(w.path)
	if after, err := os.Stat(w.path); err == nil && !os.SameFile(v.info, after) {
		return w.read() // the content may be either file's
	}
	return v
}

func (v version) equal(other version) bool {
	return bytes.Equal(v.data, other.data) && (v.err == nil) == (other.err == nil)
}

// replaced reports whether one file took another's place at a stroke, as by a
// rename. Any other may still be being written.
func (v version) replaced(old version) bool {
	return v.err == nil && old.info != nil && !os.SameFile(v.info, old.info)
}

// stays reports whether the file stays as it is for a while.
func (w *Watcher) stays(ctx context.Context, v version, d time.Duration) bool {
	for ; d > 0; d -= w.Settle {
		if clock.Wait(ctx, w.opts.Clock, w.Settle) != nil || !w.read().equal(v) {
			return false
		}
	}
	return true
}

// awaitWriter waits until a version has settled and no writer is known to have the
// file open. It reports whether the file still holds that version.
func (w *Watcher) awaitWriter(ctx context.Context, v version) (writer watch.State, same bool) {
	warned := false
	for waited := w.Settle; w.stays(ctx, v, w.Settle); waited += w.Settle {
		if writer = w.writers.State(); writer != watch.Writing {
			return writer, w.read().equal(v) // it may have written the rest just now
		}
		if waited >= w.Doubt && !warned {
			w.opts.Logger.Warn("the route file has changed; waiting for its writer to close it", "file", w.path)
			warned = true
		}
	}
	return writer, false
}

// consider applies a version or refuses it, and reports false if another came first.
func (w *Watcher) consider(ctx, abort context.Context, v version, whole bool) bool {
	writer, same := w.awaitWriter(ctx, v)
	if !same {
		return false
	}
	next, err := (*File)(nil), v.err
	if err == nil {
		next, err = Parse(w.path, v.data, w.opts)
	}
	if err == nil && !whole {
		if next.isCutFrom(w.applied) {
			err = errors.New("the file is cut off in the middle of a line; if it is whole, end that line")
		} else if writer == watch.Unknown && next.mayGrow(w.applied) && !w.stays(ctx, v, w.Doubt) {
			return false
		}
	}
	if err == nil {
		err = w.apply(ctx, abort, next)
	}
	if err != nil {
		w.opts.Logger.Error("not reloaded; the old routes keep running", "error", err)
	}
	return true
}

func (w *Watcher) apply(ctx, abort context.Context, next *File) error {
	if w.Check != nil {
		if err := w.Check(next); err != nil {
			return err
		}
	}
	remove, put := next.changesFrom(w.applied)
	if err := w.rt.Update(abort, remove, put...); err != nil {
		return err
	}
	if next.Settings != w.applied.Settings {
		w.opts.Logger.Warn("only routes are reloaded; the other settings change at the next start")
	}
	if w.OnApply != nil {
		w.OnApply(next)
	}
	w.mu.Lock()
	w.applied, w.last = next, w.opts.Clock.Now()
	w.mu.Unlock()
	w.opts.Logger.Info("reloaded", "changed", len(put), "removed", len(remove))
	for _, id := range remove {
		w.connections.forget(id)
	}
	for _, r := range put {
		w.connections.follow(ctx, r)
	}
	w.changed.Notify()
	return nil
}
