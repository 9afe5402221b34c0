//go:build integration

package integration

import (
	"context"
	"crypto/rand"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	amqp "github.com/rabbitmq/amqp091-go"

	"github.com/bridgectl/bridgectl/clock"
	"github.com/bridgectl/bridgectl/internal/wait"
	"github.com/bridgectl/bridgectl/transport/transporttest"
)

// A rabbitMQ is a real broker on free loopback ports, until the test ends. It is
// slow to start, so subtests share one, each with queues of its own.
type rabbitMQ struct {
	address, tlsAddress string
	tls                 transporttest.TLSFiles // the broker's, and good for a client, which must show one
}

// startRabbitMQ starts a broker, with more lines for its configuration.
func startRabbitMQ(t *testing.T, config ...string) *rabbitMQ {
	t.Helper()
	need(t, "rabbitmq-server")
	dir, ports, log := t.TempDir(), freePorts(t), new(brokerLog)
	r := &rabbitMQ{"127.0.0.1:" + ports[0], "127.0.0.1:" + ports[3], transporttest.NewTLSFiles(t)}
	config = append([]string{
		"listeners.ssl.1 = " + r.tlsAddress, "ssl_options.verify = verify_peer", "ssl_options.fail_if_no_peer_cert = true",
		"ssl_options.cacertfile = " + r.tls.CA, "ssl_options.certfile = " + r.tls.Cert, "ssl_options.keyfile = " + r.tls.Key,
	}, config...)
	if err := os.WriteFile(filepath.Join(dir, "more.conf"), []byte(strings.Join(config, "\n")+"\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	cmd := exec.Command("sh", "testdata/rabbitmq/serve.sh", dir, ports[0], ports[1], ports[2])
	cmd.Stderr = log
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	go func() {
		_ = cmd.Wait() // the log says why it ended
		log.end()
	}()
	t.Cleanup(func() {
		_ = cmd.Process.Signal(syscall.SIGTERM) // it may have ended already
		<-log.ended.Done()
	})

	ctx, cancel := clock.Real{}.WithTimeout(context.Background(), 5*time.Minute)
	defer cancel()
	ready := func() bool { return strings.Contains(log.String(), "Server startup complete") }
	_ = log.Changed().Until(ctx, func() bool { return ready() || wait.Closed(log.ended.Done()) })
	if !ready() {
		t.Fatalf("RabbitMQ did not start:\n%s", log)
	}
	return r
}

func freePorts(t *testing.T) (ports [4]string) {
	t.Helper()
	for i := range ports {
		l := orFatal(net.Listen("tcp", "127.0.0.1:0"))(t)
		defer l.Close()
		_, ports[i], _ = net.SplitHostPort(l.Addr().String())
	}
	return ports
}

// url returns the broker's URL with a queue, or any parameters.
func (r *rabbitMQ) url(rest string) string { return "amqp://" + r.address + "/" + rest }

// client returns a channel of another program, which uses the library directly.
func (r *rabbitMQ) client(t *testing.T) *amqp.Channel {
	t.Helper()
	c := orFatal(amqp.Dial(r.url("")))(t)
	t.Cleanup(func() { c.Close() })
	ch := orFatal(c.Channel())(t)
	if err := ch.Confirm(false); err != nil {
		t.Fatal(err)
	}
	return ch
}

// queue makes a durable queue, a classic one unless args say otherwise, and returns its name.
func (r *rabbitMQ) queue(t *testing.T, args amqp.Table) string {
	t.Helper()
	return orFatal(r.client(t).QueueDeclare(rand.Text(), true, false, false, false, args))(t).Name
}

// exchange makes a topic exchange, and returns its name.
func (r *rabbitMQ) exchange(t *testing.T) string {
	t.Helper()
	name := rand.Text()
	if err := r.client(t).ExchangeDeclare(name, "topic", true, false, false, false, nil); err != nil {
		t.Fatal(err)
	}
	return name
}
