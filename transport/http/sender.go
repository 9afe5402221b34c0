package http

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/bridgectl/bridgectl/clock"
	"github.com/bridgectl/bridgectl/transport"
	"github.com/bridgectl/bridgectl/transport/internal/params"
	"github.com/bridgectl/bridgectl/transport/internal/web"
)

// A Sender POSTs each message to a URL.
type Sender struct {
	url           string
	address       transport.Address
	authorization string
	timeout       time.Duration
	clock         clock.Clock
	// It is used without a Client, which would follow a redirect with an empty GET.
	client *http.Transport
}

// maxIdleConnections spares a busy route a new connection for most requests.
const maxIdleConnections = 1024

// NewSender returns a sender to u. The query is the server's, so our parameters
// go after a #: timeout, token and, for https, ca, cert and key.
func NewSender(u *url.URL, opts transport.Options) (*Sender, error) {
	if u.Hostname() == "" {
		return nil, errors.New("the URL has no host")
	}
	if _, err := strconv.ParseUint(cmp.Or(u.Port(), "80"), 10, 16); err != nil {
		return nil, errors.New("the URL's port is over 65535")
	}
	p := params.Parse(u.EscapedFragment())
	target := *u
	target.User, target.Fragment = nil, ""
	s := &Sender{
		address: web.Address(u, u.Scheme == "https"),
		url:     target.String(), authorization: p.Authorization(u.User),
		timeout: p.Duration("timeout", 30*time.Second), clock: opts.WithDefaults().Clock,
		client: &http.Transport{
			Proxy: http.ProxyFromEnvironment, DisableCompression: true, ForceAttemptHTTP2: true,
			MaxIdleConnsPerHost: maxIdleConnections, IdleConnTimeout: 90 * time.Second,
		},
	}
	if u.Scheme == "https" {
		s.client.TLSClientConfig = p.ClientTLS()
	}
	return s, p.Err()
}

// Open implements [transport.Sender].
func (*Sender) Open(context.Context) error { return nil }

// Window is 1, since requests that overlap can overtake each other.
func (*Sender) Window() int { return 1 }

// Close implements [transport.Sender].
func (s *Sender) Close(context.Context) error {
	s.client.CloseIdleConnections()
	return nil
}

// Capabilities declares what it is and can do.
func (s *Sender) Capabilities() transport.Capabilities {
	return transport.Capabilities{Address: s.address}
}

// Send implements [transport.Sender].
func (s *Sender) Send(ctx context.Context, batch []transport.Envelope) []error {
	return transport.SendEach(ctx, batch, s.post)
}

// maxAnswer is how much of an answer is read so that its connection can be used again.
const maxAnswer = 64 << 10

func (s *Sender) post(ctx context.Context, e transport.Envelope) error {
	ctx, cancel := s.clock.WithTimeout(ctx, s.timeout)
	defer cancel()
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, s.url, bytes.NewReader(e.Payload))
	if err != nil {
		return errors.Unwrap(err) // without the URL
	}
	if req.Header, err = headerOf(e); err != nil {
		return err
	}
	if s.authorization != "" {
		req.Header.Set("Authorization", s.authorization)
	}
	resp, err := s.client.RoundTrip(req)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	if resp.StatusCode == http.StatusBadRequest && wantsTLS(resp.Body) {
		return errors.New("the target answered 400 Bad Request, since it speaks TLS; its URL must start with https://")
	}
	if resp.ContentLength != 0 {
		_, _ = io.CopyN(io.Discard, resp.Body, maxAnswer) // the status has decided
	}
	return s.outcome(resp)
}

// wantsTLS recognises how Go and nginx answer plain HTTP on a TLS port. That 400
// is the fault of the URL, and not of the message.
func wantsTLS(answer io.Reader) bool {
	text, _ := io.ReadAll(io.LimitReader(answer, maxAnswer))
	return bytes.Contains(text, []byte("HTTP request to an HTTPS server")) || bytes.Contains(text, []byte("HTTP request was sent to HTTPS port"))
}

// outcome takes a status for permanent only if it blames the message. One that
// a wrong address or password explains would otherwise dead-letter them all.
func (s *Sender) outcome(resp *http.Response) error {
	status := resp.StatusCode
	if status/100 == 2 {
		return nil
	}
	err := fmt.Errorf("the target answered %d %s", status, http.StatusText(status))
	switch status {
	case http.StatusUnauthorized, http.StatusForbidden, http.StatusNotFound, http.StatusProxyAuthRequired,
		http.StatusRequestTimeout, http.StatusTooEarly, http.StatusTooManyRequests:
	default:
		if status/100 == 4 {
			return transport.Permanent(err)
		}
	}
	after := resp.Header.Get("Retry-After")
	if seconds, perr := strconv.ParseUint(after, 10, 32); perr == nil {
		return transport.RetryAfter(err, time.Duration(seconds)*time.Second)
	}
	if at, perr := http.ParseTime(after); perr == nil {
		return transport.RetryAfter(err, max(at.Sub(s.clock.Now()), 0))
	}
	return err
}
