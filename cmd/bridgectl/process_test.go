package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/bridgectl/bridgectl/clock"
	"github.com/bridgectl/bridgectl/internal/testlog"
)

// A process is a bridgectl that a test has started. It is killed when the test
// ends or after processLimit, so no wait on it lasts for ever.
type process struct {
	t              *testing.T
	cmd            *exec.Cmd
	stdout, stderr testlog.Log
	exited         context.Context
}

const processLimit = time.Minute

// A workdir is where a test's processes run, with what they have in their environment.
type workdir struct {
	t   *testing.T
	dir string
	env []string
}

func newWorkdir(t *testing.T, env ...string) workdir { return workdir{t, t.TempDir(), env} }

func (w workdir) path(name string) string { return filepath.Join(w.dir, name) }

// routes writes routes.yaml.
func (w workdir) routes(text string) {
	w.t.Helper()
	noError(w.t, os.WriteFile(w.path("routes.yaml"), []byte(text), 0o600))
}

// spawn starts bridgectl and does not wait for it.
func (w workdir) spawn(args ...string) *process {
	w.t.Helper()
	ctx, kill := clock.Real{}.WithTimeout(context.Background(), processLimit)
	exited, exit := context.WithCancel(context.Background())
	p := &process{t: w.t, cmd: exec.CommandContext(ctx, "bridgectl", args...), exited: exited}
	p.cmd.Dir, p.cmd.Stdout, p.cmd.Stderr = w.dir, &p.stdout, &p.stderr
	p.cmd.Env = append(append(os.Environ(), "GORACE=atexit_sleep_ms=0", "BRIDGECTL_MONITOR_TOKEN="), w.env...)
	noError(w.t, p.cmd.Start())
	go func() {
		defer exit()
		_ = p.cmd.Wait() // ProcessState says how it ended
	}()
	w.t.Cleanup(func() {
		kill()
		<-exited.Done()
		if w.t.Failed() {
			w.t.Logf("bridgectl %s:\n%s%s", strings.Join(args, " "), &p.stdout, &p.stderr)
		}
	})
	return p
}

// exec runs bridgectl to its end, and returns all that it printed.
func (w workdir) exec(status int, args ...string) string {
	w.t.Helper()
	return w.spawn(args...).exits(status)
}

// bridge starts "bridgectl run" with a monitor on a free port, and waits until it is ready.
func (w workdir) bridge(args ...string) *process {
	w.t.Helper()
	p := w.spawn(append([]string{"run", "--monitor", ":0"}, args...)...)
	p.awaitLog(`msg=ready`)
	return p
}

// awaitLog waits until the log, from its start, matches a pattern. It returns the last group.
func (p *process) awaitLog(pattern string) string {
	p.t.Helper()
	re := regexp.MustCompile(pattern)
	_ = p.stderr.Changed().Until(p.exited, func() bool { return re.MatchString(p.stderr.String()) }) // its last words count too
	match := re.FindStringSubmatch(p.stderr.String())
	if match == nil {
		p.t.Fatalf("bridgectl ended without logging %s", pattern)
	}
	return match[len(match)-1]
}

// monitor returns the URL of a bridge's monitor.
func (p *process) monitor() string {
	p.t.Helper()
	return "http://" + p.awaitLog(`msg="monitor listening" address=(\S+)\n`)
}

func (p *process) signal(s os.Signal) {
	p.t.Helper()
	noError(p.t, p.cmd.Process.Signal(s))
}

// exits waits for the process to end with a status, and returns all that it printed.
func (p *process) exits(status int) string {
	p.t.Helper()
	<-p.exited.Done()
	if p.cmd.ProcessState.ExitCode() != status {
		p.t.Fatalf("%v, want exit status %d", p.cmd.ProcessState, status)
	}
	return p.stdout.String() + p.stderr.String()
}

// stop drains a bridge, and returns all that it printed.
func (p *process) stop() string {
	p.t.Helper()
	p.signal(syscall.SIGTERM)
	return p.exits(0)
}

// occupy listens on a free port of loopback, until the test ends at the latest.
func occupy(t *testing.T) net.Listener {
	t.Helper()
	socket, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	noError(t, err)
	t.Cleanup(func() { socket.Close() })
	return socket
}

var portsTaken atomic.Int32

// freeAddress is for a listener that keeps its port from one start to the next. The
// port is below those that the system hands out, so that none of them takes it meanwhile.
func freeAddress(t *testing.T) string {
	t.Helper()
	for {
		port := 10_000 + (os.Getpid()*500+int(portsTaken.Add(1)))%20_000
		socket, err := new(net.ListenConfig).Listen(t.Context(), "tcp", fmt.Sprint("127.0.0.1:", port))
		if !errors.Is(err, syscall.EADDRINUSE) {
			noError(t, err)
			noError(t, socket.Close())
			return socket.Addr().String()
		}
	}
}

func noError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// wantMatch fails unless text matches every pattern.
func wantMatch(t *testing.T, text string, patterns ...string) {
	t.Helper()
	for _, pattern := range patterns {
		if !regexp.MustCompile(pattern).MatchString(text) {
			t.Errorf("no match for %s in:\n%s", pattern, text)
		}
	}
}
