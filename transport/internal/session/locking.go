package session

import (
	"context"
	"sync"
	"time"

	"github.com/bridgectl/bridgectl/transport"
)

// A LockingSource is a protocol's connections to a [LockingQueue], one after another.
type LockingSource[M comparable] interface {
	LockingQueue[M]
	Dial(*Conn) (Serve, error)
	// Receive waits for a connection, and returns messages whose locks last for ttl.
	// If that fails, it drops the connection and returns none.
	Receive(ctx context.Context) (messages []M, ttl time.Duration)
}

// Settling says how a [LockingSource] is best asked to delete and release.
type Settling struct {
	// Batch and Linger are the [Keeper]'s.
	Batch  int
	Linger time.Duration
	// NeedsConnection says that calls wait for one, which Close does not do.
	NeedsConnection bool
}

// NewLockingReceiver returns a receiver that holds each message under its lock until it
// is acknowledged. Close releases the rest.
func NewLockingReceiver[M comparable](config Config, how Settling, open func(context.Context) (LockingSource[M], error)) *Receiver {
	r := &Receiver{end: newEnd(config)}
	r.open = func(ctx context.Context, intake transport.Intake) (Reader, error) {
		source, err := open(ctx)
		if err != nil {
			return Reader{}, err
		}
		k := &Keeper[M]{Queue: source, Clock: r.clock, Log: r.log, Batch: how.Batch, Linger: how.Linger, Timeout: config.Timeout}
		return Reader{Dial: source.Dial, Work: func(ctx, abort context.Context) {
			var deleting sync.WaitGroup
			deleting.Go(func() { k.Run(ctx) })
			for ctx.Err() == nil {
				messages, ttl := source.Receive(ctx)
				_ = k.Deliver(ctx, intake, messages, ttl) // the loop's condition sees why it ended
			}
			deleting.Wait()

			settling, cancel := r.clock.WithTimeout(abort, config.Timeout)
			defer cancel()
			if how.NeedsConnection && r.Health(ctx).Err != nil {
				cancel()
			}
			k.Close(settling)
		}}, nil
	}
	return r
}
