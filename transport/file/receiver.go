package file

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/bridgectl/bridgectl/internal/wait"
	"github.com/bridgectl/bridgectl/internal/watch"
	"github.com/bridgectl/bridgectl/transport"
	"github.com/bridgectl/bridgectl/transport/internal/params"
	"github.com/bridgectl/bridgectl/transport/internal/session"
)

// A Receiver follows a file as it grows or is rotated, and keeps the offset of
// what is acknowledged in a file of its own.
type Receiver struct {
	path, offsetPath string
	poll             time.Duration
	formerOffsetPath string // to go on with, if it is there and offsetPath is not
	keepsBacklog     bool
	opts             transport.Options

	background session.Background
	started    wait.Latch
	closeErr   error
	gaps       atomic.Int64
	opening    sync.Mutex // see tail.opening
}

// NewReceiver returns a receiver of the file at u, which need not exist yet. Its
// parameters are offset, the file that holds the offset, and poll.
func NewReceiver(u *url.URL, opts transport.Options) (*Receiver, error) {
	p := params.Parse(u.RawQuery, opts.Dir)
	r := &Receiver{path: pathOf(u, p), opts: opts.WithDefaults()}
	named := p.String("offset")
	r.keepsBacklog = named == "" && !opts.Ephemeral
	r.offsetPath = cmp.Or(named, r.offsetPathOf(cmp.Or(opts.Route, "bridgectl")))
	if r.keepsBacklog && opts.FormerRoute != "" {
		r.formerOffsetPath = r.offsetPathOf(opts.FormerRoute)
	}
	r.poll = p.Duration("poll", time.Second)
	return r, p.Err()
}

func (r *Receiver) offsetPathOf(route string) string {
	return fmt.Sprintf("%s.%s.offset", r.path, url.PathEscape(route))
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// maxHeld is how many files are kept open for a route that is behind.
const maxHeld = 256

// Open implements [transport.Receiver].
func (r *Receiver) Open(ctx context.Context, intake transport.Intake) error {
	t := r.newTail(intake)
	err := r.place(t)
	if err == nil {
		t.acks = session.NewAcks(t.position())
		err = r.background.Start(ctx, func(ctx, _ context.Context) { r.run(ctx, t) })
	}
	if err != nil {
		t.close()
		return err
	}
	r.started.Set(true)
	return nil
}

func (r *Receiver) newTail(intake transport.Intake) *tail {
	return &tail{path: r.path, clock: r.opts.Clock, log: r.opts.Logger, intake: intake, gaps: &r.gaps, opening: &r.opening, appeared: make(chan *segment, maxHeld)}
}

// place puts a tail where it is to begin.
func (r *Receiver) place(t *tail) error {
	if !exists(r.path) {
		r.opts.Logger.Warn("waiting for the file to appear", "file", r.path)
	}
	if r.opts.Ephemeral {
		return t.skipToEnd()
	}
	if !exists(r.offsetPath) && exists(r.formerOffsetPath) {
		r.offsetPath = r.formerOffsetPath
	}
	p, err := loadPosition(r.offsetPath)
	if err != nil {
		return err
	}
	var stored time.Time
	if info, err := os.Stat(r.offsetPath); err == nil {
		stored = info.ModTime()
	}
	if err := t.resume(p, stored); err != nil {
		return err
	}
	if err := t.position().save(r.offsetPath); err != nil {
		return fmt.Errorf("cannot keep the offset; name another file with ?offset=: %w", err)
	}
	return nil
}

func (r *Receiver) run(ctx context.Context, t *tail) {
	var (
		changed wait.Signal
		running sync.WaitGroup
	)
	defer t.close()
	defer running.Wait()
	running.Go(func() { r.watch(ctx, t.appeared, &changed) })
	if !r.opts.Ephemeral {
		running.Go(func() { r.closeErr = r.save(ctx, t.acks) })
	}
	for logged := ""; ctx.Err() == nil; {
		next := changed.Next()
		if err := t.catchUp(ctx); err != nil && ctx.Err() == nil && err.Error() != logged {
			r.opts.Logger.Error("cannot read the file; trying again", "error", err)
			logged = err.Error()
		}
		select {
		case <-next:
		case <-ctx.Done():
		}
	}
}

// watch opens each file that takes the name, also while the route is behind.
func (r *Receiver) watch(ctx context.Context, appeared chan<- *segment, changed *wait.Signal) {
	changes := watch.New(r.opts.Clock, r.path, r.poll)
	defer changes.Close()
	var latest os.FileInfo
	for ctx.Err() == nil {
		info, err := os.Stat(r.path)
		if err == nil && !os.SameFile(info, latest) && len(appeared) < cap(appeared) {
			r.opening.Lock()
			if s, err := openSegment(r.path); err == nil {
				s.held, latest = true, s.info
				appeared <- s
			}
			r.opening.Unlock()
		}
		changed.Notify()
		_ = changes.Wait(ctx) // the loop's condition sees why it ended
	}
}

// save stores the offset whenever it has moved, and tries once more at the end if that failed.
func (r *Receiver) save(ctx context.Context, acks *session.Acks[position]) (err error) {
	var at position
	for at = range acks.Positions(ctx) {
		if err = at.save(r.offsetPath); err != nil {
			r.opts.Logger.Error("cannot store the offset; a restart would repeat messages", "error", err)
		}
	}
	if err != nil {
		return at.save(r.offsetPath)
	}
	return nil
}

// Started implements [transport.Receiver].
func (r *Receiver) Started() <-chan struct{} { return r.started.Done() }

// Close stores the offset.
func (r *Receiver) Close(ctx context.Context) error {
	r.started.Set(false)
	r.background.Stop(ctx)
	return r.closeErr
}

// Capabilities declares what it is and can do.
func (r *Receiver) Capabilities() transport.Capabilities {
	return transport.Capabilities{Address: addressOf(r.path), KeepsBacklog: r.keepsBacklog, Gaps: r.gaps.Load}
}
