package http_test

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/bridgectl/bridgectl/internal/upload"
	"github.com/bridgectl/bridgectl/transport"
	"github.com/bridgectl/bridgectl/transport/internal/session"
	"github.com/bridgectl/bridgectl/transport/transporttest"
)

// request writes a request as it is given, and returns the wait for its status,
// which is 0 if the connection ends first.
func request(t *testing.T, addr, line, headers, body string) (status func() int) {
	t.Helper()
	conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", addr)
	check(t, err)
	t.Cleanup(func() { conn.Close() })
	_, err = io.WriteString(conn, line+" HTTP/1.1\r\nHost: test\r\n"+strings.ReplaceAll(headers+"\n", "\n", "\r\n")+body)
	check(t, err)
	return func() int {
		resp, err := http.ReadResponse(bufio.NewReader(conn), nil)
		if err != nil {
			return 0
		}
		defer resp.Body.Close()
		return resp.StatusCode
	}
}

func post(t *testing.T, addr, path string) (status func() int) {
	t.Helper()
	return request(t, addr, "POST "+path, "Content-Length: 2\n", "hi")
}

func wantStatus(t *testing.T, status func() int, want int) {
	t.Helper()
	if got := status(); got != want {
		t.Errorf("the status is %d; want %d", got, want)
	}
}

func TestAnswerIsTheOutcome(t *testing.T) {
	for want, outcome := range map[int]error{200: nil, 503: errors.New("down"), 422: transport.Permanent(errors.New("refused"))} {
		r := listen(t, "http://:0", answer(func(transport.Envelope) error { return outcome }))
		wantStatus(t, post(t, r.Addr(), "/"), want)
	}
}

func TestRequests(t *testing.T) {
	const chunked = "Transfer-Encoding: chunked\n"
	for _, c := range []struct {
		name, params, line, headers, body string
		want                              int
	}{
		{"PUT", "", "PUT /in", "Content-Length: 1\n", "a", 200},
		{"no body", "", "POST /in", "", "", 200},
		{"GET", "", "GET /in", "", "", 405},
		{"another path", "", "POST /in/deeper", "", "", 404},
		{"at the limit", "max_body=4", "POST /in", "Content-Length: 4\n", "abcd", 200},
		{"over the limit", "max_body=4", "POST /in", "Content-Length: 5\n", "abcde", 413},
		{"chunks at the limit", "max_body=4", "POST /in", chunked, "4\r\nabcd\r\n0\r\n\r\n", 200},
		{"chunks over the limit", "max_body=4", "POST /in", chunked, "5\r\nabcde\r\n0\r\n\r\n", 413},
		{"over the default limit, unread", "", "POST /in", "Content-Length: 1048577\n", "", 413},
		{"broken chunks", "", "POST /in", chunked, "2\r\nab\r\nzz\r\n", 408},
		{"slow client", "read_timeout=1ms", "POST /in", "Content-Length: 4\n", "ab", 408},
		{"scheme in any case", "token=abc", "POST /in", "Authorization: bEARER abc\n", "", 200},
		{"token in another case", "token=abc", "POST /in", "Authorization: Bearer ABC\n", "", 401},
	} {
		t.Run(c.name, func(t *testing.T) {
			r := listen(t, "http://:0/in?"+c.params, answer(func(e transport.Envelope) error {
				if c.want != 200 {
					t.Errorf("%q was taken as a message", e.Payload)
				}
				return nil
			}))
			wantStatus(t, request(t, r.Addr(), c.line, c.headers, c.body), c.want)
		})
	}
}

func TestEnvelopeOfARequest(t *testing.T) {
	var in transporttest.Intake
	r := listen(t, "http://:0/orders/?token=abc", &in)
	request(t, r.Addr(), "POST /orders/eu%20west?page=1&Token=abc&q=a%20b&api%5Fkey=k&sig=s&page_token=2", `Authorization: Bearer abc
Proxy-Authorization: Basic YTpi
Cookie: session=1
X-Api-Key: k
X-Auth-Token: k
Ocp-Apim-Subscription-Key: k
CF-Access-Client-Secret: k
Idempotency-Key: 1
X-Hub-Signature: 2
Connection: keep-alive, X-Hop
X-Hop: 1
X-Bridge.test-Msg-Id: TID-1
Accept: a
Accept: b
Content-Length: 2
`, "hi")
	d := in.Next(t)
	want := map[string]string{
		"x-bridge.test-msg-id": "TID-1", "accept": "a, b", "idempotency-key": "1", "x-hub-signature": "2",
		"x-bridge.query": "page=1&q=a%20b&page_token=2",
	}
	if !maps.Equal(d.Headers, want) {
		t.Errorf("the headers are %q; want %q", d.Headers, want)
	}
	if d.Subject != "/orders/eu west" || string(d.Payload) != "hi" || d.ID == "" {
		t.Errorf("the message is %+v", d.Envelope)
	}
}

