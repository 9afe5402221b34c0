package driver

import (
	"context"
	"errors"
	"sync"
)

// ErrOpen is returned when a transport is opened twice.
var ErrOpen = errors.New("the transport is open already")

// A Background is the goroutine that a transport runs from Open to Close.
// Its zero value is ready.
type Background struct {
	mu     sync.Mutex
	cancel context.CancelFunc
	done   chan struct{}
}

// Start runs f until Stop, with the values of ctx but not its end.
func (b *Background) Start(ctx context.Context, f func(context.Context)) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.done != nil {
		return ErrOpen
	}
	ctx, b.cancel = context.WithCancel(context.WithoutCancel(ctx))
	done := make(chan struct{})
	b.done = done
	go func() {
		defer close(done)
		f(ctx)
	}()
	return nil
}

// Stop ends f's context and waits for it to return. If ctx ends first, it calls
// force, which must make f return, and waits for that. force may be nil.
func (b *Background) Stop(ctx context.Context, force func()) {
	b.mu.Lock()
	cancel, done := b.cancel, b.done
	b.mu.Unlock()
	if done == nil {
		return
	}
	cancel()
	select {
	case <-done:
	case <-ctx.Done():
		if force != nil {
			force()
		}
		<-done
	}

	b.mu.Lock()
	defer b.mu.Unlock()
	if b.done == done {
		b.done = nil
	}
}
