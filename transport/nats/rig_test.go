package nats_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	client "github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/bridgectl/bridgectl/clock"
	"github.com/bridgectl/bridgectl/internal/check"
	"github.com/bridgectl/bridgectl/internal/testlog"
	"github.com/bridgectl/bridgectl/transport"
	"github.com/bridgectl/bridgectl/transport/nats"
	"github.com/bridgectl/bridgectl/transport/transporttest"
)

// A rig is a real server in this process, with a raw client.
type rig struct {
	*testing.T
	server *server.Server
	raw    *client.Conn
	js     jetstream.JetStream
	ctx    context.Context
	log    testlog.Log
	opts   transport.Options
}

func startServer(t *testing.T, options server.Options) *rig {
	t.Helper()
	options.Host, options.Port, options.NoSigs, options.StoreDir = "127.0.0.1", server.RANDOM_PORT, true, t.TempDir()
	options.AuthTimeout = 60
	s, err := server.NewServer(&options)
	check.NoError(t, err)
	s.Start()
	t.Cleanup(s.WaitForShutdown)
	t.Cleanup(s.Shutdown)
	if !s.ReadyForConnections(time.Minute) {
		t.Fatal("the server did not start")
	}
	ctx, cancel := clock.Real{}.WithTimeout(context.Background(), time.Minute)
	t.Cleanup(cancel)
	r := &rig{T: t, server: s, ctx: ctx}
	r.opts = transport.Options{Route: "orders", Logger: slog.New(slog.NewTextHandler(&r.log, nil))}
	return r
}

// newRig starts a server with these streams.
func newRig(t *testing.T, streams ...jetstream.StreamConfig) *rig {
	t.Helper()
	r := startServer(t, server.Options{JetStream: true})
	r.connect()
	for _, config := range streams {
		r.addStream(config)
	}
	return r
}

func (r *rig) connect(options ...client.Option) {
	r.Helper()
	var err error
	r.raw, err = client.Connect(r.server.ClientURL(), append(options, client.Timeout(time.Minute))...)
	check.NoError(r, err)
	r.Cleanup(r.raw.Close)
	r.js, err = jetstream.New(r.raw)
	check.NoError(r, err)
}

// addStream makes ORDERS, for orders.>, unless the configuration says otherwise.
func (r *rig) addStream(config jetstream.StreamConfig) {
	r.Helper()
	if config.Name == "" {
		config.Name, config.Subjects = "ORDERS", []string{"orders.>"}
	}
	config.Storage = jetstream.MemoryStorage
	_, err := r.js.CreateStream(r.ctx, config)
	check.NoError(r, err)
}

// orders is a stream with no limits.
var orders jetstream.StreamConfig

func parse(t testing.TB, text string) *url.URL {
	t.Helper()
	u, err := url.Parse(text)
	check.NoError(t, err)
	return u
}

func (r *rig) url(rest string) string { return fmt.Sprint("nats://", r.server.Addr(), "/", rest) }

func (r *rig) sender(url string) *nats.Sender {
	r.Helper()
	s, err := nats.NewSender(parse(r, url), r.opts)
	check.NoError(r, err)
	check.NoError(r, s.Open(r.ctx))
	r.Cleanup(func() { s.Close(r.ctx) })
	return s
}

func (r *rig) open(url string, intake transport.Intake) *nats.Receiver {
	r.Helper()
	receiver, err := nats.NewReceiver(parse(r, url), r.opts)
	check.NoError(r, err)
	check.NoError(r, receiver.Open(r.ctx, intake))
	r.Cleanup(func() { receiver.Close(r.ctx) })
	return receiver
}

// receiver returns one that is subscribed.
func (r *rig) receiver(url string) (*nats.Receiver, *transporttest.Intake) {
	r.Helper()
	intake := new(transporttest.Intake)
	receiver := r.open(url, intake)
	transporttest.WaitHealth(r, receiver, subscribed)
	return receiver, intake
}

func subscribed(h transport.Health) bool { return h.Subscribed }

// failure returns why an end cannot connect.
func (r *rig) failure(s transport.Session) error {
	r.Helper()
	return transporttest.WaitHealth(r, s, func(h transport.Health) bool { return h.Err != nil || h.Subscribed }).Err
}

// publish stores messages under orders.new, whose payloads are the numbers from first to last.
func (r *rig) publish(first, last int) {
	r.Helper()
	for n := first; n <= last; n++ {
		_, err := r.js.Publish(r.ctx, "orders.new", fmt.Append(nil, n))
		check.NoError(r, err)
	}
}

// expect returns the next deliveries, which must have the numbers from first to last.
func (r *rig) expect(intake *transporttest.Intake, first, last int) (deliveries []transport.Delivery) {
	r.Helper()
	for n := first; n <= last; n++ {
		d := intake.Next(r)
		if string(d.Payload) != fmt.Sprint(n) {
			r.Fatalf("message %.20s came in the place of %d", d.Payload, n)
		}
		deliveries = append(deliveries, d)
	}
	return deliveries
}

func (r *rig) stream() *jetstream.StreamInfo {
	r.Helper()
	stream, err := r.js.Stream(r.ctx, "ORDERS")
	check.NoError(r, err)
	return stream.CachedInfo()
}

// disconnect ends the connections of our ends, from the server's side.
func (r *rig) disconnect() {
	r.Helper()
	list, err := r.server.Connz(nil)
	for _, c := range list.Conns {
		if c.Name == "bridgectl" {
			err = errors.Join(err, r.server.DisconnectClientByID(c.Cid))
		}
	}
	check.NoError(r, err)
}

func kindOf(err error) string {
	switch {
	case err == nil:
		return "accepted"
	case transport.IsPermanent(err):
		return "permanent"
	case transport.IsSuspect(err):
		return "suspect"
	}
	return "outage"
}
