package nats_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	client "github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/bridgectl/bridgectl/clock/clocktest"
	"github.com/bridgectl/bridgectl/internal/check"
	"github.com/bridgectl/bridgectl/transport"
	"github.com/bridgectl/bridgectl/transport/transporttest"
)

func TestClearErrors(t *testing.T) {
	r := newRig(t, orders, jetstream.StreamConfig{Name: "JOBS", Subjects: []string{"jobs.new"}, Retention: jetstream.WorkQueuePolicy})
	for _, config := range []jetstream.ConsumerConfig{
		{Durable: "other", FilterSubject: "orders.eu"},
		{Durable: "all", FilterSubject: "orders.>", AckPolicy: jetstream.AckAllPolicy},
		{Durable: "thrice", FilterSubject: "orders.>", MaxDeliver: 3},
		{Durable: "heads", FilterSubject: "orders.>", HeadersOnly: true},
	} {
		_, err := r.js.CreateConsumer(r.ctx, "ORDERS", config)
		check.NoError(t, err)
	}
	for rest, want := range map[string]string{
		"invoices.>":               `no stream holds the subject "invoices.>"`,
		"*.new":                    "the streams JOBS, ORDERS each hold a part",
		"orders.>?stream=NONE":     "the stream NONE",
		"orders.>?consumer=other":  `it reads ["orders.eu"]`,
		"orders.>?consumer=all":    "must be explicit",
		"orders.>?consumer=thrice": "max_deliver",
		"orders.>?consumer=heads":  "no payloads",
	} {
		check.Error(t, r.failure(r.open(r.url(rest), new(transporttest.Intake))), want)
	}
	check.Error(t, r.failure(r.sender(r.url("invoices.new"))), "no stream holds")
	r.opts.Ephemeral = true
	check.Error(t, r.failure(r.open(r.url("jobs.new"), new(transporttest.Intake))), "is a work queue")

	plain := startServer(t, server.Options{})
	check.Error(t, plain.failure(plain.sender(plain.url("orders.new"))), "jetstream=false")
}

func TestWhatWasHeldComesFirstAfterABreak(t *testing.T) {
	r := newRig(t, orders)
	r.publish(1, 20)
	receiver, intake := r.receiver(r.url("orders.>?ack_wait=1h"))
	first := r.expect(intake, 1, 20)
	r.disconnect()
	transporttest.WaitEvent(t, receiver, transport.Disconnected)
	first[0].Ack() // which is of a connection that has ended
	r.publish(21, 30)
	again := r.expect(intake, 1, 30)
	check.Equal(t, "the ID of a copy", again[0].ID, first[0].ID)
}

func TestHeldMessagesAreKeptInProgress(t *testing.T) {
	r, fake := newRig(t, orders), clocktest.NewFake()
	r.opts.Clock = fake
	signs, err := r.raw.SubscribeSync("$JS.ACK.>")
	check.NoError(t, err)
	r.publish(1, 2)
	_, intake := r.receiver(r.url("orders.>?ack_wait=1h&timeout=24h"))
	r.expect(intake, 1, 2)[0].Ack()
	next := func() string {
		m, err := signs.NextMsgWithContext(r.ctx)
		check.NoError(t, err)
		meta, err := (&client.Msg{Reply: m.Subject, Sub: signs}).Metadata()
		check.NoError(t, err)
		return fmt.Sprint(meta.Sequence.Stream, string(m.Data))
	}
	check.Equal(t, "the first sign", next(), "1")
	check.NoError(t, fake.WaitForTimers(r.ctx, 3)) // the request's, the pressure's and the renewal's
	fake.Advance(21 * time.Minute)
	check.Equal(t, "the second sign", next(), "2+WPI")
}

func TestCloseGivesHeldMessagesToOtherReaders(t *testing.T) {
	r := newRig(t, orders)
	r.publish(1, 2)
	one, intake := r.receiver(r.url("orders.>?ack_wait=1h"))
	r.expect(intake, 1, 2)[1].Ack()
	consumer, err := r.js.Consumer(r.ctx, "ORDERS", "bridgectl-orders")
	check.NoError(t, errors.Join(err, one.Close(r.ctx)))
	m, err := consumer.Next(jetstream.FetchContext(r.ctx))
	check.NoError(t, err)
	check.Equal(t, "what was given back", string(m.Data()), "1")
}

