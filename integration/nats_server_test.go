//go:build integration

package integration

import (
	"crypto/rand"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"
)

// natsServerProgram builds the real nats-server from its module, and returns its path.
var natsServerProgram = sync.OnceValues(func() (string, error) {
	path := filepath.Join(toolDir(), "nats-server")
	if out, err := exec.Command("go", "build", "-o", path, "github.com/nats-io/nats-server/v2").CombinedOutput(); err != nil {
		return "", fmt.Errorf("%w\n%s", err, out)
	}
	return path, nil
})

// A natsServer is a real server with JetStream on a free loopback port, until the test ends.
type natsServer struct {
	*invocation
	address string
}

// startNATS starts a server, with more lines for its configuration.
func startNATS(t *testing.T, config ...string) *natsServer {
	t.Helper()
	dir, address := t.TempDir(), "127.0.0.1:"+freePorts(t)[0]
	text := fmt.Sprintf("server_name: test\nlisten: %q\njetstream {store_dir: %q}\n", address, dir)
	for _, line := range config {
		text += line + "\n"
	}
	must(t, os.WriteFile(filepath.Join(dir, "nats.conf"), []byte(text), 0o600))
	s := &natsServer{startProgram(t, orFatal(natsServerProgram())(t), dir, "-c", "nats.conf"), address}
	s.stderr.await(t, "Server is ready")
	return s
}

// url returns the server's URL with a subject, and any parameters.
func (s *natsServer) url(rest string) string { return "nats://" + s.address + "/" + rest }

// newStream returns the URL of a subject that nobody else uses. Whoever connects first makes its stream.
func (s *natsServer) newStream() string {
	name := rand.Text()
	return s.url(name + "?declare=" + name)
}
