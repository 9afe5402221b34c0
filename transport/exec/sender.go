package exec

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"

	"github.com/bridgectl/bridgectl/transport"
)

// A Sender writes each payload as a line to a command's standard input. A message
// is accepted once it is written, and only Close can tell that the command took them all.
type Sender struct {
	*command
	turn chan struct{} // is full while a batch is written
}

// NewSender returns a sender to the command in u.Opaque.
func NewSender(u *url.URL, opts transport.Options) (*Sender, error) {
	c, err := newCommand(u, opts)
	if err != nil {
		return nil, err
	}
	return &Sender{command: c, turn: make(chan struct{}, 1)}, nil
}

// Open starts the command.
func (s *Sender) Open(context.Context) error {
	attach := func(p *process, r, w *os.File) { p.cmd.Stdin, p.theirs, p.ours = r, r, w }
	return s.start(attach, func(p *process) error {
		err := p.verdict((*os.ProcessState).Success)
		p.ours.Close()
		if err != nil {
			return err
		}
		// The reading end is still open here, so what the command left is still in the pipe.
		unread, err := io.Copy(io.Discard, p.theirs)
		if unread > 0 {
			return fmt.Errorf("ended with %d bytes of its input unread", unread)
		}
		return err
	})
}

var (
	errNoLine = errors.New("a command takes a message as a line, so its payload cannot be empty or have a line break")
	errClosed = errors.New("the command is not running")
)

// Send implements [transport.Sender].
func (s *Sender) Send(ctx context.Context, batch []transport.Envelope) (errs []error) {
	var lines []byte
	for i, e := range batch {
		if transport.IsLine(e.Payload) {
			lines = append(append(lines, e.Payload...), '\n')
		} else {
			errs = transport.Fail(errs, len(batch), i, transport.Permanent(errNoLine))
		}
	}
	if err := s.write(ctx, lines); err != nil {
		return transport.FailFrom(nil, len(batch), 0, err)
	}
	return errs
}

func (s *Sender) write(ctx context.Context, lines []byte) error {
	select {
	case s.turn <- struct{}{}:
		defer func() { <-s.turn }()
	case <-ctx.Done():
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	p := s.running()
	if p == nil {
		return errClosed
	}
	// After half a line, the command would take the next for its rest.
	defer context.AfterFunc(ctx, p.kill)()
	if _, err := p.ours.Write(lines); err == nil {
		return nil
	}
	<-p.over.Done()
	if ctx.Err() != nil {
		return fmt.Errorf("%s stopped reading, and was killed", s.name)
	}
	if p.failure != nil {
		return p.failure
	}
	return errClosed
}

// Window implements [transport.Sender].
func (*Sender) Window() int { return 256 }

// Close ends the command's input, and waits for it to exit. It fails unless the
// command has read everything, and exits with status 0.
func (s *Sender) Close(ctx context.Context) error {
	return s.stop(ctx, func(p *process) { p.ours.Close() })
}
