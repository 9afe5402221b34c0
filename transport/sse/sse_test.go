package sse_test

import (
	"context"
	"io"
	"log/slog"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/bridgectl/bridgectl/internal/urltext"
	"github.com/bridgectl/bridgectl/transport"
	"github.com/bridgectl/bridgectl/transport/sse"
	"github.com/bridgectl/bridgectl/transport/transporttest"
)

var quiet = transport.Options{Logger: slog.New(slog.DiscardHandler)}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func build[T transport.End](t *testing.T, with func(*url.URL, transport.Options) (T, error), text string, opts transport.Options) T {
	t.Helper()
	u, err := urltext.Parse(text)
	check(t, err)
	end, err := with(u, opts)
	check(t, err)
	return end
}

func serve(t *testing.T, text string) *sse.Sender {
	t.Helper()
	s := build(t, sse.NewSender, text, quiet)
	check(t, s.Open(t.Context()))
	t.Cleanup(func() { s.Close(t.Context()) })
	return s
}

// get is a client that is not ours.
func get(t *testing.T, s *sse.Sender) io.Reader {
	t.Helper()
	req, err := http.NewRequestWithContext(t.Context(), http.MethodGet, "http://"+s.Addr(), nil)
	check(t, err)
	resp, err := http.DefaultClient.Do(req)
	check(t, err)
	t.Cleanup(func() { resp.Body.Close() })
	return resp.Body
}

func TestConformance(t *testing.T) {
	traits := transporttest.Traits{KeepsSubject: true, KeepsOrder: true, LargePayload: 1 << 20}
	for scheme, params := range map[string]string{"sse": "", "sses": "token=secret&" + transporttest.NewTLSFiles(t).Params()} {
		t.Run(scheme, func(t *testing.T) {
			transporttest.Run(t, traits, func(t *testing.T) transporttest.Channel {
				// Another path keeps the port ours while the suite's sender is closed.
				at := scheme + "://" + serve(t, scheme+"://:0/other#"+params).Addr() + "/events#" + params
				return transporttest.Channel{
					Sender:   func() transport.Sender { return build(t, sse.NewSender, at, quiet) },
					Receiver: func() transport.Receiver { return build(t, sse.NewReceiver, at, quiet) },
				}
			})
		})
	}
}

func TestWhatAClientReads(t *testing.T) {
	for name, c := range map[string]struct {
		message transport.Envelope
		want    string
	}{
		"empty":           {transport.Envelope{}, "data: \n\n"},
		"newlines":        {transport.Envelope{Payload: []byte("a\n\nevent: x\n")}, "data: a\ndata: \ndata: event: x\ndata: \n\n"},
		"carriage return": {transport.Envelope{Payload: []byte("a\r\rdata: x")}, "encoding: base64\ndata: YQ0NZGF0YTogeA==\n\n"},
		"all else": {
			transport.Envelope{ID: "1\n\n", Subject: "a/b\r", Headers: map[string]string{"a\n": "\nb"}},
			"id: 1%0A%0A\nsubject: a/b%0D\nheader: a%0A %0Ab\ndata: \n\n",
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := serve(t, "sse://:0")
			stream := get(t, s)
			check(t, transport.Send(t.Context(), s, c.message))
			check(t, s.Close(t.Context()))
			if got, _ := io.ReadAll(stream); string(got) != c.want {
				t.Errorf("the stream is %q, want %q", got, c.want)
			}
		})
	}
}

// A waitedContext tells when somebody first waits for it.
type waitedContext struct {
	context.Context
	waited context.CancelFunc
}

func (c waitedContext) Done() <-chan struct{} { c.waited(); return c.Context.Done() }

// blocked returns once f waits, and fails the test if it returns instead.
func blocked(t *testing.T, f func(context.Context) error) <-chan error {
	t.Helper()
	waiting, waited := context.WithCancel(t.Context())
	result := make(chan error, 1)
	go func() { result <- f(waitedContext{t.Context(), waited}) }()
	select {
	case <-waiting.Done():
	case err := <-result:
		t.Fatalf("returned %v without waiting", err)
	}
	return result
}

func TestHoldsUntilAClientListens(t *testing.T) {
	s := serve(t, "sse://:0")
	sent := blocked(t, func(ctx context.Context) error {
		return transport.Send(ctx, s, transport.Envelope{Payload: []byte("held")})
	})
	stream := get(t, s)
	check(t, <-sent)
	check(t, s.Close(t.Context()))
	if got, _ := io.ReadAll(stream); string(got) != "data: held\n\n" {
		t.Errorf("the stream is %q", got)
	}
}

func TestWaitClientConnected(t *testing.T) {
	s := serve(t, "sse://:0")
	get(t, s)
	check(t, s.WaitClientConnected(t.Context(), 1))
	two := blocked(t, func(ctx context.Context) error { return s.WaitClientConnected(ctx, 2) })
	get(t, s)
	check(t, <-two)
}

func TestAStalledClientIsDropped(t *testing.T) {
	s := serve(t, "sse://:0?buffer=1MiB")
	stalled := get(t, s)
	intake, _ := listen(t, "sse://"+s.Addr(), quiet)
	check(t, s.WaitClientConnected(t.Context(), 2))
	message := transport.Envelope{Payload: []byte(strings.Repeat("x", 128<<10))}
	for range 256 { // more than the system buffers
		check(t, transport.Send(t.Context(), s, message))
		if d := intake.Next(t); len(d.Payload) != len(message.Payload) {
			t.Fatalf("the other client got %d bytes", len(d.Payload))
		}
	}
	if s.Dropped() != 1 {
		t.Fatalf("Dropped = %d, want 1", s.Dropped())
	}
	if n, _ := io.Copy(io.Discard, stalled); n >= 256*128<<10 {
		t.Errorf("the stalled client read all %d bytes", n)
	}
}

func TestFeeds(t *testing.T) {
	for _, c := range []struct {
		from, to string
		want     bool
	}{
		{"sse://localhost:8080/a?x=1", "sse://:8080/a", true},
		{"sse://127.0.0.1", "sse://0.0.0.0:80/", true},
		{"sse://localhost:8080/b", "sse://:8080/a", false},
		{"sse://localhost:8081/a", "sse://:8080/a", false},
	} {
		if got := build(t, sse.NewSender, c.to, quiet).Capabilities().Address.Feeds(build(t, sse.NewReceiver, c.from, quiet).Capabilities().Address) != nil; got != c.want {
			t.Errorf("%s feeds %s = %t", c.to, c.from, got)
		}
	}
}
