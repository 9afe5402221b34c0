package http

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"github.com/bridgectl/bridgectl/clock"
	"github.com/bridgectl/bridgectl/internal/wait"
	"github.com/bridgectl/bridgectl/transport"
	"github.com/bridgectl/bridgectl/transport/internal/params"
	"github.com/bridgectl/bridgectl/transport/internal/web"
)

// A Receiver takes the body of each POST or PUT as a message, and answers 200
// only once that is acknowledged.
type Receiver struct {
	endpoint    *web.Endpoint
	maxBody     int64
	readTimeout time.Duration
	started     wait.Latch
}

// NewReceiver returns a receiver that listens at u. Its parameters are max_body,
// read_timeout, token and, for https, cert, key and ca.
func NewReceiver(u *url.URL, opts transport.Options) (*Receiver, error) {
	p := params.Parse(u.RawQuery + "&" + u.EscapedFragment())
	return &Receiver{
		maxBody:     int64(p.Size("max_body", 1<<20)),
		readTimeout: p.Duration("read_timeout", 10*time.Second),
		endpoint:    web.NewEndpoint(u, p, u.Scheme == "https", opts),
	}, p.Err()
}

// Addr is the address that the receiver listens on.
func (r *Receiver) Addr() string { return r.endpoint.Addr() }

// Open implements [transport.Receiver].
func (r *Receiver) Open(ctx context.Context, intake transport.Intake) error {
	err := r.endpoint.Serve(ctx, http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) { r.serve(w, req, intake) }))
	if err == nil {
		r.started.Set(true)
	}
	return err
}

// Started implements [transport.Receiver].
func (r *Receiver) Started() <-chan struct{} { return r.started.Done() }

// Close implements [transport.Receiver].
func (r *Receiver) Close(ctx context.Context) error {
	r.started.Set(false)
	r.endpoint.Close(ctx)
	return nil
}

func (r *Receiver) serve(w http.ResponseWriter, req *http.Request, intake transport.Intake) {
	if req.Method != http.MethodPost && req.Method != http.MethodPut {
		w.Header().Set("Allow", "POST, PUT")
		http.Error(w, "send a message with POST", http.StatusMethodNotAllowed)
		return
	}
	var unread error
	err := intake.Serve(req.Context(), func() (transport.Envelope, error) {
		var body []byte
		body, unread = r.read(w, req)
		return envelopeOf(req, body), unread
	})
	if err == nil {
		return
	}
	switch _, tooLarge := errors.AsType[*http.MaxBytesError](unread); {
	case tooLarge:
		http.Error(w, fmt.Sprintf("the body is over %d bytes", r.maxBody), http.StatusRequestEntityTooLarge)
	case unread != nil:
		http.Error(w, "the body did not arrive whole and in time", http.StatusRequestTimeout)
	case transport.IsPermanent(err):
		// Not 5xx, which a bridge before this one would try again for ever.
		http.Error(w, err.Error(), http.StatusUnprocessableEntity)
	default:
		http.Error(w, err.Error(), http.StatusServiceUnavailable)
	}
}

// firstBuffer bounds what a client can have allocated by only claiming a length.
const firstBuffer = 64 << 10

func (r *Receiver) read(w http.ResponseWriter, req *http.Request) ([]byte, error) {
	switch {
	case req.ContentLength == 0:
		return nil, nil
	case req.ContentLength > r.maxBody:
		return nil, &http.MaxBytesError{Limit: r.maxBody}
	}
	// The client's time starts now, not while it waited for a slot. A socket
	// knows only the real clock.
	if err := http.NewResponseController(w).SetReadDeadline(clock.Real{}.Now().Add(r.readTimeout)); err != nil {
		return nil, err
	}
	body := bytes.NewBuffer(make([]byte, 0, min(req.ContentLength, firstBuffer)+bytes.MinRead))
	_, err := body.ReadFrom(http.MaxBytesReader(w, req.Body, r.maxBody))
	return body.Bytes(), err
}

// Capabilities declares what it is and can do.
func (r *Receiver) Capabilities() transport.Capabilities {
	return transport.Capabilities{Address: r.endpoint.Address, ListensAt: r.Addr}
}
