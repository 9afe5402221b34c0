package file

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"sync"
	"time"

	"github.com/bridgectl/bridgectl/internal/ledger"
	"github.com/bridgectl/bridgectl/internal/wait"
	"github.com/bridgectl/bridgectl/internal/watch"
	"github.com/bridgectl/bridgectl/transport"
	"github.com/bridgectl/bridgectl/transport/driver"
)

// A Receiver follows a file as it grows or is replaced, and keeps the offset of
// what is acknowledged in a file of its own.
type Receiver struct {
	path, offsetPath string
	poll             time.Duration
	keepsBacklog     bool
	opts             transport.Options

	background driver.Background
	started    wait.Latch
	closeErr   error
}

// NewReceiver returns a receiver of the file at u, which need not exist yet. Its
// parameters are offset, the file that holds the offset, and poll.
func NewReceiver(u *url.URL, opts transport.Options) (*Receiver, error) {
	p := driver.NewParams(u.RawQuery)
	r := &Receiver{path: pathOf(u, p), opts: opts.WithDefaults()}
	named := p.String("offset")
	r.keepsBacklog = named == "" && !opts.Ephemeral
	r.offsetPath = cmp.Or(named, fmt.Sprintf("%s.%s.offset", r.path, url.PathEscape(cmp.Or(opts.Route, "bridgectl"))))
	r.poll = p.Duration("poll", time.Second)
	return r, p.Err()
}

// Open implements [transport.Receiver].
func (r *Receiver) Open(ctx context.Context, intake transport.Intake) error {
	from, err := r.firstPosition()
	if err != nil {
		return err
	}
	err = r.background.Start(ctx, func(ctx context.Context) {
		progress := newProgress(from)
		var saver sync.WaitGroup
		if !r.opts.Ephemeral {
			saver.Go(func() { r.closeErr = r.save(ctx, progress) })
		}
		r.follow(ctx, &tail{path: r.path, log: r.opts.Logger, at: cursor{position: from}, intake: intake, acks: &progress.acks})
		saver.Wait()
	})
	r.started.Set(true)
	return err
}

func (r *Receiver) firstPosition() (p position, err error) {
	f, err := openRegular(r.path)
	switch {
	case errors.Is(err, os.ErrNotExist):
		r.opts.Logger.Warn("waiting for the file to appear", "file", r.path)
	case err != nil:
		return p, err
	default:
		defer f.Close()
		if err := checkFormat(f); err != nil {
			return p, err
		}
		if r.opts.Ephemeral {
			return endOfLines(f)
		}
	}
	if r.opts.Ephemeral {
		return p, nil
	}
	if p, err = loadPosition(r.offsetPath); err != nil {
		return p, err
	}
	if err := p.save(r.offsetPath); err != nil {
		return p, fmt.Errorf("cannot keep the offset; name another file with ?offset=: %w", err)
	}
	return p, nil
}

func (r *Receiver) follow(ctx context.Context, t *tail) {
	changes := watch.New(r.opts.Clock, r.path, r.poll)
	defer changes.Close()
	defer t.close()
	for logged := ""; ; {
		if err := t.catchUp(ctx); err != nil && ctx.Err() == nil && err.Error() != logged {
			r.opts.Logger.Error("cannot read the file; trying again", "error", err)
			logged = err.Error()
		}
		if changes.Wait(ctx) != nil {
			return
		}
	}
}

// progress is how far a file is acknowledged.
type progress struct {
	acks ledger.Ledger[position]

	mu wait.Guard
	at position
}

func newProgress(from position) *progress {
	p := &progress{at: from}
	p.acks.Settle = func(at position) {
		p.mu.Change(func() { p.at = at })
	}
	return p
}

func (p *progress) now() position {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.at
}

// save stores the offset whenever it has moved, and once more when ctx ends.
func (r *Receiver) save(ctx context.Context, p *progress) error {
	var saved position
	for p.mu.Until(ctx, func() bool { return p.at != saved }) == nil && ctx.Err() == nil {
		saved = p.now()
		if err := saved.save(r.offsetPath); err != nil {
			r.opts.Logger.Error("cannot store the offset; a restart would repeat messages", "error", err)
		}
	}
	return p.now().save(r.offsetPath)
}

// Started implements [transport.Receiver].
func (r *Receiver) Started() <-chan struct{} { return r.started.Done() }

// Close stores the offset.
func (r *Receiver) Close(ctx context.Context) error {
	r.started.Set(false)
	r.background.Stop(ctx, nil)
	return r.closeErr
}

// Capabilities declares what it is and can do.
func (r *Receiver) Capabilities() transport.Capabilities {
	return transport.Capabilities{Address: addressOf(r.path), KeepsBacklog: r.keepsBacklog}
}
