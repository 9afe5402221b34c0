package driver

import (
	"context"
	"crypto/tls"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"time"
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
	address   string
	tlsFiles  string
	endpoints map[string]*Endpoint // by path; guarded by listenersMu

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
		ErrorLog: slog.NewLogLogger(e.opts.Logger.Handler(), slog.LevelWarn), ConnState: l.track,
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
	var best *Endpoint
	for _, e := range l.endpoints {
		if e.takes(r.URL.Path) && (best == nil || len(e.path) > len(best.path)) {
			best = e
		}
	}
	handler := http.NotFoundHandler()
	if best != nil {
		handler = best.handler
		best.requests.Add(1)
		defer best.requests.Done()
	} else if len(l.endpoints) == 0 {
		handler = http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			http.Error(w, "shutting down", http.StatusServiceUnavailable)
		})
	}
	listenersMu.Unlock()
	if best == nil || Authorized(w, r, best.authorization) {
		handler.ServeHTTP(w, r)
	}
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
