package record

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/bridgectl/bridgectl/bridgetest/ends"
	"github.com/bridgectl/bridgectl/internal/wait"
	"github.com/bridgectl/bridgectl/testcontent"
	"github.com/bridgectl/bridgectl/testcontent/dump"
	"github.com/bridgectl/bridgectl/transport"
)

// A Recorder writes what a receiver gets to a dump, and acknowledges it afterwards.
type Recorder struct {
	ends.Patience
	From transport.Receiver
	Out  io.Writer
	// Sort returns the TIDs in a message, and whether to write it. If it fails, the
	// message stays at its source and recording ends.
	Sort func(transport.Envelope) (tids []string, write bool, err error)
	// Wrote is told how many messages have been written, and their TIDs.
	Wrote func(messages int, tids []string)
	// Fail is told why recording cannot go on.
	Fail func(error)
	// Answering, if set, is told of each caller who meets an [Answer], before its delay.
	Answering func()
	// Refused, if set, is told of each message that an [Answer] has refused.
	Refused func(e transport.Envelope, forGood bool)

	mu      wait.Guard
	pending page
	closed  bool // it takes no more
	gone    bool // and has left its source
	workers sync.WaitGroup
	trouble testcontent.Trouble // the gravest so far
	held    atomic.Pointer[chan struct{}]
	answer  atomic.Pointer[answering]
}

// pageBytes bounds what waits to be written.
const pageBytes = 4 << 20

// A page is the messages that are written together.
type page struct {
	lines []byte
	tids  []string
	acks  []func()
}

var errClosed = errors.New("recording has ended")

// Open returns once the receiver is subscribed.
func (r *Recorder) Open(ctx context.Context) error {
	ends.OnFailure(r.From, r.Fail)
	if err := r.From.Open(ctx, r); err != nil {
		return fmt.Errorf("cannot receive: %w", err)
	}
	r.workers.Go(r.write)
	if err := r.AwaitSession(ctx, r.From); err != nil {
		return errors.Join(fmt.Errorf("cannot receive: %w", err), r.Close())
	}
	return nil
}

// Close writes and acknowledges what it has taken, and takes no more.
func (r *Recorder) Close() error {
	r.checkSession() // for the last time, since to close is to disconnect
	r.mu.Change(func() { r.gone = true })
	r.drain()
	r.mu.Change(func() { r.closed = true })
	r.workers.Wait()
	return r.CloseEnd(r.From)
}

// drain takes what the source has held back, unless recording has failed.
func (r *Recorder) drain() {
	var failed bool
	r.mu.Do(func() { failed = r.closed })
	if drain := transport.CapabilitiesOf(r.From).Drain; drain != nil && !failed {
		ctx, cancel := r.Clock.WithTimeout(context.Background(), r.Timeout)
		defer cancel()
		drain(ctx)
	}
}

// Deliver implements [transport.Intake].
func (r *Recorder) Deliver(ctx context.Context, d transport.Delivery) error {
	if err := r.take(ctx, d); err != nil {
		<-ctx.Done() // a stream is refused only by not being read
		return ctx.Err()
	}
	return nil
}

// Serve implements [transport.Intake].
func (r *Recorder) Serve(ctx context.Context, read func() (transport.Envelope, error)) error {
	e, err := read()
	if tooLarge, ok := errors.AsType[*http.MaxBytesError](err); ok {
		r.note(refused(tooLarge.Limit))
	}
	if err != nil {
		return err
	}
	if err := r.awaitRelease(ctx); err != nil {
		return err
	}
	return r.respond(ctx, e)
}

// accept returns once a caller's message is written.
func (r *Recorder) accept(ctx context.Context, e transport.Envelope) error {
	written := make(chan struct{})
	if err := r.take(ctx, transport.Delivery{Envelope: e, Ack: func() { close(written) }}); err != nil {
		return err
	}
	select {
	case <-written:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (r *Recorder) take(ctx context.Context, d transport.Delivery) (err error) {
	tids, keep, err := r.Sort(d.Envelope)
	if err != nil {
		r.Fail(err)
		return err
	}
	if !keep {
		d.Ack()
		return nil
	}
	now := r.Clock.Now()
	defer r.mu.Changed.Notify()
	waited := r.mu.Until(ctx, func() bool {
		switch p := &r.pending; {
		case r.closed:
			err = errClosed
		case len(p.lines) >= pageBytes:
			return false
		default:
			p.lines = dump.Append(p.lines, d.Envelope, now, dump.Acked)
			p.tids = append(p.tids, tids...)
			p.acks = append(p.acks, d.Ack)
		}
		return true
	})
	return errors.Join(waited, err)
}

// write writes each page while the next one fills, until there is none and the recorder is closed.
func (r *Recorder) write() {
	for p := (page{}); ; {
		err := r.mu.Await(context.Background(), r.Clock, func() (bool, time.Time) {
			p, r.pending = r.pending, page{p.lines[:0], p.tids[:0], p.acks[:0]}
			return len(p.acks) > 0 || r.closed, time.Time{}
		})
		r.mu.Changed.Notify()
		if err != nil || len(p.acks) == 0 {
			return
		}
		if _, err := r.Out.Write(p.lines); err != nil {
			r.mu.Change(func() { r.closed = true })
			r.Fail(ends.DumpError{Err: err})
			return
		}
		for _, ack := range p.acks {
			ack()
		}
		r.Wrote(len(p.acks), p.tids)
	}
}
