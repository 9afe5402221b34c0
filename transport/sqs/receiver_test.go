package sqs_test

import (
	"context"
	"maps"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/bridgectl/bridgectl/clock"
	"github.com/bridgectl/bridgectl/internal/wait"
	"github.com/bridgectl/bridgectl/runtime"
	"github.com/bridgectl/bridgectl/transport"
	"github.com/bridgectl/bridgectl/transport/sqs"
	"github.com/bridgectl/bridgectl/transport/transporttest"
)

// A renewalClock tells of each wait for a renewal that has begun.
type renewalClock struct {
	clock.Clock
	waits chan struct{}
}

func (c renewalClock) NewTimer(d time.Duration) clock.Timer {
	timer := c.Clock.NewTimer(d)
	if d == visibility/3 {
		c.waits <- struct{}{}
	}
	return timer
}

func TestLongStepYieldsOneDelivery(t *testing.T) {
	// Two replies of ten are more than a blocked route takes in, so the last wait in the receiver.
	const replies = 2
	from, to := standardQueue().fill(10*replies), standardQueue()
	want, clk, ctx := from.bodies(), renewalClock{from.clock, make(chan struct{}, 100)}, patient(t)
	var done wait.Latch
	slow := func(context.Context, *transport.Envelope) error { <-done.Done(); return nil }
	run(t, runtime.Route{From: from.receiver(t, clk), Steps: []runtime.Step{slow}, To: runtime.To(to.sender(t, ""))})
	defer done.Set(true)

	for passed := time.Duration(0); passed <= 3*visibility; passed += visibility / 3 {
		for range replies {
			select {
			case <-clk.waits:
			case <-ctx.Done():
				t.Fatalf("after %v, no renewal is to come", passed)
			}
		}
		from.clock.Advance(visibility / 3)
		from.mu.Change(func() {
			if n := len(from.visible()); n > 0 {
				t.Errorf("after %v, others can have %d messages", passed, n)
			}
		})
	}
	done.Set(true)
	from.awaitEmpty(t)
	if got := to.bodies(); !slices.Equal(got, want) {
		t.Errorf("%q arrived; want %q", got, want)
	}
}

func TestFailedDeletes(t *testing.T) {
	q := standardQueue().fill(3)
	codes := []string{"", "InternalError", "ReceiptHandleIsInvalid", "InternalError"}
	q.failEntry = func(_ string, _ entry) (code string) {
		if len(codes) > 0 {
			code, codes = codes[0], codes[1:]
		}
		return code
	}
	r := q.receiver(t, nil)
	intake := open(t, r)
	for _, d := range []transport.Delivery{intake.Next(t), intake.Next(t), intake.Next(t)} {
		d.Ack()
	}
	check(t, q.mu.Until(patient(t), func() bool { return len(q.messages) == 1 }))
	check(t, r.Close(patient(t)))
	if left := q.bodies(); len(left) != 1 || left[0] == "0" {
		t.Errorf("the queue has %q; want only the message whose handle was refused", left)
	}
}

func TestStaleHandle(t *testing.T) {
	q := standardQueue().fill(1)
	intake := open(t, q.receiver(t, nil))
	first := intake.Next(t)
	q.mu.Change(func() { q.clock.Advance(visibility) }) // as if the process had been frozen
	second := intake.Next(t)
	first.Ack()
	check(t, q.mu.Until(patient(t), func() bool { return q.calls[deleting] == 1 }))
	if len(q.bodies()) != 1 || first.ID != second.ID {
		t.Fatalf("the deliveries are %q and %q, and the queue has %q", first.ID, second.ID, q.bodies())
	}
	second.Ack()
	q.awaitEmpty(t)
}

func TestOthersMessages(t *testing.T) {
	q := standardQueue()
	q.messages = []*message{
		{ID: "m1", Body: "a", MessageAttributes: map[string]attribute{"n": {DataType: "Number", StringValue: "1.50"}, "b": {DataType: "Binary", BinaryValue: []byte{0xff}}}},
		{ID: "m2", Body: `{"x-bridge.base64":"AA==","_tid":"t-1"}`},
	}
	intake := open(t, q.receiver(t, nil))
	for _, want := range []transport.Envelope{
		{ID: "m1", Payload: []byte("a"), Headers: map[string]string{"n": "1.50", "b": "\xff"}},
		{ID: "m2", Payload: []byte{0}, Headers: map[string]string{"x-bridge.test-msg-id": "t-1"}},
	} {
		if got := intake.Next(t); got.ID != want.ID || got.Subject != q.name || !slices.Equal(got.Payload, want.Payload) || !maps.Equal(got.Headers, want.Headers) {
			t.Errorf("got %q; want %q", got.Envelope, want)
		}
	}
}

func TestReceiverRecovers(t *testing.T) {
	q := standardQueue().fill(1)
	denied := map[string]string{receiving: "AccessDenied", "GetQueueAttributes": "AccessDenied"}
	q.failCall = func(action string, _ request) string { return denied[action] }
	r := q.receiver(t, nil)
	intake := open(t, r)
	h := transporttest.WaitHealth(t, r, func(h transport.Health) bool { return h.Err != nil })
	if h.Connected || wait.Closed(r.Started()) || !strings.Contains(h.Err.Error(), "AccessDenied") {
		t.Errorf("a receiver that may not receive has started, or has the health %+v", h)
	}
	q.mu.Change(func() { delete(denied, receiving) })
	intake.Next(t)
	q.mu.Change(func() {
		if hidden := q.messages[0].hiddenUntil.Sub(q.clock.Now()); hidden != 30*time.Second {
			t.Errorf("the message is hidden for %v; want the default, as the queue's timeout cannot be read", hidden)
		}
	})
}

func TestAQueueWithLongPollingIsSoonReady(t *testing.T) {
	q := standardQueue()
	q.longPoll = 20
	r, err := sqs.NewReceiver(&url.URL{Host: q.name}, transport.Options{Logger: quiet})
	check(t, err)
	open(t, r)
	transporttest.WaitEvent(t, r, transport.Connected)
}

func TestCloseGivesUpALongPoll(t *testing.T) {
	q, ctx := standardQueue().fill(1), patient(t)
	r, err := sqs.NewReceiver(&url.URL{Host: q.name}, transport.Options{Clock: q.clock, Logger: quiet})
	check(t, err)
	open(t, r).Next(t).Ack()
	q.awaitEmpty(t)
	check(t, r.Close(ctx))
	if ctx.Err() != nil || q.count(receiving) != 1 {
		t.Errorf("Close ended with %v, and %d polls were answered; want the second to wait, and be given up", ctx.Err(), q.count(receiving))
	}
}