func TestMessagesLargerThanARequest(t *testing.T) {
	r := startServer(t, server.Options{JetStream: true, MaxPayload: 8 << 20})
	r.connect()
	r.addStream(orders)
	sizes := []int{3 << 20, 3 << 20, 5 << 20, 1}
	for _, size := range sizes {
		_, err := r.js.Publish(r.ctx, "orders.new", make([]byte, size))
		check.NoError(t, err)
	}
	_, intake := r.receiver(r.url("orders.>"))
	for _, size := range sizes {
		check.Equal(t, "the size", len(intake.Next(t).Payload), size)
	}
}

func TestGaps(t *testing.T) {
	for name, c := range map[string]struct {
		stream jetstream.StreamConfig
		gaps   int64
	}{
		"over the limit":   {jetstream.StreamConfig{MaxMsgs: 5}, 1},
		"within the limit": {jetstream.StreamConfig{MaxMsgs: 10}, 0},
		"a work queue":     {jetstream.StreamConfig{Retention: jetstream.WorkQueuePolicy}, 0},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, c.stream)
			r.publish(1, 12) // what is gone before a route's first start was never its own
			receiver, intake := r.receiver(r.url("orders.>"))
			for _, d := range r.expect(intake, int(r.stream().State.FirstSeq), 12) {
				d.Ack()
			}
			check.NoError(t, receiver.Close(r.ctx))
			check.Equal(t, "the gaps at first", receiver.Capabilities().Gaps(), 0)

			r.publish(13, 22)
			receiver, intake = r.receiver(r.url("orders.>"))
			r.expect(intake, 13+5*int(c.gaps), 22)
			check.Equal(t, "the gaps", receiver.Capabilities().Gaps(), c.gaps)
			check.Equal(t, "errors in the log", int64(strings.Count(r.log.String(), "removed=5")), c.gaps)
		})
	}
}

func TestARecorderStartsAtThePresentAndLeavesNothing(t *testing.T) {
	r := newRig(t, orders)
	r.opts.Ephemeral = true
	r.publish(1, 2)
	receiver, intake := r.receiver(r.url("orders.>"))
	r.publish(3, 4)
	r.expect(intake, 3, 4)
	check.NoError(t, receiver.Close(r.ctx))
	check.Equal(t, "the consumers", r.stream().State.Consumers, 0)
}

// A stuckIntake takes nothing.
type stuckIntake struct{ transporttest.Intake }

func (*stuckIntake) Deliver(ctx context.Context, _ transport.Delivery) error {
	<-ctx.Done()
	return ctx.Err()
}

func TestASlowPlainSubscriberCountsAGap(t *testing.T) {
	r := newRig(t)
	receiver := r.open(r.url("orders.>?jetstream=false&buffer=64KiB"), new(stuckIntake))
	transporttest.WaitHealth(t, receiver, subscribed)
	for range 100 {
		check.NoError(t, r.raw.Publish("orders.new", bytes.Repeat([]byte("x"), 1000)))
	}
	r.awaitLog("slow consumer")
	check.Equal(t, "the gaps", receiver.Capabilities().Gaps(), 1)
	check.Equal(t, "the pressure", receiver.Capabilities().Pressure(), transport.WillDiscard)
}

func TestOthersHeaders(t *testing.T) {
	r := newRig(t)
	_, intake := r.receiver(r.url("orders.>?jetstream=false"))
	socket, err := net.Dial("tcp", r.server.Addr().String())
	check.NoError(t, err)
	defer socket.Close()
	fmt.Fprint(socket, "CONNECT {\"headers\":true,\"verbose\":false}\r\n")
	for _, lines := range []string{"Nats-Msg-Id: m1\r\ntag: a\r\ntag: b", "no colon"} {
		head := "NATS/1.0\r\n" + lines + "\r\n\r\n"
		fmt.Fprintf(socket, "HPUB orders.new %d %d\r\n%sx\r\n", len(head), len(head)+1, head)
	}
	d := intake.Next(t)
	check.Equal(t, "the ID", d.ID, "m1")
	check.Equal(t, "a repeated header", d.Headers["tag"], "a, b")
	check.Error(t, intake.Next(t).Err, "malformed")
}

