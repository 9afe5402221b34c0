package http

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"strconv"
	"strings"
	"sync/atomic"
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
	censor        *strings.Replacer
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
	p := params.Parse(u.EscapedFragment(), opts.Dir)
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
	s.censor = newCensor(u, s.authorization, s.address.Display)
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

func (s *Sender) post(caller context.Context, e transport.Envelope) error {
	ctx, cancel := s.clock.WithTimeout(caller, s.timeout)
	defer cancel()
	var connected atomic.Bool
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{
		GetConn: func(string) { connected.Store(false) }, // again, if an idle connection proves closed
		GotConn: func(httptrace.GotConnInfo) { connected.Store(true) },
	})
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
	if err != nil && connected.Load() && caller.Err() == nil && !isOfTheConnection(err) {
		// The message may be what makes the server crash or hang.
		return transport.Suspect(fmt.Errorf("the target gave no answer: %w", err))
	}
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	if resp.StatusCode/100 != 2 {
		body, _ := io.ReadAll(io.LimitReader(resp.Body, maxAnswer)) // the status has decided
		return s.refused(resp, body, e.Payload)
	}
	if resp.ContentLength != 0 {
		_, _ = io.CopyN(io.Discard, resp.Body, maxAnswer)
	}
	return nil
}

// isOfTheConnection recognises a TLS alert. With TLS 1.3, the one for a client
// certificate comes only after the request has been sent.
func isOfTheConnection(err error) bool {
	op, ok := errors.AsType[*net.OpError](err)
	return ok && op.Op == "remote error"
}