func TestStopAnswersRequestsUnderWay(t *testing.T) {
	var in transporttest.Intake
	r := listen(t, "http://:0", &in)
	addr := r.Addr()
	finished := post(t, addr, "/")
	d := in.Next(t)
	straggler := post(t, addr, "/")
	in.Next(t)

	closed := make(chan error)
	go func() { closed <- r.Close(t.Context()) }()
	d.Ack()
	wantStatus(t, finished, 200)
	in.Stop()
	wantStatus(t, straggler, 503)
	check(t, <-closed)

	again := listen(t, "http://"+addr, accept) // the port is free
	wantStatus(t, post(t, again.Addr(), "/"), 200)
}

func TestCloseGivesUpWithoutASuccess(t *testing.T) {
	for _, shared := range []bool{false, true} {
		t.Run(fmt.Sprint("shared=", shared), func(t *testing.T) {
			var in transporttest.Intake
			r := listen(t, "http://:0/in", &in)
			if shared {
				listen(t, "http://"+r.Addr()+"/other", accept)
			}
			status := post(t, r.Addr(), "/in")
			in.Next(t)
			ctx, cancel := context.WithCancel(t.Context())
			cancel()
			check(t, r.Close(ctx))
			in.Stop()
			if got := status(); got != 0 && got != 503 {
				t.Errorf("the status without an Ack is %d", got)
			}
		})
	}
}

func TestSharedListener(t *testing.T) {
	refuse := answer(func(transport.Envelope) error { return transport.Permanent(errors.New("refused")) })
	rest := listen(t, "http://:0/", refuse)
	addr := rest.Addr()
	orders := listen(t, "http://"+addr+"/orders", accept)
	listen(t, "http://"+addr+"/private/?token=abc", accept)
	wantStatus(t, post(t, addr, "/orders"), 200)
	wantStatus(t, post(t, addr, "/orders/1"), 422)
	wantStatus(t, post(t, addr, "/private/1"), 401)

	check(t, orders.Close(t.Context()))
	wantStatus(t, post(t, addr, "/orders"), 503) // and not to the route on /
	check(t, orders.Open(t.Context(), accept))
	check(t, rest.Close(t.Context()))
	wantStatus(t, post(t, addr, "/orders"), 200)

	if err := orders.Open(t.Context(), accept); !errors.Is(err, session.ErrOpen) {
		t.Errorf("a second Open = %v", err)
	}
	for text, want := range map[string]string{
		"http://" + addr + "/orders":                                        "served already",
		"https://" + addr + "/tls?" + transporttest.NewTLSFiles(t).Params(): "other TLS settings",
	} {
		if err := newReceiver(t, text).Open(t.Context(), accept); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("Open of %s = %v; want %q", text, err, want)
		}
	}
}

func TestPortInUse(t *testing.T) {
	socket, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	check(t, err)
	defer socket.Close()
	r := newReceiver(t, "http://"+socket.Addr().String())
	if r.Open(t.Context(), accept) == nil {
		t.Error("Open took a port that is in use")
	}
	select {
	case <-r.Started():
		t.Error("it has started")
	default:
	}
}

func TestNoHostIsLoopback(t *testing.T) {
	if addr := listen(t, "http://:0", accept).Addr(); !strings.HasPrefix(addr, "127.0.0.1:") {
		t.Errorf("it listens on %s", addr)
	}
}

// A full intake never has room. It reports each request's size, and its end.
type full struct {
	transport.Intake
	sizes chan int
	ended chan struct{}
}

func (f full) Serve(ctx context.Context, _ func() (transport.Envelope, error)) error {
	f.sizes <- upload.Size(ctx)
	<-ctx.Done()
	close(f.ended)
	return ctx.Err()
}

func TestWaitingRequestHasASizeAndEndsWithItsCaller(t *testing.T) {
	for name, c := range map[string]struct {
		rest string
		size int
	}{
		"small":         {"Content-Length: 2\r\n\r\nhi", 0},
		"large":         {"Content-Length: 90000\r\n\r\n" + strings.Repeat("x", 20000), 90000},
		"large, chunks": {"Transfer-Encoding: chunked\r\n\r\n5000\r\n" + strings.Repeat("x", 0x5000) + "\r\n0\r\n\r\n", 1 << 20},
	} {
		t.Run(name, func(t *testing.T) {
			if c.size > 0 && runtime.GOOS != "linux" {
				t.Skip("only Linux tells of a hang-up behind unread bytes")
			}
			t.Parallel()
			in := full{sizes: make(chan int), ended: make(chan struct{})}
			conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", listen(t, "http://:0", in).Addr())
			check(t, err)
			_, err = io.WriteString(conn, "POST / HTTP/1.1\r\nHost: test\r\n"+c.rest)
			check(t, err)
			if got := <-in.sizes; got != c.size {
				t.Errorf("the size is %d; want %d", got, c.size)
			}
			check(t, conn.Close())
			ctx, cancel := context.WithTimeout(t.Context(), 30*time.Second)
			defer cancel()
			select {
			case <-in.ended:
			case <-ctx.Done():
				t.Error("the request still waits")
			}
		})
	}
}
