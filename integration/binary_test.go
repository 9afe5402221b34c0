//go:build integration

package integration

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"sync"
	"syscall"
	"testing"
	"time"
)

var binaryDir string

func TestMain(m *testing.M) {
	var err error
	if binaryDir, err = os.MkdirTemp("", "bridgectl-integration-"); err != nil {
		panic(err)
	}
	defer os.RemoveAll(binaryDir)
	if err := os.Setenv("PATH", toolDir()+string(os.PathListSeparator)+os.Getenv("PATH")); err != nil {
		panic(err)
	}
	m.Run()
}

// toolDir holds the programs of others that the tests build, where a scenario finds them.
func toolDir() string { return filepath.Join(binaryDir, "tools") }

// binary builds bridgectl, with the race detector if the tests have it.
var binary = sync.OnceValues(func() (string, error) {
	path := filepath.Join(binaryDir, "bridgectl")
	info, _ := debug.ReadBuildInfo()
	race := slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
	if out, err := exec.Command("go", "build", fmt.Sprint("-race=", race), "-o", path, "../cmd/bridgectl").CombinedOutput(); err != nil {
		return "", fmt.Errorf("%w\n%s", err, out)
	}
	return path, nil
})

// An invocation is one run of the real bridgectl.
type invocation struct {
	cmd    *exec.Cmd
	stdout bytes.Buffer
	stderr brokerLog
}

// startBridgectl starts a command, which is stopped if it outlasts the test.
func startBridgectl(t *testing.T, args ...string) *invocation {
	t.Helper()
	return startProgram(t, orFatal(binary())(t), "", args...)
}

// startProgram is startBridgectl for any build, in any working folder.
func startProgram(t *testing.T, path, dir string, args ...string) *invocation {
	t.Helper()
	b := &invocation{cmd: exec.CommandContext(t.Context(), path, args...)}
	b.cmd.Dir = dir
	b.cmd.Stdout, b.cmd.Stderr = &b.stdout, &b.stderr
	b.cmd.Cancel, b.cmd.WaitDelay = func() error { return b.cmd.Process.Signal(syscall.SIGTERM) }, 30*time.Second
	// A race must end a scenario's bridge at once: nobody reads the status of one that is killed.
	b.cmd.Env = append(b.cmd.Environ(), "GORACE=halt_on_error=1 atexit_sleep_ms=0")
	if err := b.cmd.Start(); err != nil {
		t.Fatal(err)
	}
	go func() {
		_ = b.cmd.Wait() // ProcessState says how it ended
		b.stderr.end()
	}()
	t.Cleanup(func() { b.wait() })
	return b
}

func (b *invocation) wait() (status int) {
	<-b.stderr.ended.Done()
	return b.cmd.ProcessState.ExitCode()
}

func (b *invocation) signal(t *testing.T, s syscall.Signal) {
	t.Helper()
	if err := b.cmd.Process.Signal(s); err != nil {
		t.Fatalf("%v\n%s", err, &b.stderr)
	}
}
