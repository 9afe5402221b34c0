package web

import (
	"context"
	"crypto/tls"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/bridgectl/bridgectl/internal/httpauth"
	"github.com/bridgectl/bridgectl/internal/upload"
)

// A port belongs to the process, so the table of those in use does too.
var (
	listenersMu sync.Mutex
	listeners   = map[string]*listener{}
)

// How long a client may take over a request that no handler gives more time.
const (
	readTimeout = 10 * time.Second
	idleTimeout = 2 * time.Minute
)

const maxHeaderBytes = 64 << 10

// A listener serves the endpoints of one address.
type listener struct {
	address  string
	tlsFiles string
	// endpoints are by path, and guarded by listenersMu. One that has closed leaves
	// nil, so that its requests do not go to an endpoint with a shorter path.
	endpoints map[string]*Endpoint

	socket net.Listener
	server *http.Server
	served chan struct{}
	unused sync.Map // the connections that have sent no request yet
}

// listen is called with listenersMu held.
func listen(ctx context.Context, e *Endpoint) (*listener, error) {
	socket, err := new(net.ListenConfig).Listen(ctx, "tcp", e.address)
	if err != nil {
		return nil, err
	}
	l := &listener{address: e.address, tlsFiles: e.tlsFiles, endpoints: map[string]*Endpoint{}, socket: socket, served: make(chan struct{})}
	if _, port, _ := net.SplitHostPort(e.address); port == "0" {
		l.address = socket.Addr().String()
	}
	if e.tls != nil {
		socket = tls.NewListener(socket, e.tls)
	}
	l.server = &http.Server{
		Handler: l, ReadTimeout: readTimeout, IdleTimeout: idleTimeout, MaxHeaderBytes: maxHeaderBytes,
		ErrorLog: slog.NewLogLogger(e.opts.Logger.Handler(), slog.LevelWarn), ConnState: l.track, ConnContext: upload.ConnContext,
	}
	go func() {
		defer close(l.served)
		_ = l.server.Serve(socket) // it returns only once the socket is closed
	}()
	listeners[l.address] = l
	return l, nil
}

func (l *listener) track(conn net.Conn, state http.ConnState) {
	if state == http.StateNew {
		l.unused.Store(conn, true)
	} else {
		l.unused.Delete(conn)
	}
}

func (l *listener) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	listenersMu.Lock()
	e, found := l.endpointFor(r.URL.Path)
	var handler http.Handler
	if e != nil {
		handler = e.handler
		e.requests.Add(1)
		defer e.requests.Done()
	}
	listenersMu.Unlock()

	switch {
	case !found:
		http.NotFound(w, r)
	case e == nil:
		http.Error(w, "this path is stopped", http.StatusServiceUnavailable)
	case httpauth.Authorized(w, r, e.authorization):
		handler.ServeHTTP(w, r)
	}
}

// endpointFor finds the longest path that takes a request. It is called with listenersMu held.
func (l *listener) endpointFor(request string) (e *Endpoint, found bool) {
	var best string
	for path := range l.endpoints {
		if len(path) > len(best) && (request == path || strings.HasSuffix(path, "/") && strings.HasPrefix(request, path)) {
			best = path
		}
	}
	e, found = l.endpoints[best]
	return e, found
}

// inUse reports whether any endpoint is open. It is called with listenersMu held.
func (l *listener) inUse() bool {
	for _, e := range l.endpoints {
		if e != nil {
			return true
		}
	}
	return false
}

// stopAccepting frees the port. It is called with listenersMu held.
func (l *listener) stopAccepting() {
	delete(listeners, l.address)
	l.socket.Close()
}

func (l *listener) close(ctx context.Context) {
	<-l.served
	// Shutdown would give each of these five seconds to speak.
	for conn := range l.unused.Range {
		if conn, ok := conn.(net.Conn); ok {
			conn.Close()
		}
	}
	if l.server.Shutdown(ctx) != nil {
		l.server.Close()
	}
}
