package bridgetest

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
	life    *life // the latest
}

// A life is a process from one start to its end.
type life struct {
	cmd      *exec.Cmd
	output   *output
	over     context.Context
	expected atomic.Bool // its end is our doing
}

// start returns once the process is ready.
func (p *Process) start(ctx context.Context) error {
	l, err := p.launch()
	if err != nil {
		return fmt.Errorf("cannot start %s: %w", p.Name, err)
	}
	waiting, cancel := p.Clock.WithTimeout(ctx, p.Timeout)
	defer cancel()
	switch err := p.Ready.await(waiting, p.Clock, l.output); {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case err != nil:
		return fmt.Errorf("%s was not ready after %s: %w%s", p.Name, p.Timeout, err, l.output.lastWords())
	}
	return nil
}

func (p *Process) launch() (*life, error) {
	log, err := os.OpenFile(p.Log, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	l := &life{cmd: exec.Command(p.Command[0], p.Command[1:]...), output: &output{log: log, awaited: []byte(p.Ready.Output), censor: p.Censor}}
	l.cmd.Dir, l.cmd.Stdout, l.cmd.Stderr = p.Dir, l.output, l.output
	l.cmd.Env, l.cmd.SysProcAttr, l.cmd.WaitDelay = append(l.cmd.Environ(), p.Env...), ownGroup(), p.Grace
	if err := l.cmd.Start(); err != nil {
		return nil, errors.Join(err, log.Close())
	}
	var end context.CancelFunc
	l.over, end = context.WithCancel(context.Background())
	p.life = l
	go func() {
		defer end()
		defer log.Close()
		_ = l.cmd.Wait()                                // ProcessState says how it ended
		_ = signalGroup(l.cmd.Process, syscall.SIGKILL) // whatever it left behind
		if !l.expected.Load() {
			p.crashed(fmt.Errorf("%s ended by itself, with %s%s", p.Name, l.cmd.ProcessState, l.output.lastWords()))
		}
	}()
	return l, nil
}

func (p *Process) signal(s syscall.Signal) error {
	if p.life.over.Err() != nil {
		return errors.New(p.Name + " is not running")
	}
	return signalGroup(p.life.cmd.Process, s)
}

// Stop asks the process to end, and does not wait for that.
func (p *Process) Stop(context.Context) error {
	p.life.expected.Store(true)
	return p.signal(p.StopSignal)
}

// Kill ends the process at once.
func (p *Process) Kill(ctx context.Context) error {
	p.life.expected.Store(true)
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
	if err := wait.ChangeOr(ctx, p.Clock, p.life.over.Done(), d); err != nil || p.life.over.Err() != nil {
		return err
	}
	return fmt.Errorf("%s did not end within %s", p.Name, d)
}

// end stops the process, and kills it if that takes long.
func (p *Process) end() {
	if p.life == nil {
		return
	}
	ctx := context.Background()
	if _, _ = p.Stop(ctx), p.Thaw(ctx); p.awaitEnd(ctx, p.Grace) != nil { // either fails if it has ended
		_ = p.Kill(ctx)
	}
}

// Run runs the process to its end, which must be a success.
func (p *Process) Run(ctx context.Context) error {
	p.crashed = func(error) {}
	l, err := p.launch()
	if err != nil {
		return err
	}
	defer p.end()
	if err = p.awaitEnd(ctx, p.Timeout); err == nil && !l.cmd.ProcessState.Success() {
		return fmt.Errorf("%s%s", l.cmd.ProcessState, l.output.lastWords())
	}
	return err
}
