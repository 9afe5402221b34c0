// Package upload reads the body of an HTTP request in two parts: its start at
// once, and the rest when a route has room for it.
package upload

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"time"

	"github.com/bridgectl/bridgectl/clock"
)

const (
	// startSize is about what a waiting connection costs anyway. Most bodies end
	// within it, and the server then sees for itself when their caller hangs up.
	startSize = 16 << 10
	// maxClaim bounds what a caller can have allocated by only claiming a length.
	maxClaim = 4 << 20
	// maxWait bounds the wait for room. A caller's hang-up cannot be seen while it
	// is stuck behind more of the body than the socket holds.
	maxWait    = time.Minute
	watchEvery = time.Second
)

var errNoRoom = errors.New("the route has no room for the message")

type (
	sizeKey struct{}
	connKey struct{}
)

// WithSize says how many bytes reading a caller's message may take.
func WithSize(ctx context.Context, size int) context.Context {
	return context.WithValue(ctx, sizeKey{}, size)
}

// Size returns what [WithSize] was given, or 0.
func Size(ctx context.Context) int {
	size, _ := ctx.Value(sizeKey{}).(int)
	return size
}

// ConnContext is for an [http.Server]. It lets a waiting upload watch its socket.
func ConnContext(ctx context.Context, conn net.Conn) context.Context {
	return context.WithValue(ctx, connKey{}, conn)
}

// A ReadError says that a body was too large, or did not arrive whole and in time.
type ReadError struct{ error }

func (e ReadError) Unwrap() error { return e.error }

// Limits bound a body.
type Limits struct {
	Size    int64
	Timeout time.Duration // for each of the two parts
}

// Serve reads the start of a body, and calls take, which calls read once it has
// room. take's context has the body's [Size], and ends if the caller hangs up.
func (l Limits) Serve(w http.ResponseWriter, r *http.Request, take func(ctx context.Context, read func() ([]byte, error)) error) error {
	// The taker learns of a body that is refused, too.
	refuse := func(err error) error {
		return take(r.Context(), func() ([]byte, error) { return nil, err })
	}
	if r.ContentLength > l.Size {
		return refuse(ReadError{&http.MaxBytesError{Limit: l.Size}})
	}
	source := http.MaxBytesReader(w, r.Body, l.Size)
	start, err := l.read(w, io.LimitReader(source, startSize), min(r.ContentLength, startSize))
	if err != nil {
		return refuse(err)
	}
	if len(start) < startSize || r.ContentLength == startSize {
		return take(r.Context(), func() ([]byte, error) { return start, nil })
	}

	size := r.ContentLength
	if size < 0 {
		size = l.Size
	}
	ctx, giveUp := context.WithCancelCause(WithSize(r.Context(), int(size)))
	defer giveUp(nil)
	waiting, endWait := context.WithCancel(ctx)
	defer endWait()
	go watch(waiting, giveUp)
	return take(ctx, func() ([]byte, error) {
		endWait()
		body, err := l.read(w, io.MultiReader(bytes.NewReader(start), source), r.ContentLength)
		if err == nil {
			// If the start was all, the server is reading already, and would take the deadline for a hang-up.
			_ = http.NewResponseController(w).SetReadDeadline(time.Time{})
		}
		return body, err
	})
}

// read reads so many bytes or, if the length is negative, all.
func (l Limits) read(w http.ResponseWriter, from io.Reader, length int64) (body []byte, err error) {
	if length == 0 {
		return nil, nil
	}
	// The caller's time starts now, not while it waited. A socket knows only the real clock.
	err = http.NewResponseController(w).SetReadDeadline(clock.Real{}.Now().Add(l.Timeout))
	switch {
	case err != nil && !errors.Is(err, http.ErrNotSupported):
	case length < 0 || length > maxClaim:
		body, err = io.ReadAll(from)
	default:
		body = make([]byte, length)
		_, err = io.ReadFull(from, body)
	}
	if err != nil {
		return nil, ReadError{err}
	}
	return body, nil
}

// watch gives up on a caller who has hung up or waited too long, unless ctx ends first.
func watch(ctx context.Context, giveUp context.CancelCauseFunc) {
	conn, _ := ctx.Value(connKey{}).(net.Conn)
	for range maxWait / watchEvery {
		if clock.Wait(ctx, clock.Real{}, watchEvery) != nil {
			return
		}
		if hasHungUp(conn) {
			break
		}
	}
	giveUp(errNoRoom)
}
