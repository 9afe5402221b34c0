// Package web serves the paths that transports listen on over HTTP, and tells web addresses apart.
package web

import (
	"cmp"
	"context"
	"crypto/tls"
	"fmt"
	"net/http"
	"net/url"
	"sync"

	"github.com/bridgectl/bridgectl/internal/netaddr"
	"github.com/bridgectl/bridgectl/transport"
	"github.com/bridgectl/bridgectl/transport/internal/params"
	"github.com/bridgectl/bridgectl/transport/internal/session"
)

// An Endpoint is a path that a transport serves over HTTP. The endpoints of a
// process that have one address share its listener.
type Endpoint struct {
	Address transport.Address

	address, path string
	authorization string
	tls           *tls.Config
	tlsFiles      string // equal for endpoints that may share a listener
	opts          transport.Options

	// These are guarded by listenersMu.
	listener *listener
	handler  http.Handler
	requests *sync.WaitGroup
}

// NewEndpoint reads an endpoint from a URL and its parameters. A path that ends
// in a slash also takes those below it.
func NewEndpoint(u *url.URL, p *params.Reader, secure bool, opts transport.Options) *Endpoint {
	e := &Endpoint{path: cmp.Or(u.Path, "/"), authorization: p.Authorization(u.User), opts: opts.WithDefaults()}
	if u.Host == "" {
		p.Fail(fmt.Errorf("the URL has no address to listen on, as in %s://:8080/path", u.Scheme))
	}
	port := "80"
	if secure {
		port, e.tls, e.tlsFiles = "443", p.ServerTLS(), p.TLSFiles()
	}
	var err error
	if e.address, err = netaddr.Listen(netaddr.HostPort(u, port)); err != nil {
		p.Fail(err)
	}
	e.Address = addressAt(u, e.address)
	return e
}

// Addr is the address that an open endpoint listens on, which tells the port
// if 0 was asked for.
func (e *Endpoint) Addr() string {
	listenersMu.Lock()
	defer listenersMu.Unlock()
	if e.listener == nil {
		return e.address
	}
	return e.listener.address
}

// Serve starts to pass the endpoint's authorized requests to a handler.
func (e *Endpoint) Serve(ctx context.Context, handler http.Handler) (err error) {
	listenersMu.Lock()
	defer listenersMu.Unlock()
	if e.listener != nil {
		return session.ErrOpen
	}
	l := listeners[e.address]
	switch {
	case l == nil:
		if l, err = listen(ctx, e); err != nil {
			return err
		}
	case l.tlsFiles != e.tlsFiles:
		return fmt.Errorf("%s is served already, with other TLS settings", e.address)
	case l.endpoints[e.path] != nil:
		return fmt.Errorf("%s is served already", e.Address.Display)
	}
	e.listener, e.handler, e.requests, l.endpoints[e.path] = l, handler, new(sync.WaitGroup), e
	e.opts.Logger.Info("listening", "address", l.address)
	return nil
}

// Close lets the requests under way be answered, until ctx ends. The listener
// closes with its last endpoint, and until then answers 503 for this one.
func (e *Endpoint) Close(ctx context.Context) {
	listenersMu.Lock()
	l, requests := e.listener, e.requests
	e.listener = nil
	if l == nil {
		listenersMu.Unlock()
		return
	}
	l.endpoints[e.path] = nil
	last := !l.inUse()
	if last {
		l.stopAccepting()
	}
	listenersMu.Unlock()

	if last {
		l.close(ctx)
		return
	}
	answered := make(chan struct{})
	go func() {
		defer close(answered)
		requests.Wait()
	}()
	select {
	case <-answered:
	case <-ctx.Done():
	}
}
