package session

import (
	"context"
	"sync"

	"github.com/bridgectl/bridgectl/transport"
)

// A Reader is what a protocol runs from one Open of a receiver to its Close.
type Reader struct {
	// Dial makes a connection, which reports to its Conn when it is up.
	Dial func(*Conn) (Serve, error)
	// Work, if set, runs across connections. At Close it ends before the connection
	// does, and may use that until abort ends.
	Work func(ctx, abort context.Context)
}

// Streaming opens a protocol whose connections deliver by themselves, and share nothing.
func Streaming(dial func(*Conn, transport.Intake) (Serve, error)) func(context.Context, transport.Intake) (Reader, error) {
	return func(_ context.Context, intake transport.Intake) (Reader, error) {
		return Reader{Dial: func(c *Conn) (Serve, error) { return dial(c, intake) }}, nil
	}
}

// A Receiver implements [transport.Receiver] and [transport.Session].
type Receiver struct {
	*end
	open func(context.Context, transport.Intake) (Reader, error)
	work Background
}

// NewReceiver returns a receiver that calls open at each Open.
func NewReceiver(config Config, open func(context.Context, transport.Intake) (Reader, error)) *Receiver {
	return &Receiver{end: newEnd(config), open: open}
}

// Open implements [transport.Receiver].
func (r *Receiver) Open(ctx context.Context, intake transport.Intake) error {
	reader, err := r.open(ctx, intake)
	if err != nil {
		return err
	}
	if err := r.start(ctx, reader.Dial); err != nil || reader.Work == nil {
		return err
	}
	return r.work.Start(ctx, reader.Work)
}

// Started is closed once the receiver has had every subscription.
func (r *Receiver) Started() <-chan struct{} { return r.started.Done() }

// Close implements [transport.Receiver].
func (r *Receiver) Close(ctx context.Context) error {
	// Work that waits for the network may end only with its connection.
	var impatient sync.WaitGroup
	ctx, cancel := context.WithCancel(ctx)
	impatient.Go(func() {
		<-ctx.Done()
		r.background.Stop(ctx)
	})
	r.work.Stop(ctx)
	r.background.Stop(ctx)
	cancel()
	impatient.Wait()
	r.started.Set(false)
	return nil
}
