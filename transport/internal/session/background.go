package session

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
	mu            sync.Mutex
	cancel, abort context.CancelFunc
	done          chan struct{}
}

// Start runs f until Stop, with the values of ctx but not its end.
func (b *Background) Start(ctx context.Context, f func(ctx, abort context.Context)) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.done != nil {
		return ErrOpen
	}
	var abort context.Context
	abort, b.abort = context.WithCancel(context.WithoutCancel(ctx))
	ctx, b.cancel = context.WithCancel(abort)
	done := make(chan struct{})
	b.done = done
	go func() {
		defer close(done)
		f(ctx, abort)
	}()
	return nil
}

// Stop ends f's context and waits for it to return. If ctx ends first, so does
// f's abort, which must make f return.
func (b *Background) Stop(ctx context.Context) {
	b.mu.Lock()
	cancel, abort, done := b.cancel, b.abort, b.done
	b.mu.Unlock()
	if done == nil {
		return
	}
	cancel()
	defer abort()
	defer context.AfterFunc(ctx, abort)()
	<-done

	b.mu.Lock()
	defer b.mu.Unlock()
	if b.done == done {
		b.done = nil
	}
}
