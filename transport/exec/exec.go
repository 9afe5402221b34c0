// Package exec is the transport for exec:, a command that reads or prints one message
// a line. It is for testers alone, since a command acknowledges nothing.
//
// No shell reads the command. One that ends before it is closed, or ends badly, has
// failed for good: it is not started again, and Close returns why.
package exec

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"sync"
	"syscall"
	"time"

	"github.com/bridgectl/bridgectl/internal/child"
	"github.com/bridgectl/bridgectl/internal/urltext"
	"github.com/bridgectl/bridgectl/internal/wait"
	"github.com/bridgectl/bridgectl/transport"
	"github.com/bridgectl/bridgectl/transport/internal/session"
)

// ErrRoute refuses a command to any caller that lacks [transport.Options.Ephemeral].
var ErrRoute = errors.New("exec: is for send, record and test; a route cannot use it, since a command acknowledges nothing")

// A command is what a sender and a receiver have in common.
type command struct {
	transport.Session
	state *session.State
	words []string
	name  string // without the arguments, which may be secrets

	mu        sync.Mutex
	current   *process // nil while it is closed
	onFailure func(error)
}

func newCommand(u *url.URL, opts transport.Options) (*command, error) {
	if !opts.Ephemeral {
		return nil, ErrRoute
	}
	words, err := urltext.Words(u.Opaque)
	if err != nil {
		return nil, err
	}
	state := session.NewState()
	return &command{Session: state, state: state, words: words, name: urltext.Show("exec:" + u.Opaque), onFailure: func(error) {}}, nil
}

// Capabilities declares what the end is and can do.
func (c *command) Capabilities() transport.Capabilities {
	return transport.Capabilities{
		Address:   transport.Address{Identity: fmt.Sprintf("exec:%q", c.words), Display: c.name},
		NoHeaders: true, NoSubject: true, Lines: true,
		OnFailure: func(f func(error)) {
			c.mu.Lock()
			defer c.mu.Unlock()
			c.onFailure = f
		},
	}
}

// A process is a command from one Open to its Close.
type process struct {
	cmd    *exec.Cmd
	output tail
	// ours and theirs are the ends of the pipe that the messages go through.
	ours, theirs *os.File

	asked   wait.Latch // to end
	closing wait.Latch
	exited  wait.Latch
	early   bool // it exited unasked; valid once it has exited

	over    wait.Latch
	failure error // valid once it is over
}

// outputPatience is how long the children of a command that has exited may hold its output open.
const outputPatience = 100 * time.Millisecond

// start runs the command. attach gives it its end of a pipe, and attend stays with it
// until it has exited, and returns why it has failed.
func (c *command) start(attach func(p *process, r, w *os.File), attend func(*process) error) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.current != nil {
		return session.ErrOpen
	}
	r, w, err := os.Pipe()
	if err != nil {
		return err
	}
	p := &process{cmd: exec.Command(c.words[0], c.words[1:]...)}
	p.cmd.Stdout, p.cmd.Stderr = &p.output, &p.output
	p.cmd.SysProcAttr, p.cmd.WaitDelay = child.OwnGroup(), outputPatience
	attach(p, r, w)
	if err := p.cmd.Start(); err != nil {
		// The error's own text has the first word, which a slip makes of a secret.
		return errors.Join(fmt.Errorf("cannot start %s: %w", c.name, cmp.Or(errors.Unwrap(err), err)), r.Close(), w.Close())
	}
	c.current = p
	c.state.Report(transport.Connected, transport.Health{Connected: true, Subscribed: true})
	go func() {
		_ = p.cmd.Wait() // ProcessState says how it ended
		p.early = !wait.Closed(p.asked.Done())
		_ = child.Signal(p.cmd.Process, syscall.SIGKILL) // whatever it left behind
		p.exited.Set(true)
	}()
	onFailure := c.onFailure
	go func() {
		defer p.over.Set(true)
		err := attend(p)
		r.Close()
		w.Close()
		if err != nil {
			p.failure = fmt.Errorf("%s %w%s", c.name, err, child.LastWords(p.output.String()))
			onFailure(p.failure)
		}
		c.state.Report(transport.Disconnected, transport.Health{Err: p.failure})
	}()
	return nil
}

// stop asks the command to end, kills it if ctx ends first, and returns why it has failed.
func (c *command) stop(ctx context.Context, ask func(*process)) error {
	c.mu.Lock()
	p := c.current
	c.current = nil
	c.mu.Unlock()
	if p == nil {
		return nil
	}
	p.closing.Set(true)
	p.ask(ask)
	select {
	case <-p.over.Done():
		return p.failure
	case <-ctx.Done():
		p.kill()
		<-p.over.Done()
		return fmt.Errorf("%s did not end in time, and was killed%s", c.name, child.LastWords(p.output.String()))
	}
}

// ask tells the command to end, unless that has been done.
func (p *process) ask(how func(*process)) {
	if !wait.Closed(p.asked.Done()) {
		p.asked.Set(true)
		how(p)
	}
}

func (c *command) running() *process {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.current
}

func (p *process) signal(s syscall.Signal) error {
	if wait.Closed(p.exited.Done()) {
		return nil // its ID may be another's by now
	}
	return child.Signal(p.cmd.Process, s)
}

func (p *process) kill() {
	_ = p.signal(syscall.SIGKILL) // it may have just exited
}

// verdict waits for the exit, and fails if that was early or not as expected.
func (p *process) verdict(expected func(*os.ProcessState) bool) error {
	<-p.exited.Done()
	switch state := p.cmd.ProcessState; {
	case p.early:
		return fmt.Errorf("ended early, with %s", state)
	case !expected(state):
		return fmt.Errorf("ended with %s", state)
	}
	return nil
}

// A tail keeps the end of what a command prints besides messages.
type tail struct {
	mu   sync.Mutex
	text []byte
}

const tailSize = 1024

func (t *tail) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.text = append(t.text, p...)
	t.text = t.text[max(len(t.text)-tailSize, 0):]
	return len(p), nil
}

func (t *tail) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return string(t.text)
}