func (r *rig) awaitLog(text string) {
	r.Helper()
	check.NoError(r, r.log.Changed().Until(r.ctx, func() bool { return strings.Contains(r.log.String(), text) }))
}

// The stream removes a message while the consumer is paused, and a request is open.
func TestGapBetweenTwoDeliveries(t *testing.T) {
	for name, c := range map[string]struct {
		stream    jetstream.StreamConfig
		filter    string
		ephemeral bool
	}{
		"a route":                           {jetstream.StreamConfig{MaxMsgsPerSubject: 1}, "orders.>", false},
		"a recorder of a part of a stream":  {jetstream.StreamConfig{MaxMsgsPerSubject: 1}, "orders.new", true},
		"a stream that has outrun a reader": {jetstream.StreamConfig{MaxMsgs: 1}, "orders.new", false},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, c.stream)
			r.opts.Ephemeral = c.ephemeral
			if c.stream.MaxMsgsPerSubject > 0 {
				_, err := r.js.Publish(r.ctx, "orders.old", []byte("0")) // which keeps the stream's start in its place
				check.NoError(t, err)
			}
			receiver, intake := r.receiver(r.url(c.filter))
			if c.filter == "orders.>" {
				r.expect(intake, 0, 0)
			}
			r.publish(1, 1)
			r.expect(intake, 1, 1)
			stream, err := r.js.Stream(r.ctx, "ORDERS")
			check.NoError(t, err)
			consumer := <-stream.ConsumerNames(r.ctx).Name()
			_, err = stream.PauseConsumer(r.ctx, consumer, time.Now().Add(time.Hour))
			check.NoError(t, err)
			r.publish(2, 3)
			_, err = stream.ResumeConsumer(r.ctx, consumer)
			check.NoError(t, err)
			r.expect(intake, 3, 3)
			r.awaitLog("removed=1")
			check.Equal(t, "the gaps", receiver.Capabilities().Gaps(), 1)
		})
	}
}

func TestAConsumerThatIsGoneIsAGap(t *testing.T) {
	r := newRig(t, jetstream.StreamConfig{Retention: jetstream.InterestPolicy})
	var names sync.Map
	r.opts.Remember = func(_ context.Context, name string) bool {
		_, known := names.LoadOrStore(name, true)
		return known
	}
	run := func(n int) (gaps int64) {
		receiver, intake := r.receiver(r.url("orders.>"))
		r.publish(n, n)
		r.expect(intake, n, n)[0].Ack()
		check.NoError(t, receiver.Close(r.ctx))
		return receiver.Capabilities().Gaps()
	}
	check.Equal(t, "the gaps at the first start", run(1), 0)
	check.Equal(t, "the gaps at the second", run(2), 0)
	check.NoError(t, r.js.DeleteConsumer(r.ctx, "ORDERS", "bridgectl-orders"))
	r.publish(3, 3) // in which nobody has an interest
	check.Equal(t, "the gaps after the deletion", run(4), 1)
	check.Equal(t, "the gaps after that", run(5), 0)
}

func TestAStreamThatIsDeletedUnderARouteIsAGap(t *testing.T) {
	r := newRig(t)
	receiver, intake := r.receiver(r.url("orders.>?declare=ORDERS"))
	r.publish(1, 1)
	r.expect(intake, 1, 1)
	check.NoError(t, r.js.DeleteStream(r.ctx, "ORDERS"))
	r.awaitLog("the consumer was gone")
	r.publish(2, 2)
	r.expect(intake, 2, 2)
	check.Equal(t, "the gaps", receiver.Capabilities().Gaps(), 1)
}

func TestOtherSubjectsAreNoGap(t *testing.T) {
	r, fake := newRig(t, jetstream.StreamConfig{MaxMsgs: 100}), clocktest.NewFake()
	r.opts.Clock = fake
	receiver, intake := r.receiver(r.url("orders.new"))
	r.publish(1, 1)
	_, err := r.js.Publish(r.ctx, "orders.other", nil)
	check.NoError(t, err)
	r.publish(2, 2)
	r.expect(intake, 1, 2)
	check.NoError(t, fake.WaitForTimers(r.ctx, 4)) // the fourth is the pause after a look at the skip
	check.Equal(t, "the gaps", receiver.Capabilities().Gaps(), 0)
}
