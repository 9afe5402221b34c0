package sse_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/bridgectl/bridgectl/clock/clocktest"
	"github.com/bridgectl/bridgectl/transport"
	"github.com/bridgectl/bridgectl/transport/sse"
	"github.com/bridgectl/bridgectl/transport/transporttest"
)

func listen(t *testing.T, text string, opts transport.Options) (*transporttest.Intake, *sse.Receiver) {
	t.Helper()
	intake, r := new(transporttest.Intake), build(t, sse.NewReceiver, text, opts)
	check(t, r.Open(t.Context(), intake))
	t.Cleanup(func() { r.Close(t.Context()) })
	return intake, r
}

// foreign starts a server that is not ours, and returns its URL.
func foreign(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream; charset=utf-8")
		handler(w, r)
	}))
	t.Cleanup(server.Close)
	return "sse://" + server.Listener.Addr().String()
}

// frozen makes a receiver wait for the test before it connects again.
func frozen() (transport.Options, *clocktest.Fake) {
	fake := clocktest.NewFake()
	return transport.Options{Logger: quiet.Logger, Clock: fake}, fake
}

func failure(t *testing.T, r *sse.Receiver) string {
	t.Helper()
	return transporttest.WaitHealth(t, r, func(h transport.Health) bool { return h.Err != nil }).Err.Error()
}

func TestForeignStreams(t *testing.T) {
	for _, c := range []struct{ name, stream, want string }{
		{"LF", "data: a\ndata: b\n\ndata: c\n\n", "=a\nb;=c;"},
		{"CRLF", "data: a\r\ndata: b\r\n\r\ndata: c\r\n\r\n", "=a\nb;=c;"},
		{"CR", "data: a\rdata: b\r\rdata: c\r\r", "=a\nb;=c;"},
		{"byte order mark", "\uFEFFdata: a\n\n", "=a;"},
		{"comments", ": hello\n\n:\ndata: a\n: " + strings.Repeat("ping\n:", 100) + "\nretry: 5\n\n", "=a;"},
		{"spaces", "data:a\n\ndata:  b\n\ndata\n\n", "=a;= b;=;"},
		{"names", "event: tick\ndata: a\n\nevent: none\n\ndata: b\n\n", "tick=a;=b;"},
		{"unfinished", "data: a\n\ndata: b\n", "=a;"},
	} {
		t.Run(c.name, func(t *testing.T) {
			at := foreign(t, func(w http.ResponseWriter, _ *http.Request) {
				for _, b := range []byte(c.stream) { // so that a read may end anywhere
					_, _ = w.Write([]byte{b})
					_ = http.NewResponseController(w).Flush()
				}
			})
			opts, _ := frozen()
			intake, r := listen(t, at+"#max_body=100", opts)
			if why := failure(t, r); why != "the stream ended: EOF" {
				t.Fatal(why)
			}
			check(t, intake.Deliver(t.Context(), transport.Delivery{}))
			var got strings.Builder
			for d := intake.Next(t); d.ID != ""; d = intake.Next(t) {
				fmt.Fprintf(&got, "%s=%s;", d.Subject, d.Payload)
			}
			if got.String() != c.want {
				t.Errorf("got %q, want %q", &got, c.want)
			}
		})
	}
}

func TestReconnectsAfterTheLastID(t *testing.T) {
	for stream, want := range map[string]string{
		"id: 1\ndata: a\n\ndata: b\n\nid: 3\ndata: cut": "1",
		"id: 1\ndata: a\n\nid: 2\n\n":                   "2",
		"id: 1\ndata: a\n\nid\ndata: b\n\n":             "",
	} {
		asked := make(chan string, 2)
		opts, fake := frozen()
		_, r := listen(t, foreign(t, func(w http.ResponseWriter, r *http.Request) {
			asked <- r.Header.Get("Last-Event-ID")
			_, _ = io.WriteString(w, stream)
		}), opts)
		failure(t, r)
		check(t, fake.WaitForTimers(t.Context(), 1))
		fake.Advance(time.Second)
		if first, second := <-asked, <-asked; first != "" || second != want {
			t.Errorf("%q: Last-Event-ID was %q and then %q, want %q", stream, first, second, want)
		}
	}
}

func TestBadServers(t *testing.T) {
	for want, handler := range map[string]http.HandlerFunc{
		`404 with "text/plain"`: http.NotFound,
		`200 with "text/html"`:  func(w http.ResponseWriter, _ *http.Request) { w.Header().Set("Content-Type", "text/html") },
		"raise max_body":        func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, strings.Repeat("data: many\n", 20)) },
		"over 100 bytes":        func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintf(w, "data: %200s\n\n", "long") },
	} {
		opts, _ := frozen()
		if _, r := listen(t, foreign(t, handler)+"#max_body=100", opts); !strings.Contains(failure(t, r), want) {
			t.Errorf("the error is %q, want %q", failure(t, r), want)
		}
	}
}
