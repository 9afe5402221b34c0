package http_test

import (
	"context"
	"log/slog"
	"net/url"
	"strings"
	"testing"

	"github.com/bridgectl/bridgectl/internal/urltext"
	"github.com/bridgectl/bridgectl/transport"
	bridgehttp "github.com/bridgectl/bridgectl/transport/http"
	"github.com/bridgectl/bridgectl/transport/transporttest"
)

var quiet = transport.Options{Logger: slog.New(slog.DiscardHandler)}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func parse(t *testing.T, text string) *url.URL {
	t.Helper()
	u, err := urltext.Parse(text)
	check(t, err)
	return u
}

func newReceiver(t *testing.T, text string) *bridgehttp.Receiver {
	t.Helper()
	r, err := bridgehttp.NewReceiver(parse(t, text), quiet)
	check(t, err)
	return r
}

func newSender(t *testing.T, text string, opts transport.Options) *bridgehttp.Sender {
	t.Helper()
	s, err := bridgehttp.NewSender(parse(t, text), opts)
	check(t, err)
	t.Cleanup(func() { s.Close(t.Context()) })
	return s
}

func listen(t *testing.T, text string, intake transport.Intake) *bridgehttp.Receiver {
	t.Helper()
	r := newReceiver(t, text)
	check(t, r.Open(t.Context(), intake))
	t.Cleanup(func() { r.Close(t.Context()) })
	return r
}

// An answer is an intake that settles each message at once.
type answer func(transport.Envelope) error

var accept answer = func(transport.Envelope) error { return nil }

func (answer) Deliver(context.Context, transport.Delivery) error { panic("HTTP only serves") }

func (a answer) Serve(_ context.Context, read func() (transport.Envelope, error)) error {
	e, err := read()
	if err != nil {
		return err
	}
	return a(e)
}

func TestConformance(t *testing.T) {
	traits := transporttest.Traits{
		KeepsSubject: true, KeepsOrder: true, OneAtATime: true, LowerCaseHeaders: true, PlainHeaders: true,
		LargePayload: 1 << 20, Impossible: &transport.Envelope{Headers: map[string]string{"lines": "one\ntwo"}},
	}
	for scheme, params := range map[string]string{"http": "", "https": "token=secret&" + transporttest.NewTLSFiles(t).Params()} {
		t.Run(scheme, func(t *testing.T) {
			transporttest.Run(t, traits, func(t *testing.T) transporttest.Channel {
				// Another path keeps the port ours while the suite's receiver is closed.
				at := scheme + "://" + listen(t, scheme+"://:0/other#"+params, accept).Addr() + "/in#" + params
				return transporttest.Channel{
					Sender:   func() transport.Sender { return newSender(t, at, quiet) },
					Receiver: func() transport.Receiver { return newReceiver(t, at) },
				}
			})
		})
	}
}

func TestTLSAndCredentials(t *testing.T) {
	ours, theirs := transporttest.NewTLSFiles(t), transporttest.NewTLSFiles(t)
	server := transporttest.TLSFiles{Cert: ours.Cert, Key: ours.Key}.Params()
	trust := transporttest.TLSFiles{CA: ours.CA}.Params()
	stranger := transporttest.TLSFiles{CA: ours.CA, Cert: theirs.Cert, Key: theirs.Key}.Params()
	for _, c := range []struct {
		name, source, target string
		accepted             bool
	}{
		{"trusted server", "https://:0#" + server, "https://ADDR#" + trust, true},
		{"server unknown to the system", "https://:0#" + server, "https://ADDR", false},
		{"server of another authority", "https://:0#" + server, "https://ADDR#" + theirs.Params(), false},
		{"plain to TLS", "https://:0#" + server, "http://ADDR", false},
		{"TLS to plain", "http://:0", "https://ADDR#" + trust, false},
		{"client certificate", "https://:0?" + ours.Params(), "https://ADDR#" + ours.Params(), true},
		{"no client certificate", "https://:0?" + ours.Params(), "https://ADDR#" + trust, false},
		{"client of another authority", "https://:0?" + ours.Params(), "https://ADDR#" + stranger, false},
		{"token", "http://:0?token=a+b%26c=", "http://ADDR#token=a+b%26c=", true},
		{"wrong token", "http://:0?token=abc", "http://ADDR#token=ab", false},
		{"no token", "http://:0?token=abc", "http://ADDR", false},
		{"password", "http://me:p%40ss@:0", "http://me:p%40ss@ADDR", true},
		{"wrong password", "http://me:pass@:0", "http://me:other@ADDR", false},
		{"password for a token", "http://:0?token=abc", "http://me:abc@ADDR", false},
	} {
		t.Run(c.name, func(t *testing.T) {
			arrived := make(chan struct{}, 1)
			r := listen(t, c.source, answer(func(transport.Envelope) error { arrived <- struct{}{}; return nil }))
			s := newSender(t, strings.Replace(c.target, "ADDR", r.Addr(), 1), quiet)
			err := transport.Send(t.Context(), s, transport.Envelope{Payload: []byte("hello")})
			if (err == nil) != c.accepted || (len(arrived) == 1) != c.accepted {
				t.Errorf("Send = %v, and %d arrived", err, len(arrived))
			}
			// A server that resets the connection can outrun its own TLS alert.
			if transport.IsPermanent(err) || transport.IsSuspect(err) && strings.Contains(err.Error(), "tls:") {
				t.Errorf("%v is %s, so a wrong setting would blame a message", err, kindOf(err))
			}
		})
	}
}

func TestFeeds(t *testing.T) {
	for _, c := range []struct {
		from, to string
		want     bool
	}{
		{"http://:8080/in", "http://localhost:8080/in?x=1#timeout=1s", true},
		{"http://0.0.0.0:80/", "http://127.0.0.1", true},
		{"http://:8080/in", "http://localhost:8081/in", false},
		{"http://:8080/in/", "http://localhost:8080/in/next", false},
		{"http://:8080/in", "http://example.com:8080/in", false},
	} {
		if got := newSender(t, c.to, quiet).Capabilities().Address.Feeds(newReceiver(t, c.from).Capabilities().Address) != nil; got != c.want {
			t.Errorf("%s feeds %s = %t", c.to, c.from, got)
		}
	}
}
