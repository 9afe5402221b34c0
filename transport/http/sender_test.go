package http_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"reflect"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/bridgectl/bridgectl/clock/clocktest"
	"github.com/bridgectl/bridgectl/transport"
)

func serve(t *testing.T, handler http.HandlerFunc) (url string) {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func kindOf(err error) string {
	switch {
	case err == nil:
		return "delivered"
	case transport.IsPermanent(err):
		return "permanent"
	case transport.IsSuspect(err):
		return "suspect"
	}
	return "an outage"
}

func TestStatusClasses(t *testing.T) {
	for want, statuses := range map[string][]int{
		"delivered": {200, 201, 202, 204, 299},
		"an outage": {300, 301, 302, 303, 304, 307, 308, 401, 404, 405, 407, 408, 410, 414, 421, 425, 426, 429, 502, 503, 504},
		"suspect":   {402, 403, 423, 451, 500, 501, 507, 599},
		"permanent": {400, 409, 413, 415, 422, 431},
	} {
		for _, status := range statuses {
			url := serve(t, func(w http.ResponseWriter, r *http.Request) {
				if r.URL.Path == "/moved" {
					t.Errorf("%d was followed", status)
				}
				w.Header().Set("Location", "/moved")
				w.WriteHeader(status)
			})
			err := transport.Send(t.Context(), newSender(t, url, quiet), transport.Envelope{})
			got := kindOf(err)
			if got != want || err != nil && !strings.Contains(err.Error(), fmt.Sprint(status)) {
				t.Errorf("%d is %s (%v); want %s", status, got, err, want)
			}
		}
	}
}

func TestRetryAfter(t *testing.T) {
	clk := clocktest.NewFake()
	for header, want := range map[string]time.Duration{
		"7": 7 * time.Second, "": 0, "-1": 0, "soon": 0, "99999999999999999999": 0,
		clk.Now().Add(time.Hour).Format(http.TimeFormat):  time.Hour,
		clk.Now().Add(-time.Hour).Format(http.TimeFormat): 0,
	} {
		url := serve(t, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Retry-After", header)
			w.WriteHeader(http.StatusTooManyRequests)
		})
		err := transport.Send(t.Context(), newSender(t, url, transport.Options{Clock: clk}), transport.Envelope{})
		if got := transport.RetryDelay(err); err == nil || got != want {
			t.Errorf("Retry-After %q gives %v and a pause of %v; want %v", header, err, got, want)
		}
	}
}

func TestRequestOfAnEnvelope(t *testing.T) {
	url := serve(t, func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if got, want := fmt.Sprintf("%s %s %s", r.Method, r.RequestURI, body), "POST /in?timeout=theirs hi"; got != want {
			t.Errorf("the request is %s; want %s", got, want)
		}
		want := http.Header{
			"Authorization": {"Bearer ours"}, "Content-Length": {"2"}, "X-Bridge.test-Msg-Id": {"TID-1"},
			"Bridge-Message-Id": {"a%20b"}, "Bridge-Subject": {"orders/%C3%BC"},
		}
		if !reflect.DeepEqual(r.Header, want) || r.Host == "elsewhere" {
			t.Errorf("the request to %s has the header %q; want %q", r.Host, r.Header, want)
		}
	})
	check(t, transport.Send(t.Context(), newSender(t, url+"/in?timeout=theirs#token=ours", quiet), transport.Envelope{
		ID: "a b", Subject: "orders/ü", Payload: []byte("hi"),
		Headers: map[string]string{
			"x-bridge.test-msg-id": "TID-1", "authorization": "Bearer theirs",
			"Host": "elsewhere", "content-length": "99", "connection": "close", "bridge-message-id": "forged",
		},
	}))
}

