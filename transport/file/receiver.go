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

	"github.com/bridgectl/bridgectl/internal/wait"
	"github.com/bridgectl/bridgectl/internal/watch"
	"github.com/bridgectl/bridgectl/transport"
	"github.com/bridgectl/bridgectl/transport/internal/params"
	"github.com/bridgectl/bridgectl/transport/internal/session"
)

// A Receiver follows a file as it grows or is replaced, and keeps the offset of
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
}

// NewReceiver returns a receiver of the file at u, which need not exist yet. Its
// parameters are offset, the file that holds the offset, and poll.
func NewReceiver(u *url.URL, opts transport.Options) (*Receiver, error) {
	p := params.Parse(u.RawQuery)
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

// Open implements [transport.Receiver].
func (r *Receiver) Open(ctx context.Context, intake transport.Intake) error {
	from, err := r.firstPosition()
	if err != nil {
		return err
	}
	err = r.background.Start(ctx, func(ctx, _ context.Context) {
		acks := session.NewAcks(from)
		var saver sync.WaitGroup
		if !r.opts.Ephemeral {
			saver.Go(func() { r.closeErr = r.save(ctx, acks) })
		}
		r.follow(ctx, &tail{path: r.path, log: r.opts.Logger, at: cursor{position: from}, intake: intake, acks: acks})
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
	if !exists(r.offsetPath) && exists(r.formerOffsetPath) {
		r.offsetPath = r.formerOffsetPath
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
	return transport.Capabilities{Address: addressOf(r.path), KeepsBacklog: r.keepsBacklog}
}
