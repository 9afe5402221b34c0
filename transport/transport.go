package transport

import (
	"context"
)

// A Receiver takes messages from a source. It can be opened again after Close.
// One that holds a connection is also a [Session].
type Receiver interface {
	// Open starts to hand messages to intake. It fails on what is wrong here,
	// such as a port in use, and does not wait for a connection.
	Open(ctx context.Context, intake Intake) error
	// Started is closed once an open receiver can take messages.
	Started() <-chan struct{}
	// Close ends the context of any call to Deliver, passes on the acknowledgements
	// made so far, and disconnects, all before ctx ends. What is not acknowledged
	// by then stays at the source, and a later Ack does nothing.
	Close(ctx context.Context) error
}

// An Intake is where a [Receiver] hands messages in.
type Intake interface {
	// Deliver takes the next message of the source's stream, once there is room.
	// Calls must not overlap. It fails only if ctx ends, and has then not taken it.
	Deliver(ctx context.Context, d Delivery) error

	// Serve takes a message whose sender waits for the outcome, as a stream of its
	// own. It calls read once there is room, and returns nil to acknowledge.
	// Its error is read's, or [Permanent] if sending the message again is no use.
	Serve(ctx context.Context, read func() (Envelope, error)) error
}

// A Delivery is a message that its source still holds.
type Delivery struct {
	Envelope
	// Ack lets the source forget the message. It does not block, and is called at
	// most once, from any goroutine and in any order.
	Ack func()
	// Err says why what the source holds is no message. Payload is then its raw form.
	Err error
}

// A Sender gives messages to a target. It can be opened again after Close.
// One that holds a connection is also a [Session].
type Sender interface {
	// Open fails on what is wrong here, and does not wait for a connection.
	Open(ctx context.Context) error
	// Send sends up to Window messages, in order, and changes none of them. It
	// waits for a connection if there is none, and then until each has an outcome
	// or ctx ends. It returns nil if the target accepted them all, and otherwise
	// an error or nil for each. After an error that is not [Permanent], it starts
	// on no further message. Calls may overlap.
	Send(ctx context.Context, batch []Envelope) []error
	// Window is how many messages may be on their way at once and still arrive in order.
	Window() int
	// Close disconnects before ctx ends.
	Close(ctx context.Context) error
}
