package memory

import (
	"context"

	"github.com/bridgectl/bridgectl/transport"
)

// A SenderFunc is a target that calls a function for each message. Its error is
// the message's outcome, so a test can play a target that is slow, down or refuses.
type SenderFunc func(ctx context.Context, e transport.Envelope) error

// Sender returns a sender that puts messages in q.
func (q *Queue) Sender() SenderFunc {
	return func(_ context.Context, e transport.Envelope) error {
		q.Put(e.Clone())
		return nil
	}
}

const window = 256

// Send implements [transport.Sender].
func (f SenderFunc) Send(ctx context.Context, batch []transport.Envelope) []error {
	return transport.SendEach(ctx, batch, f)
}

// Window implements [transport.Sender].
func (SenderFunc) Window() int { return window }

// Open does nothing.
func (SenderFunc) Open(context.Context) error { return nil }

// Close does nothing.
func (SenderFunc) Close(context.Context) error { return nil }

// Capabilities declares nothing: a function has no address.
func (SenderFunc) Capabilities() transport.Capabilities { return transport.Capabilities{} }