func TestTimeout(t *testing.T) {
	clk := clocktest.NewFake()
	url := serve(t, func(_ http.ResponseWriter, r *http.Request) {
		clk.Advance(5 * time.Second)
		<-r.Context().Done()
	})
	err := transport.Send(t.Context(), newSender(t, url+"#timeout=5s", transport.Options{Clock: clk}), transport.Envelope{})
	if !errors.Is(err, context.DeadlineExceeded) || kindOf(err) != "suspect" {
		t.Errorf("Send = %v; want a suspect timeout", err)
	}
}

func TestBrokenConnectionIsSuspectAndShowsNoSecret(t *testing.T) {
	url := serve(t, func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
	s := newSender(t, strings.Replace(url, "//", "//me:secret@", 1)+"?key=secret", quiet)
	err := transport.Send(t.Context(), s, transport.Envelope{})
	if kindOf(err) != "suspect" || strings.Contains(err.Error(), "secret") {
		t.Errorf("Send = %v", err)
	}
}

func TestConnectionsAreUsedAgain(t *testing.T) {
	const streams = 8
	var (
		arrived     sync.WaitGroup
		seen        sync.Map
		connections atomic.Int32
	)
	url := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if _, old := seen.LoadOrStore(r.RemoteAddr, true); !old {
			connections.Add(1)
		}
		arrived.Done()
		arrived.Wait() // so that each stream needs a connection of its own
		fmt.Fprint(w, "an answer that has to be read")
	})
	s := newSender(t, url, quiet)
	for range 3 {
		var round sync.WaitGroup
		arrived.Add(streams)
		for range streams {
			round.Go(func() {
				if err := transport.Send(t.Context(), s, transport.Envelope{}); err != nil {
					t.Error(err)
				}
			})
		}
		round.Wait()
	}
	if n := connections.Load(); n != streams {
		t.Errorf("%d streams made %d connections", streams, n)
	}
}

func TestNoConnectionIsAnOutage(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	s := newSender(t, server.URL, quiet)
	server.Close()
	if err := transport.Send(t.Context(), s, transport.Envelope{}); kindOf(err) != "an outage" {
		t.Errorf("%v is %s", err, kindOf(err))
	}
}

func TestAnswersAboutTheConnection(t *testing.T) {
	const noCertificate = "<center>No required SSL certificate was sent</center>"
	for _, c := range []struct {
		status                     int
		after, body, payload, want string
	}{
		{413, "1", "", "", "an outage"},
		{400, "", noCertificate, "", "an outage"},
		{400, "", "<center>The SSL certificate error</center>", "", "an outage"},
		{400, "", "<center>The plain HTTP request was sent to HTTPS port</center>", "", "an outage"},
		{400, "", "cannot parse " + noCertificate, noCertificate, "permanent"},
	} {
		url := serve(t, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Retry-After", c.after)
			http.Error(w, c.body, c.status)
		})
		err := transport.Send(t.Context(), newSender(t, url, quiet), transport.Envelope{Payload: []byte(c.payload)})
		if kindOf(err) != c.want {
			t.Errorf("%d %s is %s; want %s", c.status, c.body, kindOf(err), c.want)
		}
	}
}

func TestAnswerIsKeptApartAndSafe(t *testing.T) {
	url := serve(t, func(w http.ResponseWriter, r *http.Request) {
		w.WriteHeader(http.StatusBadRequest)
		fmt.Fprintf(w, "no price\r\n\x1b[2J\u202e\xff in eu orders %s %s %s", r.RequestURI, r.Header.Get("Authorization"), strings.Repeat("x", 9000))
	})
	err := transport.Send(t.Context(), newSender(t, url+"/orders/T0123456?region=eu&k=hunter22#token=abc", quiet), transport.Envelope{})
	var answered interface{ Answer() string }
	if !errors.As(err, &answered) || err.Error() != "the target answered 400 Bad Request" {
		t.Fatalf("Send = %v", err)
	}
	if got := answered.Answer(); !strings.HasPrefix(got, "no price [2J \uFFFD in eu orders …?… Bearer … xxx") || len(got) > 600 {
		t.Errorf("the answer is %q", got)
	}
}
