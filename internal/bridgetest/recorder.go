package bridgetest

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"sync"
	"time"

	"github.com/bridgectl/bridgectl/testcontent"
	"github.com/bridgectl/bridgectl/testcontent/dump"
	"github.com/bridgectl/bridgectl/transport"
)

// A recorder writes what a receiver gets to a dump, and acknowledges it afterwards.
type recorder struct {
	guarded
	patience Patience
	from     transport.Receiver
	out      io.Writer
	// keep says whether to write a message. If it fails, the message stays at its
	// source and recording ends.
	keep func(tid string) (bool, error)
	// wrote is told the TIDs of what has been written; "" for a message with none.
	wrote func(tids []string)
	// fail is told why recording cannot go on.
	fail func(error)

	pending   page
	closed    bool // it takes no more
	gone      bool // and has left its source
	workers   sync.WaitGroup
	unwritten error
	mishap    trouble // the gravest so far
}

// A page is the messages that are written together.
type page struct {
	lines []byte
	tids  []string
	acks  []func()
}

var errClosed = errors.New("recording has ended")

// open returns once the receiver is subscribed.
func (r *recorder) open(ctx context.Context) error {
	r.clock = r.patience.Clock
	if err := r.from.Open(ctx, r); err != nil {
		return fmt.Errorf("cannot receive: %w", err)
	}
	r.workers.Go(r.write)
	if err := awaitSession(ctx, r.patience, r.from); err != nil {
		return errors.Join(fmt.Errorf("cannot receive: %w", err), r.close())
	}
	return nil
}

// close writes and acknowledges what it has taken, and takes no more.
func (r *recorder) close() error {
	r.mu.Change(func() { r.closed = true })
	r.workers.Wait()
	r.checkSession() // for the last time, since to close is to disconnect
	r.mu.Change(func() { r.gone = true })
	return closeEnd(r.patience, r.from)
}

// Deliver implements [transport.Intake].
func (r *recorder) Deliver(ctx context.Context, d transport.Delivery) error {
	if err := r.take(ctx, d); err != nil {
		<-ctx.Done() // a stream is refused only by not being read
		return ctx.Err()
	}
	return nil
}

// Serve implements [transport.Intake].
func (r *recorder) Serve(ctx context.Context, read func() (transport.Envelope, error)) error {
	e, err := read()
	if tooLarge, ok := errors.AsType[*http.MaxBytesError](err); ok {
		r.note(refused(tooLarge.Limit))
	}
	if err != nil {
		return err
	}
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

func (r *recorder) take(ctx context.Context, d transport.Delivery) (err error) {
	tid, _ := testcontent.ExtractTID(d.Envelope)
	keep, err := r.keep(tid)
	if err != nil {
		r.fail(err)
		return err
	}
	if !keep {
		d.Ack()
		return nil
	}
	now := r.clock.Now()
	defer r.mu.Changed.Notify()
	waited := r.mu.Until(ctx, func() bool {
		if p := &r.pending; r.closed {
			err = errClosed
		} else if len(p.lines) < batchBytes {
			p.lines, p.tids, p.acks = dump.Append(p.lines, d.Envelope, now, dump.Acked), append(p.tids, tid), append(p.acks, d.Ack)
		} else {
			return false
		}
		return true
	})
	return errors.Join(waited, err)
}

// write writes each page while the next one fills, until there is none and the recorder is closed.
func (r *recorder) write() {
	for p := (page{}); ; {
		err := r.await(context.Background(), func() (bool, time.Time) {
			p, r.pending = r.pending, page{p.lines[:0], p.tids[:0], p.acks[:0]}
			return len(p.acks) > 0 || r.closed, time.Time{}
		})
		if r.mu.Changed.Notify(); err != nil || len(p.acks) == 0 {
			return
		}
		if _, err := r.out.Write(p.lines); err != nil {
			r.mu.Change(func() { r.closed, r.unwritten = true, err })
			r.fail(dumpError{err})
			return
		}
		for _, ack := range p.acks {
			ack()
		}
		r.wrote(p.tids)
	}
}
