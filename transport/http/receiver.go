package http

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"github.com/bridgectl/bridgectl/internal/upload"
	"github.com/bridgectl/bridgectl/internal/wait"
	"github.com/bridgectl/bridgectl/transport"
	"github.com/bridgectl/bridgectl/transport/internal/params"
	"github.com/bridgectl/bridgectl/transport/internal/web"
)

// A Receiver takes the body of each POST or PUT as a message, and answers 200
// only once that is acknowledged.
type Receiver struct {
	endpoint *web.Endpoint
	limits   upload.Limits
	started  wait.Latch
}

// NewReceiver returns a receiver that listens at u. Its parameters are max_body,
// read_timeout, token and, for https, cert, key and ca.
func NewReceiver(u *url.URL, opts transport.Options) (*Receiver, error) {
	p := params.Parse(u.RawQuery+"&"+u.EscapedFragment(), opts.Dir)
	return &Receiver{
		limits:   upload.Limits{Size: int64(p.Size("max_body", 1<<20)), Timeout: p.Duration("read_timeout", 10*time.Second)},
		endpoint: web.NewEndpoint(u, p, u.Scheme == "https", opts),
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
	err := r.limits.Serve(w, req, func(ctx context.Context, read func() ([]byte, error)) error {
		return intake.Serve(ctx, func() (transport.Envelope, error) {
			body, err := read()
			return envelopeOf(req, body), err
		})
	})
	if err == nil {
		return
	}
	unread, isUnread := errors.AsType[upload.ReadError](err)
	_, tooLarge := errors.AsType[*http.MaxBytesError](unread)
	status, isStatus := errors.AsType[Status](err)
	switch {
	case isStatus:
		w.WriteHeader(int(status))
	case tooLarge:
		http.Error(w, fmt.Sprintf("the body is over %d bytes", r.limits.Size), http.StatusRequestEntityTooLarge)
	case isUnread:
		http.Error(w, "the body did not arrive whole and in time", http.StatusRequestTimeout)
	case transport.IsPermanent(err):
		// Not 5xx, which a bridge before this one would try again for ever.
		http.Error(w, err.Error(), http.StatusUnprocessableEntity)
	default:
		http.Error(w, err.Error(), http.StatusServiceUnavailable)
	}
}

// Capabilities declares what it is and can do.
func (r *Receiver) Capabilities() transport.Capabilities {
	return transport.Capabilities{Address: r.endpoint.Address, ListensAt: r.Addr}
}
