//go:build integration

package integration

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/bridgectl/bridgectl/clock"
	"github.com/bridgectl/bridgectl/internal/testlog"
	"github.com/bridgectl/bridgectl/internal/wait"
)

// A mosquitto is a real broker on a free loopback port, until the test ends.
type mosquitto struct {
	address      string
	program, dir string

	cmd *exec.Cmd // nil while it is stopped
	log *brokerLog
}

// startMosquitto starts a broker, with more lines for its configuration. With
// "persistence true", its sessions outlast stop and start.
func startMosquitto(t *testing.T, config ...string) *mosquitto {
	t.Helper()
	m := &mosquitto{program: need(t, "mosquitto"), dir: t.TempDir()}
	me, err := user.Current()
	if err != nil {
		t.Fatal(err)
	}
	m.address = "127.0.0.1:" + freePorts(t)[0]

	host, port, _ := net.SplitHostPort(m.address)
	config = append([]string{
		fmt.Sprint("listener ", port, " ", host), "allow_anonymous true", "set_tcp_nodelay true", "log_dest stderr",
		"user " + me.Username, // root would otherwise become a user who cannot read the directory
	}, config...)
	if err := os.WriteFile(filepath.Join(m.dir, "mosquitto.conf"), []byte(strings.Join(config, "\n")+"\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(m.stop)
	m.start(t)
	return m
}

// url returns the broker's URL with a topic or a filter, and any parameters.
func (m *mosquitto) url(rest string) string { return "mqtt://" + m.address + "/" + rest }

// start runs a stopped broker on the same port, with a new log.
func (m *mosquitto) start(t *testing.T) {
	t.Helper()
	cmd, log := exec.Command(m.program, "-c", "mosquitto.conf"), new(brokerLog)
	cmd.Dir, cmd.Stderr = m.dir, log
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	m.cmd, m.log = cmd, log
	go func() {
		_ = cmd.Wait() // the log says why it ended
		log.end()
	}()
	log.await(t, " running\n")
}

// stop shuts the broker down in good order.
func (m *mosquitto) stop() {
	if m.cmd != nil {
		// It forgets a signal that comes just after it has logged that it runs.
		for !wait.Closed(m.log.ended.Done()) {
			_ = m.cmd.Process.Signal(syscall.SIGTERM) // it may have ended already
			_ = wait.ChangeOr(context.Background(), clock.Real{}, m.log.ended.Done(), time.Second)
		}
		m.cmd = nil
	}
}

// A brokerLog collects what a program or a logger writes. Its zero value is ready.
type brokerLog struct {
	testlog.Log
	ended wait.Latch
}

func (l *brokerLog) end() {
	l.ended.Set(true)
	l.Changed().Notify()
}

// await waits until the log has a text.
func (l *brokerLog) await(t *testing.T, text string) { t.Helper(); l.awaitTimes(t, text, 1) }

// awaitTimes waits until the log has a text n times.
func (l *brokerLog) awaitTimes(t *testing.T, text string, n int) {
	t.Helper()
	ctx, cancel := clock.Real{}.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	found := func() bool { return strings.Count(l.String(), text) >= n }
	_ = l.Changed().Until(ctx, func() bool { return found() || wait.Closed(l.ended.Done()) })
	if !found() {
		t.Fatalf("the log does not have %q %d times:\n%s", text, n, l)
	}
}
