//go:build integration

package integration

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/bridgectl/bridgectl/clock"
	"github.com/bridgectl/bridgectl/testcontent"
	"github.com/bridgectl/bridgectl/transport"
	"github.com/bridgectl/bridgectl/transport/open"
	"github.com/bridgectl/bridgectl/transport/transporttest"
)

// matrixMessages have only what the manual says that every transport carries.
func matrixMessages() []transport.Envelope {
	awkward := map[string]string{
		testcontent.TIDHeader: "t-1", transport.CorrelationHeader: "request 7", "empty": "", "text": `Grüße, "世界" 100% a=b&c`,
		"aws.reserved": "x", "two..dots": "x", "odd!name~": "x", "long": strings.Repeat("x", 2000),
	}
	for i := range 12 {
		awkward[fmt.Sprint("filler-", i)] = fmt.Sprint(i)
	}
	everyByte := make([]byte, 256)
	for i := range everyByte {
		everyByte[i] = byte(i)
	}
	return []transport.Envelope{
		{ID: "json", Payload: []byte(`{"big": 9007199254740993}`), Headers: awkward},
		{ID: "text ü/%20", Payload: []byte("one\r\n\ndata: two\n")},
		{ID: "binary", Payload: everyByte, Headers: awkward},
		{ID: "empty"},
		{ID: strings.Repeat("i", 256), Payload: []byte(`{"x-bridge.base64":"AA=="}`)},
	}
}

// TestMatrix runs a route from each transport to each, through the real binary.
func TestMatrix(t *testing.T) {
	sqs, mqtt, rabbit, bus := startMoto(t), startMosquitto(t), startRabbitMQ(t), startServiceBus(t)
	nats := startNATS(t)
	channels := map[string]func(*testing.T) string{
		"http":       func(t *testing.T) string { return "http://127.0.0.1:" + freePorts(t)[0] + "/in" },
		"sse":        func(t *testing.T) string { return "sse://127.0.0.1:" + freePorts(t)[0] + "/events" },
		"file":       func(t *testing.T) string { return "file:" + filepath.Join(t.TempDir(), "messages.jsonl") },
		"mqtt":       func(*testing.T) string { return mqtt.url(rand.Text()) },
		"mqtt311":    func(*testing.T) string { return mqtt.url(rand.Text() + version311) },
		"amqp":       func(t *testing.T) string { return rabbit.url(rabbit.queue(t, nil)) },
		"nats":       func(*testing.T) string { return nats.newStream() },
		"kafka":      func(t *testing.T) string { return startKafka(t).url("in") },
		"sqs":        func(t *testing.T) string { return sqs.queue(t, "").url("").String() },
		"servicebus": func(t *testing.T) string { return bus.url(bus.queue(t)) },
	}
	names := slices.Sorted(maps.Keys(channels))
	for _, from := range names {
		for _, to := range names {
			t.Run(from+" to "+to, func(t *testing.T) { carryAcross(t, channels[from](t), channels[to](t)) })
		}
	}
}

func carryAcross(t *testing.T, from, to string) {
	ctx, cancel := clock.Real{}.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	opts := open.Options{Logger: slog.New(slog.DiscardHandler), Ephemeral: true}
	sender, receiver := orFatal(open.Sender(from, opts))(t), orFatal(open.Receiver(to, opts))(t)
	var intake transporttest.Intake
	must(t, errors.Join(sender.Open(ctx), receiver.Open(ctx, &intake)))
	defer sender.Close(ctx)
	defer receiver.Close(ctx)
	defer intake.Stop()

	bridge := startBridgectl(t, "run", "--from", from, "--to", to, "--store", filepath.Join(t.TempDir(), "bridge.db"))
	bridge.stderr.await(t, "msg=ready")
	if s, ok := receiver.(transport.Session); ok {
		transporttest.WaitHealth(t, s, func(h transport.Health) bool { return h.Subscribed })
	}
	messages, sent := matrixMessages(), make(chan error, 1)
	go func() { sent <- sendAll(ctx, sender, messages) }() // over HTTP, a send waits for its delivery

	bare := transport.CapabilitiesOf(sender).NoHeaders || transport.CapabilitiesOf(receiver).NoHeaders
	for _, want := range messages {
		got, err := intake.Take(ctx)
		if err != nil {
			t.Fatalf("%.20s did not arrive: %v\n%s", want.ID, err, &bridge.stderr)
		}
		got.Ack()
		if bare {
			want.ID, want.Headers = got.ID, nil
		}
		if got.ID != want.ID || !bytes.Equal(got.Payload, want.Payload) {
			t.Errorf("got %q with %q; want %q with %q", got.ID, got.Payload, want.ID, want.Payload)
		}
		for name, value := range want.Headers {
			if arrived, ok := got.Headers[name]; !ok || arrived != value {
				t.Errorf("%s: the header %q is %.40q (there: %t); want %.40q", want.ID, name, arrived, ok, value)
			}
		}
	}
	must(t, <-sent)
}

func sendAll(ctx context.Context, s transport.Sender, messages []transport.Envelope) error {
	for batch := range slices.Chunk(messages, s.Window()) {
		if err := errors.Join(s.Send(ctx, batch)...); err != nil {
			return err
		}
	}
	return nil
}
