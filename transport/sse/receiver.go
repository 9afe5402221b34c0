package sse

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"net/url"
	"strings"
	"time"

	"golang.org/x/net/http/httpguts"

	"github.com/bridgectl/bridgectl/internal/urltext"
	"github.com/bridgectl/bridgectl/transport"
	"github.com/bridgectl/bridgectl/transport/internal/params"
	"github.com/bridgectl/bridgectl/transport/internal/session"
	"github.com/bridgectl/bridgectl/transport/internal/web"
)

const mediaType = "text/event-stream"

// A Receiver reads the events of a server. After a break it asks for those that
// follow the last one it saw.
type Receiver struct {
	*session.Receiver
	url           url.URL
	authorization string
	maxSize       int
	client        *http.Transport

	lastID string
}

// NewReceiver returns a client of u. The query is the server's, so our parameters
// go after a #: max_body, timeout, token and, for sses, ca, cert and key.
func NewReceiver(u *url.URL, opts transport.Options) (*Receiver, error) {
	if u.Hostname() == "" {
		return nil, errors.New("the URL has no host")
	}
	p := params.Parse(u.EscapedFragment(), opts.Dir)
	r := &Receiver{
		url: *u, authorization: p.Authorization(u.User),
		maxSize: p.Size("max_body", 16<<20),
		client:  &http.Transport{Proxy: http.ProxyFromEnvironment, DisableKeepAlives: true},
	}
	config := session.Config{Options: opts, Peer: u.Host, Timeout: p.Duration("timeout", 30*time.Second)}
	config.Capabilities.Address = web.Address(u, u.Scheme == "sses")
	r.Receiver = session.NewReceiver(config, session.Streaming(r.dial))
	r.url.Scheme, r.url.User, r.url.Fragment = strings.Replace(u.Scheme, "sse", "http", 1), nil, ""
	r.url.Path = cmp.Or(u.Path, "/")
	if u.Scheme == "sses" {
		r.client.TLSClientConfig = p.ClientTLS()
	}
	return r, p.Err()
}

func (r *Receiver) dial(c *session.Conn, intake transport.Intake) (session.Serve, error) {
	req := (&http.Request{URL: &r.url, Header: http.Header{"Accept": {mediaType}}}).WithContext(c)
	if r.authorization != "" {
		req.Header.Set("Authorization", r.authorization)
	}
	if r.lastID != "" && httpguts.ValidHeaderFieldValue(r.lastID) {
		req.Header.Set("Last-Event-ID", r.lastID)
	}
	resp, err := r.client.RoundTrip(req)
	if err != nil {
		return nil, err
	}
	c.Cleanup(func() { resp.Body.Close() })
	if kind, _, _ := mime.ParseMediaType(resp.Header.Get("Content-Type")); resp.StatusCode != http.StatusOK || kind != mediaType {
		return nil, fmt.Errorf("the server answered %d with %q, not with an event stream", resp.StatusCode, kind)
	}
	return func(ctx context.Context) error {
		defer context.AfterFunc(ctx, func() { c.Drop(nil) })()
		c.Up(r.topic())
		return r.read(c, resp.Body, intake)
	}, nil
}

func (r *Receiver) read(ctx context.Context, stream io.Reader, intake transport.Intake) error {
	for e, err := range events(stream, r.maxSize) {
		if err == nil && e.Payload != nil {
			err = intake.Deliver(ctx, e.delivery())
		}
		if err != nil {
			return err
		}
		if e.hasID {
			r.lastID = e.rawID
		}
	}
	return io.EOF
}

// topic is the path as health shows it, which is without a secret.
func (r *Receiver) topic() string {
	const server = "sse://server"
	return strings.TrimPrefix(urltext.Display(server+r.url.EscapedPath()), server)
}
