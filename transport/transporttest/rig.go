package transporttest

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/bridgectl/bridgectl/transport"
)

// A rig is a channel with both ends open.
type rig struct {
	*testing.T
	Traits
	channel  Channel
	sender   transport.Sender
	receiver transport.Receiver
	intake   *Intake // nil while the receiver is closed
	sending  sync.WaitGroup
	// attempts is 1 until the receiver has been closed. After that the sender may
	// have to find out that its connection is gone.
	attempts int
}

func newRig(t *testing.T, traits Traits, channel Channel) *rig {
	traits.Subject = cmp.Or(traits.Subject, "orders/created")
	traits.LargePayload = cmp.Or(traits.LargePayload, 200<<10)
	r := &rig{T: t, Traits: traits, channel: channel, sender: channel.Sender(), receiver: channel.Receiver(), attempts: 1}
	for _, e := range []transport.End{r.sender, r.receiver} {
		if can := transport.CapabilitiesOf(e); can.NoHeaders != traits.NoHeaders || can.Lines != traits.Lines {
			t.Errorf("the capabilities of a %T differ from the traits in NoHeaders or Lines", e)
		}
	}
	r.call("the sender's Open", r.sender.Open)
	t.Cleanup(func() {
		r.sending.Wait()
		r.call("the sender's Close", r.sender.Close)
	})
	t.Cleanup(r.closeReceiver)
	r.openReceiver()
	return r
}

// call ends f's context when f returns, which what was opened must survive.
func (r *rig) call(what string, f func(context.Context) error) {
	r.Helper()
	ctx, cancel := patient()
	defer cancel()
	if err := errors.Join(f(ctx), ctx.Err()); err != nil {
		r.Fatalf("%s: %v", what, err)
	}
}

func (r *rig) openReceiver() {
	r.Helper()
	in := new(Intake)
	r.openWith(in, in)
}

// openWith opens the receiver on intake, which is base or is built on it.
func (r *rig) openWith(intake transport.Intake, base *Intake) {
	r.Helper()
	r.call("the receiver's Open", func(ctx context.Context) error { return r.receiver.Open(ctx, intake) })
	r.intake = base
	await(r, r.receiver.Started(), "Started")
	if s, ok := r.receiver.(transport.Session); ok {
		WaitHealth(r, s, func(h transport.Health) bool { return h.Subscribed })
	}
}

func (r *rig) closeReceiver() {
	r.Helper()
	if r.intake == nil {
		return
	}
	r.intake.Stop()
	r.intake, r.attempts = nil, 3
	r.call("the receiver's Close", r.receiver.Close)
}

// restart replaces the receiver with a new one.
func (r *rig) restart() {
	r.Helper()
	r.closeReceiver()
	r.receiver = r.channel.Receiver()
	r.openReceiver()
}

func (r *rig) message(id string) transport.Envelope {
	return transport.Envelope{ID: id, Subject: r.Subject, Headers: map[string]string{"about": "a test"}, Payload: []byte("the message " + id)}
}

func (r *rig) messages(prefix string, n int) []transport.Envelope {
	messages := make([]transport.Envelope, n)
	for i := range messages {
		messages[i] = r.message(fmt.Sprint(prefix, "-", i))
	}
	return messages
}

// largestBatch keeps a transport with a wide window to several batches.
const largestBatch = 16

// start sends messages, and yields an outcome for each. It does so in the
// background, since a Send may last until the receiver's Ack.
func (r *rig) start(messages ...transport.Envelope) <-chan []error {
	size := min(r.sender.Window(), largestBatch)
	if size < 1 {
		r.Fatalf("Window is %d", size)
	}
	done, attempts := make(chan []error, 1), r.attempts
	r.sending.Go(func() {
		var outcomes []error
		for batch := range slices.Chunk(messages, size) {
			outcomes = append(outcomes, r.sendBatch(r.Context(), batch, attempts)...)
		}
		done <- outcomes
	})
	return done
}

