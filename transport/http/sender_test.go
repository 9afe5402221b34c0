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

func TestStatusClasses(t *testing.T) {
	for want, statuses := range map[string][]int{
		"delivered": {200, 201, 202, 204, 299},
		"transient": {300, 301, 302, 303, 304, 307, 308, 401, 403, 404, 407, 408, 425, 429, 500, 501, 502, 503, 504},
		"permanent": {400, 405, 409, 410, 413, 415, 422, 431},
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
			got := "delivered"
			if transport.IsPermanent(err) {
				got = "permanent"
			} else if err != nil {
				got = "transient"
			}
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
	if !errors.Is(err, context.DeadlineExceeded) || transport.IsPermanent(err) {
		t.Errorf("Send = %v; want a transient timeout", err)
	}
}

func TestBrokenConnectionIsTransientAndShowsNoSecret(t *testing.T) {
	url := serve(t, func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
	s := newSender(t, strings.Replace(url, "//", "//me:secret@", 1)+"?key=secret", quiet)
	err := transport.Send(t.Context(), s, transport.Envelope{})
	if err == nil || transport.IsPermanent(err) || strings.Contains(err.Error(), "secret") {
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
