package transporttest

import (
	"context"
	"errors"
	"testing"

	"github.com/bridgectl/bridgectl/internal/wait"
	"github.com/bridgectl/bridgectl/transport"
)

// ErrStopped is what a waiting sender gets from an [Intake] that was stopped.
var ErrStopped = errors.New("the intake has stopped")

// An Intake collects deliveries, without limit, for a test to take and
// acknowledge. Its zero value is ready.
type Intake struct {
	stopped wait.Latch

	mu         wait.Guard
	deliveries []transport.Delivery
}

// Deliver implements [transport.Intake].
func (in *Intake) Deliver(ctx context.Context, d transport.Delivery) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	in.mu.Change(func() { in.deliveries = append(in.deliveries, d) })
	return nil
}

// Serve implements [transport.Intake]. The message is collected as a delivery,
// and Serve returns once that is acknowledged.
func (in *Intake) Serve(ctx context.Context, read func() (transport.Envelope, error)) error {
	e, err := read()
	if err != nil {
		return err
	}
	acked := make(chan struct{})
	if err := in.Deliver(ctx, transport.Delivery{Envelope: e, Ack: func() { close(acked) }}); err != nil {
		return err
	}
	select {
	case <-acked:
	case <-ctx.Done():
	case <-in.stopped.Done():
	}
	if wait.Closed(acked) {
		return nil
	}
	return errors.Join(ErrStopped, ctx.Err())
}

// Stop fails the calls to Serve that are not acknowledged, as a route does
// before it closes its receiver.
func (in *Intake) Stop() { in.stopped.Set(true) }

// Take waits for the oldest delivery that has not been taken.
func (in *Intake) Take(ctx context.Context) (d transport.Delivery, err error) {
	err = in.mu.Until(ctx, func() bool {
		if len(in.deliveries) == 0 {
			return false
		}
		d, in.deliveries = in.deliveries[0], in.deliveries[1:]
		return true
	})
	return d, err
}

// Next is Take for the test's own goroutine. It fails the test if nothing arrives.
func (in *Intake) Next(t testing.TB) transport.Delivery {
	t.Helper()
	ctx, cancel := patient()
	defer cancel()
	d, err := in.Take(ctx)
	if err != nil {
		t.Fatal("gave up waiting for a message")
	}
	return d
}

// A fullIntake never has room.
type fullIntake struct {
	Intake
	offered, givenUp wait.Latch
}

func (in *fullIntake) Deliver(ctx context.Context, _ transport.Delivery) error {
	in.offered.Set(true)
	<-ctx.Done()
	in.givenUp.Set(true)
	return ctx.Err()
}

func (in *fullIntake) Serve(context.Context, func() (transport.Envelope, error)) error {
	in.offered.Set(true)
	<-in.stopped.Done()
	in.givenUp.Set(true)
	return ErrStopped
}
