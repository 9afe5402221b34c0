package main

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
)

// An httpTarget is a server for a bridge to post to.
type httpTarget struct {
	*httptest.Server
	status   atomic.Int32 // what it answers, or holdRequests
	release  chan int     // the status for a request that is held
	requests chan posted
}

type posted struct {
	body   string
	header http.Header
}

const holdRequests = 0

func newHTTPTarget(t *testing.T, status int32) *httpTarget {
	target := &httpTarget{release: make(chan int, 1), requests: make(chan posted, 1024)}
	target.status.Store(status)
	target.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body) // a short one fails the test's comparison
		status := int(target.status.Load())
		target.requests <- posted{string(body), r.Header}
		if status == holdRequests {
			select {
			case status = <-target.release:
			case <-r.Context().Done():
				return
			}
		}
		w.WriteHeader(status)
	}))
	t.Cleanup(target.Close)
	return target
}

// wantBodies takes the requests that have arrived, and compares their bodies.
func (h *httpTarget) wantBodies(t *testing.T, want ...string) {
	t.Helper()
	var got []string
	for len(h.requests) > 0 {
		got = append(got, (<-h.requests).body)
	}
	if !slices.Equal(got, want) {
		t.Errorf("the target got %q, want %q", got, want)
	}
}

// hold posts a message, and returns once a target that holds requests has it.
func (h *httpTarget) hold(t *testing.T, source string) <-chan string {
	t.Helper()
	answer := make(chan string, 1)
	go func() { answer <- httpPost(source, "held", "") }()
	select {
	case <-h.requests:
	case early := <-answer:
		t.Fatalf("answered before the target had the message: %s", early)
	}
	return answer
}

func httpGet(url string) string { return httpDo(http.MethodGet, url, "", "") }

func httpPost(url, body, token string) string { return httpDo(http.MethodPost, url, body, token) }

// httpDo returns the status and the body of the answer, or the error.
func httpDo(method, url, body, token string) string {
	req, err := http.NewRequest(method, url, strings.NewReader(body))
	if err != nil {
		return err.Error()
	}
	req.Close = true
	if token != "" {
		req.Header.Set("Authorization", "Bearer "+token)
	}
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return err.Error()
	}
	defer resp.Body.Close()
	answer, err := io.ReadAll(resp.Body)
	if err != nil {
		return err.Error()
	}
	return fmt.Sprintf("%d %s", resp.StatusCode, answer)
}

// httpRoute writes routes.yaml with some settings and the route orders, and
// returns the URL of its source.
func (w workdir) httpRoute(settings, to string) string {
	source := "http://" + freeAddress(w.t) + "/in"
	w.routes(fmt.Sprintf("%s\nroutes:\n- {id: orders, from: %q, to: %q}\n", settings, source, to))
	return source
}
