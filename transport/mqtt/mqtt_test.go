package mqtt

import (
	"cmp"
	"context"
	"crypto/tls"
	"log/slog"
	"net"
	"net/url"
	"strings"
	"sync"
	"testing"

	mochi "github.com/mochi-mqtt/server/v2"
	mochipackets "github.com/mochi-mqtt/server/v2/packets"

	"github.com/bridgectl/bridgectl/internal/urltext"
	"github.com/bridgectl/bridgectl/transport"
	"github.com/bridgectl/bridgectl/transport/internal/params"
	"github.com/bridgectl/bridgectl/transport/transporttest"
)

var quiet = slog.New(slog.DiscardHandler)

func parse[T transport.End](newEnd func(*url.URL, transport.Options) (T, error), text string, opts transport.Options) (end T, err error) {
	u, err := urltext.Parse(text)
	if err != nil {
		return end, err
	}
	opts.Logger = cmp.Or(opts.Logger, quiet)
	return newEnd(u, opts)
}

func build[T transport.End](t *testing.T, newEnd func(*url.URL, transport.Options) (T, error), text string, opts transport.Options) T {
	t.Helper()
	end, err := parse(newEnd, text, opts)
	check(t, err)
	return end
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("the error is %v; want one with %q", err, text)
	}
}

// closeNow closes an end without waiting for the broker.
func closeNow(t *testing.T, closeIt func(context.Context) error) {
	t.Cleanup(func() { check(t, closeIt(t.Context())) })
}

// failure waits for a session's health to have an error.
func failure(t *testing.T, s transport.Session) error {
	t.Helper()
	return transporttest.WaitHealth(t, s, func(h transport.Health) bool { return h.Err != nil }).Err
}

// A doorman lets in the clients whose "user:password" is the given one.
type doorman struct {
	mochi.HookBase
	credentials string
	// publishing keeps clients out during a publish. The broker acknowledges one before
	// it queues it, and would lose it for a session that is resumed in between.
	publishing sync.RWMutex
}

func (*doorman) Provides(b byte) bool {
	return b == mochi.OnConnectAuthenticate || b == mochi.OnACLCheck || b == mochi.OnSessionEstablished ||
		b == mochi.OnPacketRead || b == mochi.OnPacketProcessed
}

func (d *doorman) OnPacketRead(_ *mochi.Client, p mochipackets.Packet) (mochipackets.Packet, error) {
	if p.FixedHeader.Type == mochipackets.Publish {
		d.publishing.RLock()
	}
	return p, nil
}

func (d *doorman) OnPacketProcessed(_ *mochi.Client, p mochipackets.Packet, _ error) {
	if p.FixedHeader.Type == mochipackets.Publish {
		d.publishing.RUnlock()
	}
}

func (d *doorman) OnConnectAuthenticate(_ *mochi.Client, p mochipackets.Packet) bool {
	d.publishing.Lock()
	defer d.publishing.Unlock()
	return string(p.Connect.Username)+":"+string(p.Connect.Password) == d.credentials
}

func (*doorman) OnACLCheck(*mochi.Client, string, bool) bool { return true }

// OnSessionEstablished turns off the broker's flow control, which takes a read
// lock twice and so can deadlock.
func (*doorman) OnSessionEstablished(c *mochi.Client, _ mochipackets.Packet) {
	c.State.Inflight.ResetSendQuota(0)
}

// serveMochi starts a broker in this process, and returns its address.
func serveMochi(t *testing.T, credentials string, config *tls.Config) string {
	t.Helper()
	server := mochi.New(&mochi.Options{Logger: quiet})
	check(t, server.AddHook(&doorman{credentials: credentials}, nil))
	check(t, server.Serve())
	l, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	if config != nil {
		l = tls.NewListener(l, config)
	}
	// The broker's own listeners race with its Close.
	var clients sync.WaitGroup
	clients.Go(func() {
		for {
			socket, err := l.Accept()
			if err != nil {
				return
			}
			clients.Go(func() { _ = server.EstablishConnection("test", socket) })
		}
	})
	t.Cleanup(func() {
		l.Close()
		clients.Wait()
		server.Close()
	})
	return l.Addr().String()
}

func serverTLS(t *testing.T, files transporttest.TLSFiles) *tls.Config {
	t.Helper()
	p := params.Parse(files.Params(), "")
	config := p.ServerTLS()
	check(t, p.Err())
	return config
}

func TestConformance(t *testing.T) {
	traits := transporttest.Traits{
		KeepsSubject: true, Redelivers: true, KeepsWhileClosed: true, PlainHeaders: true,
		// Not KeepsOrder: this broker sends a resumed session's backlog in any order.
		Impossible: &transport.Envelope{Subject: "orders/#"},
	}
	run := func(t *testing.T, serve func(*testing.T) (root, params string)) {
		transporttest.Run(t, traits, func(t *testing.T) transporttest.Channel {
			root, params := serve(t)
			opts := transport.Options{Route: "orders"}
			return transporttest.Channel{
				Sender:   func() transport.Sender { return build(t, NewSender, root+params, opts) },
				Receiver: func() transport.Receiver { return build(t, NewReceiver, root+"/orders/#"+params, opts) },
			}
		})
	}
	t.Run("Plain", func(t *testing.T) {
		run(t, func(t *testing.T) (string, string) { return "mqtt://" + serveMochi(t, ":", nil), "" })
	})
	t.Run("TLS", func(t *testing.T) {
		files := transporttest.NewTLSFiles(t)
		run(t, func(t *testing.T) (string, string) {
			return "mqtts://plant:p%40ss#1@" + serveMochi(t, "plant:p@ss#1", serverTLS(t, files)), "?" + files.Params()
		})
	})
}

func TestWrongCredentialsShowInHealth(t *testing.T) {
	files := transporttest.NewTLSFiles(t)
	address := serveMochi(t, "plant:secret", serverTLS(t, files))
	for text, want := range map[string]string{
		"mqtts://plant:wrong@" + address + "?" + files.Params(): "refused the connection: Bad User Name or Password (0x86)",
		"mqtts://plant:secret@" + address:                       "certificate",
		"mqtt://plant:secret@" + address:                        "may want TLS",
	} {
		s := build(t, NewSender, text, transport.Options{})
		check(t, s.Open(t.Context()))
		closeNow(t, s.Close)
		wantError(t, failure(t, s), want)
	}
}