func (r *rig) sendBatch(ctx context.Context, batch []transport.Envelope, attempts int) []error {
	given := make([]transport.Envelope, len(batch))
	for i, e := range batch {
		given[i] = e.Clone()
	}
	errs := r.sender.Send(ctx, given)
	if !reflect.DeepEqual(given, batch) {
		r.Error("Send changed its batch")
	}
	if errs == nil {
		return make([]error, len(batch))
	}
	if len(errs) != len(batch) || errors.Join(errs...) == nil {
		r.Errorf("Send of %d messages returned %v; want nil, or an outcome for each of which one is an error", len(batch), errs)
		return slices.Repeat([]error{errors.New("no outcome")}, len(batch))
	}
	if i := slices.IndexFunc(errs, transient); i >= 0 && attempts > 1 {
		return append(errs[:i:i], r.sendBatch(ctx, batch[i:], attempts-1)...)
	}
	return errs
}

func transient(err error) bool { return err != nil && !transport.IsPermanent(err) }

// send is start for messages that must be accepted. Its result waits for that.
func (r *rig) send(messages ...transport.Envelope) (accepted func()) {
	outcomes, done, in := r.start(messages...), make(chan struct{}), r.intake
	r.sending.Go(func() {
		defer close(done)
		if err := errors.Join(<-outcomes...); err != nil && r.Context().Err() == nil {
			r.Errorf("Send: %v", err)
			if in != nil { // so that nobody waits for what will not come
				_ = in.Deliver(r.Context(), transport.Delivery{Envelope: transport.Envelope{ID: "(not sent)"}, Ack: func() {}})
			}
		}
	})
	return func() { await(r, done, "Send to return") }
}

// pass sends messages, which must be the next to arrive, and acknowledges them.
func (r *rig) pass(messages ...transport.Envelope) {
	r.Helper()
	accepted := r.send(messages...)
	r.expect(r.KeepsOrder, messages...)
	accepted()
}

// expect acknowledges the next deliveries, which must be of the wanted messages.
func (r *rig) expect(inOrder bool, want ...transport.Envelope) {
	r.Helper()
	r.take(inOrder, want, func(d transport.Delivery) { d.Ack() })
}

// hold sends messages to a source that keeps them, and returns their deliveries
// without acknowledging them.
func (r *rig) hold(messages ...transport.Envelope) (held []transport.Delivery) {
	r.Helper()
	accepted := r.send(messages...)
	r.take(r.KeepsOrder, messages, func(d transport.Delivery) { held = append(held, d) })
	accepted()
	return held
}

func (r *rig) take(inOrder bool, want []transport.Envelope, then func(transport.Delivery)) {
	r.Helper()
	for want = slices.Clone(want); len(want) > 0; {
		d := r.intake.Next(r)
		i := slices.IndexFunc(want, func(e transport.Envelope) bool { return r.same(d.Envelope, e) })
		if i < 0 || inOrder && i > 0 {
			r.Fatalf("the message %q arrived; want %q", d.ID, want[0].ID)
		}
		r.compare(d.Envelope, want[i])
		want = slices.Delete(want, i, i+1)
		then(d)
	}
}

// same reports whether an arrival is a copy of a message, by what the transport carries.
func (r *rig) same(got, want transport.Envelope) bool {
	if r.NoHeaders {
		return bytes.Equal(got.Payload, want.Payload)
	}
	return got.ID == want.ID || want.ID == ""
}

func (r *rig) compare(got, want transport.Envelope) {
	r.Helper()
	if !bytes.Equal(got.Payload, want.Payload) {
		r.Errorf("%q has the payload %.60q (%d bytes); want %.60q (%d bytes)", want.ID, got.Payload, len(got.Payload), want.Payload, len(want.Payload))
	}
	if r.KeepsSubject && got.Subject != want.Subject {
		r.Errorf("%q has the subject %q; want %q", want.ID, got.Subject, want.Subject)
	}
	if r.NoHeaders {
		return
	}
	for name, value := range want.Headers {
		if r.LowerCaseHeaders {
			name = strings.ToLower(name)
		}
		if arrived, ok := got.Headers[name]; !ok || arrived != value {
			r.Errorf("%q has the headers %.60q; want %q to be %.60q", want.ID, got.Headers, name, value)
		}
	}
}

// expectNoMore shows that nothing else is on its way, with a message that would
// arrive behind it.
func (r *rig) expectNoMore() {
	r.Helper()
	r.pass(r.message(fmt.Sprint("sentinel-", sentinels.Add(1))))
}

// sentinels numbers them, since a broker may drop a message whose ID it has seen.
var sentinels atomic.Int64
