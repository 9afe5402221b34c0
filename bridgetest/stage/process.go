package stage

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/bridgectl/bridgectl/clock"
	"github.com/bridgectl/bridgectl/internal/child"
	"github.com/bridgectl/bridgectl/internal/wait"
)

// A Process is a program that a scenario runs, with all that it starts in turn.
type Process struct {
	Name    string
	Command []string
	Dir     string
	Env     []string // beyond our own
	Log     string   // the file for its output, across restarts
	Ready   Readiness
	// StopSignal asks it to end. It has Timeout to do so, and to become ready.
	StopSignal syscall.Signal
	Timeout    time.Duration
	// Grace is how long it has to end when the scenario does.
	Grace time.Duration
	Clock clock.Clock
	// Censor, if set, takes secrets out of the output that an error quotes.
	Censor func(string) string

	crashed func(error)
	current *instance // the latest
}

// An instance is a process from one start to its end.
type instance struct {
	cmd      *exec.Cmd
	output   *output
	over     context.Context
	expected atomic.Bool // its end is our doing
}

// start returns once the process is ready.
func (p *Process) start(ctx context.Context) error {
	i, err := p.launch()
	if err != nil {
		return fmt.Errorf("cannot start %s: %w", p.Name, err)
	}
	waiting, cancel := p.Clock.WithTimeout(ctx, p.Timeout)
	defer cancel()
	switch err := p.Ready.await(waiting, p.Clock, i.output); {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case err != nil:
		return fmt.Errorf("%s was not ready after %s: %w%s", p.Name, p.Timeout, err, i.output.lastWords())
	}
	return nil
}

func (p *Process) launch() (*instance, error) {
	log, err := os.OpenFile(p.Log, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	i := &instance{cmd: exec.Command(p.Command[0], p.Command[1:]...), output: &output{log: log, awaited: []byte(p.Ready.Output), censor: p.Censor}}
	i.cmd.Dir, i.cmd.Stdout, i.cmd.Stderr = p.Dir, i.output, i.output
	i.cmd.Env, i.cmd.SysProcAttr, i.cmd.WaitDelay = append(i.cmd.Environ(), p.Env...), child.OwnGroup(), p.Grace
	if err := i.cmd.Start(); err != nil {
		return nil, errors.Join(err, log.Close())
	}
	var end context.CancelFunc
	i.over, end = context.WithCancel(context.Background())
	p.current = i
	go func() {
		defer end()
		defer log.Close()
		_ = i.cmd.Wait()                                 // ProcessState says how it ended
		_ = child.Signal(i.cmd.Process, syscall.SIGKILL) // whatever it left behind
		if !i.expected.Load() {
			p.crashed(fmt.Errorf("%s ended by itself, with %s%s", p.Name, i.cmd.ProcessState, i.output.lastWords()))
		}
	}()
	return i, nil
}

func (p *Process) signal(s syscall.Signal) error {
	if p.current.over.Err() != nil {
		return errors.New(p.Name + " is not running")
	}
	return child.Signal(p.current.cmd.Process, s)
}

// Stop asks the process to end, and does not wait for that.
func (p *Process) Stop(context.Context) error {
	p.current.expected.Store(true)
	return p.signal(p.StopSignal)
}

// Kill ends the process at once.
func (p *Process) Kill(ctx context.Context) error {
	p.current.expected.Store(true)
	if err := p.signal(syscall.SIGKILL); err != nil {
		return err
	}
	return p.awaitEnd(ctx, p.Timeout)
}

// Restart undoes Stop or Kill.
func (p *Process) Restart(ctx context.Context) error {
	if err := p.awaitEnd(ctx, p.Timeout); err != nil {
		return err
	}
	return p.start(ctx)
}

// Freeze halts the process where it is.
func (p *Process) Freeze(context.Context) error { return p.signal(freezeSignal) }

// Thaw undoes Freeze.
func (p *Process) Thaw(context.Context) error { return p.signal(thawSignal) }

func (p *Process) awaitEnd(ctx context.Context, d time.Duration) error {
	if err := wait.ChangeOr(ctx, p.Clock, p.current.over.Done(), d); err != nil || p.current.over.Err() != nil {
		return err
	}
	return fmt.Errorf("%s did not end within %s", p.Name, d)
}

// end stops the process, and kills it if that takes long.
func (p *Process) end() {
	if p.current == nil {
		return
	}
	ctx := context.Background()
	// Each of these fails if it has ended.
	_ = p.Stop(ctx)
	_ = p.Thaw(ctx)
	if p.awaitEnd(ctx, p.Grace) != nil {
		_ = p.Kill(ctx)
	}
}

// Run runs the process to its end, which must be a success.
func (p *Process) Run(ctx context.Context) error {
	p.crashed = func(error) {}
	i, err := p.launch()
	if err != nil {
		return err
	}
	defer p.end()
	if err = p.awaitEnd(ctx, p.Timeout); err == nil && !i.cmd.ProcessState.Success() {
		return fmt.Errorf("%s%s", i.cmd.ProcessState, i.output.lastWords())
	}
	return err
}
