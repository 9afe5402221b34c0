package sse

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"mime"
	"net/http"
	"net/url"
	"strings"
	"time"

	"golang.org/x/net/http/httpguts"

	"github.com/bridgectl/bridgectl/internal/urltext"
	"github.com/bridgectl/bridgectl/internal/wait"
	"github.com/bridgectl/bridgectl/transport"
	"github.com/bridgectl/bridgectl/transport/driver"
)

const mediaType = "text/event-stream"

// A Receiver reads the events of a server. After a break it asks for those that
// follow the last one it saw.
type Receiver struct {
	transport.Session
	url           url.URL
	address       transport.Address
	authorization string
	maxSize       int
	timeout       time.Duration
	client        *http.Transport

	link    *driver.Link
	started wait.Latch
	lastID  string
}

// NewReceiver returns a client of u. The query is the server's, so our parameters
// go after a #: max_body, timeout, token and, for sses, ca, cert and key.
func NewReceiver(u *url.URL, opts transport.Options) (*Receiver, error) {
	if u.Hostname() == "" {
		return nil, errors.New("the URL has no host")
	}
	p := driver.NewParams(u.EscapedFragment())
	r := &Receiver{
		url: *u, address: driver.WebAddress(u, u.Scheme == "sses"), authorization: p.Authorization(u.User),
		maxSize: p.Size("max_body", 16<<20), timeout: p.Duration("timeout", 30*time.Second),
		client: &http.Transport{Proxy: http.ProxyFromEnvironment, DisableKeepAlives: true},
		link:   driver.NewLink(u.Host, opts),
	}
	r.Session = r.link
	r.url.Scheme, r.url.User, r.url.Fragment = strings.Replace(u.Scheme, "sse", "http", 1), nil, ""
	r.url.Path = cmp.Or(u.Path, "/")
	if u.Scheme == "sses" {
		r.client.TLSClientConfig = p.ClientTLS()
	}
	return r, p.Err()
}

// Capabilities declares what it is and can do.
func (r *Receiver) Capabilities() transport.Capabilities {
	return transport.Capabilities{Address: r.address, Session: r}
}

// Open implements [transport.Receiver].
func (r *Receiver) Open(ctx context.Context, intake transport.Intake) error {
	return r.link.Start(ctx, func(ctx, _ context.Context) error { return r.listen(ctx, intake) })
}

func (r *Receiver) listen(ctx context.Context, intake transport.Intake) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	req := (&http.Request{URL: &r.url, Header: http.Header{"Accept": {mediaType}}}).WithContext(ctx)
	if r.authorization != "" {
		req.Header.Set("Authorization", r.authorization)
	}
	if r.lastID != "" && httpguts.ValidHeaderFieldValue(r.lastID) {
		req.Header.Set("Last-Event-ID", r.lastID)
	}
	late := r.link.Clock.AfterFunc(r.timeout, func() { cancel(fmt.Errorf("the server did not answer within %s", r.timeout)) })
	resp, err := r.client.RoundTrip(req)
	late.Stop()
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	if kind, _, _ := mime.ParseMediaType(resp.Header.Get("Content-Type")); resp.StatusCode != http.StatusOK || kind != mediaType {
		return fmt.Errorf("the server answered %d with %q, not with an event stream", resp.StatusCode, kind)
	}
	r.link.Up(r.topic())
	r.started.Set(true)

	for e, broken := range events(resp.Body, r.maxSize) {
		if err = broken; err == nil && e.Payload != nil {
			err = intake.Deliver(ctx, e.delivery())
		}
		if err != nil {
			break
		}
		if e.hasID {
			r.lastID = e.rawID
		}
	}
	return err
}

// Started implements [transport.Receiver].
func (r *Receiver) Started() <-chan struct{} { return r.started.Done() }

// Close implements [transport.Receiver].
func (r *Receiver) Close(ctx context.Context) error {
	r.link.Stop(ctx)
	r.started.Set(false)
	return nil
}

// topic is the path as health shows it, which is without a secret.
func (r *Receiver) topic() string {
	const server = "sse://server"
	return strings.TrimPrefix(urltext.Display(server+r.url.EscapedPath()), server)
}
