package exec

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"runtime"
	"sync"
	"syscall"

	"github.com/google/uuid"

	"github.com/bridgectl/bridgectl/internal/wait"
	"github.com/bridgectl/bridgectl/transport"
)

// A Receiver takes each line of a command's standard output that is not empty for a payload.
type Receiver struct {
	*command
	started wait.Latch
}

// NewReceiver returns a receiver from the command in u.Opaque.
func NewReceiver(u *url.URL, opts transport.Options) (*Receiver, error) {
	c, err := newCommand(u, opts)
	if err != nil {
		return nil, err
	}
	return &Receiver{command: c}, nil
}

// maxLine is also the limit of a dump's record.
const maxLine = 64 << 20

// Open starts the command.
func (r *Receiver) Open(ctx context.Context, intake transport.Intake) error {
	attach := func(p *process, r, w *os.File) { p.cmd.Stdout, p.theirs, p.ours = w, w, r }
	err := r.start(attach, func(p *process) error { return attend(context.WithoutCancel(ctx), p, intake) })
	if err == nil {
		r.started.Set(true)
	}
	return err
}

// attend delivers all that the command prints before it is closed, and then judges its exit.
func attend(ctx context.Context, p *process, intake transport.Intake) error {
	p.theirs.Close()
	ctx, cancel := context.WithCancel(ctx)
	var watcher sync.WaitGroup
	defer watcher.Wait()
	defer cancel()
	watcher.Go(func() {
		select {
		case <-p.closing.Done():
			cancel()
			<-p.exited.Done()
			p.ours.Close() // a child that has left the group may still hold the other end
		case <-ctx.Done():
		}
	})
	if err := deliver(ctx, p, intake); err != nil {
		p.kill()
		<-p.exited.Done()
		return err
	}
	return p.verdict(obeyed)
}

// errHalfLine means that the rest of the command's buffer is lost.
var errHalfLine = errors.New("ended in the middle of a line; make it print each line at once")

// deliver reads on after ctx has ended, so that a full pipe does not keep the command from exiting.
func deliver(ctx context.Context, p *process, intake transport.Intake) error {
	lines := bufio.NewScanner(p.ours)
	lines.Split(func(data []byte, atEOF bool) (int, []byte, error) {
		if atEOF && len(data) > 0 && bytes.IndexByte(data, '\n') < 0 && wait.Closed(p.asked.Done()) {
			return 0, nil, errHalfLine
		}
		return bufio.ScanLines(data, atEOF)
	})
	lines.Buffer(make([]byte, 64<<10), maxLine)
	for lines.Scan() {
		if len(lines.Bytes()) > 0 && ctx.Err() == nil {
			e := transport.Envelope{ID: uuid.NewString(), Payload: bytes.Clone(lines.Bytes())}
			_ = intake.Deliver(ctx, transport.Delivery{Envelope: e, Ack: func() {}}) // it fails only if ctx ends
		}
	}
	switch err := lines.Err(); {
	case errors.Is(err, bufio.ErrTooLong):
		return fmt.Errorf("printed a line of over %d MiB", maxLine>>20)
	case errors.Is(err, errHalfLine) && ctx.Err() == nil:
		return err
	case err != nil && ctx.Err() == nil:
		return fmt.Errorf("could not be read: %w", err)
	}
	return nil
}

// obeyed reports whether a command has ended as one does that is asked to.
func obeyed(state *os.ProcessState) bool {
	const afterSIGTERM = 128 + int(syscall.SIGTERM) // as a shell or Java reports it
	if status, ok := state.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return status.Signal() == syscall.SIGTERM
	}
	return state.Success() || state.ExitCode() == afterSIGTERM || runtime.GOOS == "windows" // which can only kill
}

// Started is closed once the command runs. Whether it has subscribed yet, nobody can tell.
func (r *Receiver) Started() <-chan struct{} { return r.started.Done() }

// Close sends the command SIGTERM, and waits for it to exit. It fails if the
// command had ended before, or now reports a failure.
func (r *Receiver) Close(ctx context.Context) error {
	defer r.started.Set(false)
	return r.stop(ctx, terminate)
}

func terminate(p *process) {
	if p.signal(syscall.SIGTERM) != nil {
		p.kill()
	}
}

// Capabilities declares what the end is and can do.
func (r *Receiver) Capabilities() transport.Capabilities {
	can := r.command.Capabilities()
	can.Drain = r.drain
	return can
}

// drain is for the many programs that print to a pipe in blocks, and the last one as they exit.
func (r *Receiver) drain(ctx context.Context) {
	p := r.running()
	if p == nil {
		return
	}
	p.ask(terminate)
	select {
	case <-p.over.Done():
	case <-ctx.Done():
	}
}
