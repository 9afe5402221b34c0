package flow

import (
	"context"

	"github.com/bridgectl/bridgectl/transport"
)

// Serve implements [transport.Intake]. A request is a stream of its own, so it
// waits in no lane.
func (f *Flow) Serve(caller context.Context, read func() (transport.Envelope, error)) error {
	m, err := f.admitRequest(caller, read)
	if err != nil {
		return err
	}
	// The work ends with the flow, or when nobody waits for the answer any more.
	// It has a goroutine of its own, so that even a step that hangs leaves one.
	ctx, cancel := context.WithCancel(f.work)
	defer cancel()
	select {
	case f.requests <- request{ctx, m}:
	default:
		go f.serveRequests(request{ctx, m})
	}
	select {
	case err := <-m.answer:
		return err
	case <-caller.Done():
		return caller.Err()
	case <-f.over:
	}
	select {
	case err := <-m.answer:
		return err
	default:
		return ErrStopping
	}
}

type request struct {
	ctx context.Context
	*Message
}

// maxIdleServers bounds the goroutines that wait for a next request.
const maxIdleServers = 64

// serveRequests stays on for further requests, since a new goroutine would have to grow its stack again.
func (f *Flow) serveRequests(r request) {
	for {
		f.serve(r.ctx, r.Message)
		if f.idleServers.Add(1) > maxIdleServers {
			f.idleServers.Add(-1)
			return
		}
		select {
		case r = <-f.requests:
			f.idleServers.Add(-1)
		case <-f.finished:
			return
		}
	}
}

// Send is Serve for a message that is at hand. It waits for the work to end even
// after ctx has, so its error says how far that came.
func (f *Flow) Send(ctx context.Context, e transport.Envelope) error {
	m, err := f.admitRequest(ctx, func() (transport.Envelope, error) { return e, nil })
	if err != nil {
		return err
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer context.AfterFunc(f.work, func() { cancel(f.Cause()) })()
	f.serve(ctx, m)
	return <-m.answer
}

func (f *Flow) admitRequest(caller context.Context, read func() (transport.Envelope, error)) (*Message, error) {
	e, err := f.Admit(caller, f.MaxInFlight, read)
	if err != nil {
		return nil, err
	}
	f.Intake.Received.Add(1)
	return &Message{Delivery: transport.Delivery{Envelope: e}, size: len(e.Payload), answer: make(chan error, 1)}, nil
}

// serve gives a message to the outlets side by side.
func (f *Flow) serve(ctx context.Context, m *Message) {
	if !f.step(ctx, m) {
		return
	}
	put := func(outlet int) {
		b := Batch{Messages: []*Message{m}, flow: f, outlet: &f.Sink.Outlets[outlet], work: ctx}
		b.put(ctx)
	}
	for outlet := 1; outlet < len(f.Sink.Outlets); outlet++ {
		go put(outlet)
	}
	put(0)
}
