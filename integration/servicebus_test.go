//go:build integration

package integration

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/messaging/azservicebus"
	azamqp "github.com/Azure/go-amqp"

	"github.com/bridgectl/bridgectl/clock"
	"github.com/bridgectl/bridgectl/transport"
	"github.com/bridgectl/bridgectl/transport/open"
	"github.com/bridgectl/bridgectl/transport/servicebus"
	"github.com/bridgectl/bridgectl/transport/transporttest"
)

// A serviceBus is the fake in servicebus/fake.js on a free loopback port, until the test ends.
type serviceBus struct {
	address  string
	log      brokerLog
	commands io.Writer
	entities atomic.Int64
}

func startServiceBus(t *testing.T, flags ...string) *serviceBus {
	t.Helper()
	node := need(t, "node")
	if _, err := os.Stat("servicebus/node_modules/rhea"); err != nil && os.Getenv("CI") != "true" {
		t.Skip("run npm ci in integration/servicebus")
	}
	b, cmd := new(serviceBus), exec.Command(node, append([]string{"servicebus/fake.js"}, flags...)...)
	cmd.Stdout, cmd.Stderr = &b.log, &b.log
	input, err := cmd.StdinPipe()
	must(t, err)
	must(t, cmd.Start())
	go func() {
		_ = cmd.Wait() // the log says why it ended
		b.log.end()
	}()
	t.Cleanup(func() {
		input.Close()
		<-b.log.ended.Done()
		if t.Failed() {
			log := b.log.String()
			t.Logf("the end of the fake's log:\n%s", log[max(len(log)-2000, 0):])
		}
	})
	b.log.await(t, "listening ")
	b.address, b.commands = "127.0.0.1:"+regexp.MustCompile(`listening (\d+)`).FindStringSubmatch(b.log.String())[1], input
	return b
}

// do runs one of the fake's commands.
func (b *serviceBus) do(t *testing.T, command string) {
	t.Helper()
	done := "done: " + command + "\n"
	before := b.count(done)
	fmt.Fprintln(b.commands, command)
	b.log.awaitTimes(t, done, before+1)
}

func (b *serviceBus) count(text string) int { return strings.Count(b.log.String(), text) }

// create makes a queue or, with subscriptions, a topic, and returns its name.
func (b *serviceBus) create(t *testing.T, lock time.Duration, subscriptions ...string) string {
	t.Helper()
	name := fmt.Sprintf("entity-%03d", b.entities.Add(1))
	b.do(t, strings.Join(append([]string{"create", name, fmt.Sprint(lock.Milliseconds())}, subscriptions...), " "))
	return name
}

// queue makes a queue whose locks outlast a test, and returns its name.
func (b *serviceBus) queue(t *testing.T) string { t.Helper(); return b.create(t, 5*time.Minute) }

// url returns an entity's URL, with parameters of the form name=value.
func (b *serviceBus) url(path string, params ...string) string {
	return "servicebus://k:dummy@" + b.address + "/" + path + "?" + strings.Join(append(params, "emulator=true"), "&")
}

func (b *serviceBus) connectionString() string {
	return "Endpoint=sb://" + b.address + ";SharedAccessKeyName=k;SharedAccessKey=dummy;UseDevelopmentEmulator=true"
}

func busChannel(t *testing.T, to, from string) transporttest.Channel {
	opts := open.Options{Logger: slog.New(slog.NewTextHandler(t.Output(), nil))}
	return transporttest.Channel{
		Sender: func() transport.Sender {
			s, err := open.Sender(to, opts)
			must(t, err)
			return s
		},
		Receiver: func() transport.Receiver {
			r, err := open.Receiver(from, opts)
			must(t, err)
			return r
		},
	}
}

func busSender(t *testing.T, url string) *servicebus.Sender {
	t.Helper()
	s, _ := busChannel(t, url, "").Sender().(*servicebus.Sender)
	must(t, s.Open(t.Context()))
	t.Cleanup(func() { _ = s.Close(context.Background()) })
	return s
}

func busReceiver(t *testing.T, url string, intake transport.Intake) *servicebus.Receiver {
	t.Helper()
	r, _ := busChannel(t, "", url).Receiver().(*servicebus.Receiver)
	must(t, r.Open(t.Context(), intake))
	t.Cleanup(func() { _ = r.Close(context.Background()) })
	return r
}

// busMessages have their IDs as their payloads.
func busMessages(ids ...string) (batch []transport.Envelope) {
	for _, id := range ids {
		batch = append(batch, transport.Envelope{ID: id, Payload: []byte(id)})
	}
	return batch
}

func busSend(t *testing.T, s transport.Sender, ids ...string) {
	t.Helper()
	must(t, errors.Join(s.Send(t.Context(), busMessages(ids...))...))
}

// busExpect acknowledges the next deliveries, which must have these IDs in any order.
func busExpect(t *testing.T, in *transporttest.Intake, ids ...string) {
	t.Helper()
	var got []string
	for range ids {
		d := in.Next(t)
		d.Ack()
		got = append(got, d.ID)
	}
	slices.Sort(got)
	if !slices.Equal(got, slices.Sorted(slices.Values(ids))) {
		t.Fatalf("%q arrived; want %q", got, ids)
	}
}

func busTraits(inOrder bool) transporttest.Traits {
	return transporttest.Traits{
		KeepsSubject: true, KeepsOrder: inOrder, Redelivers: true, KeepsWhileClosed: true,
		Impossible: &transport.Envelope{Payload: make([]byte, 101<<20)}, // over any tier's limit
	}
}

func TestServiceBusConformance(t *testing.T) {
	for name, c := range map[string]struct{ topic, inOrder bool }{"Queue": {}, "Subscription": {topic: true}, "InOrder": {inOrder: true}} {
		t.Run(name, func(t *testing.T) {
			b := startServiceBus(t)
			transporttest.Run(t, busTraits(c.inOrder), func(t *testing.T) transporttest.Channel {
				if c.topic {
					topic := b.create(t, 5*time.Minute, "other", "ours")
					return busChannel(t, b.url(topic), b.url(topic+"/subscriptions/ours"))
				}
				queue := b.queue(t)
				if c.inOrder {
					return busChannel(t, b.url(queue), b.url(queue, "prefetch=1"))
				}
				return busChannel(t, b.url(queue), b.url(queue))
			})
		})
	}
}

func TestServiceBusRealNamespace(t *testing.T) {
	connectionString, queue := os.Getenv("SERVICEBUS_TEST_CONNECTION_STRING"), os.Getenv("SERVICEBUS_TEST_QUEUE")
	if connectionString == "" || queue == "" {
		t.Skip("set SERVICEBUS_TEST_CONNECTION_STRING and SERVICEBUS_TEST_QUEUE, a queue that this may empty")
	}
	t.Setenv(servicebus.ConnectionStringVariable, connectionString)
	transporttest.Run(t, busTraits(false), func(t *testing.T) transporttest.Channel {
		emptyBusQueue(t, connectionString, queue)
		return busChannel(t, "servicebus:///"+queue, "servicebus:///"+queue)
	})
}

func emptyBusQueue(t *testing.T, connectionString, queue string) {
	ctx, cancel := clock.Real{}.WithTimeout(t.Context(), 6*time.Minute) // for a lock to expire
	defer cancel()
	client, err := azservicebus.NewClientFromConnectionString(connectionString, nil)
	must(t, err)
	defer client.Close(ctx)
	r, err := client.NewReceiverForQueue(queue, nil)
	must(t, err)
	for {
		left, err := r.PeekMessages(ctx, 1, &azservicebus.PeekMessagesOptions{FromSequenceNumber: new(int64(0))})
		must(t, err)
		if len(left) == 0 {
			return
		}
		left, err = r.ReceiveMessages(ctx, 1, nil)
		must(t, err)
		for _, m := range left {
			must(t, r.CompleteMessage(ctx, m, nil))
		}
	}
}

func TestServiceBusTLS(t *testing.T) {
	files := transporttest.NewTLSFiles(t)
	b, in := startServiceBus(t, "--cert", files.Cert, "--key", files.Key), new(transporttest.Intake)
	url := "servicebus://k:dummy@" + b.address + "/" + b.queue(t)
	busSend(t, busSender(t, url+"?"+files.Params()), "one")
	busReceiver(t, url+"?"+files.Params(), in)
	busExpect(t, in, "one")

	h := transporttest.WaitHealth(t, busSender(t, url), func(h transport.Health) bool { return h.Connected || h.Err != nil })
	if !strings.Contains(fmt.Sprint(h.Err), "certificate") {
		t.Errorf("without the authority, the health is %+v", h)
	}
}

func TestServiceBusHealthSaysWhatIsWrong(t *testing.T) {
	b := startServiceBus(t)
	for want, url := range map[string]string{
		"no entity absent": b.url("absent"),
		"unauthorized":     strings.Replace(b.url(b.queue(t)), "dummy", "s3cret", 1),
	} {
		for _, s := range []transport.Session{busSender(t, url), busReceiver(t, url, new(transporttest.Intake))} {
			h := transporttest.WaitHealth(t, s, func(h transport.Health) bool { return h.Connected || h.Err != nil })
			if text := fmt.Sprint(h.Err); !strings.Contains(text, want) || strings.Contains(text, "s3cret") {
				t.Errorf("a %T has the health %+v; want %q", s, h, want)
			}
		}
	}
}

func TestServiceBusFakeLocksExpire(t *testing.T) {
	b := startServiceBus(t)
	queue := b.create(t, 100*time.Millisecond)
	busSend(t, busSender(t, b.url(queue)), "one")
	client, err := azservicebus.NewClientFromConnectionString(b.connectionString(), nil)
	must(t, err)
	defer client.Close(t.Context())
	r, err := client.NewReceiverForQueue(queue, nil)
	must(t, err)
	for range 2 {
		if got, err := r.ReceiveMessages(t.Context(), 1, nil); len(got) != 1 || got[0].MessageID != "one" {
			t.Fatalf("got %v, %v", got, err)
		}
	}
}

// busRoute runs a route until the test ends.
func busRoute(t *testing.T, from, steps, to string) (bridge *invocation, store string) {
	t.Helper()
	dir := t.TempDir()
	write(t, dir, "routes.yaml", fmt.Sprintf("routes: [{id: bus, concurrency: 4, from: %q, steps: [%s], to: %q}]", from, steps, to))
	store = filepath.Join(dir, "bridge.db")
	return startBridgectl(t, "run", filepath.Join(dir, "routes.yaml"), "--store", store), store
}

func stopBusRoute(t *testing.T, bridge *invocation) {
	t.Helper()
	bridge.signal(t, syscall.SIGTERM)
	if bridge.wait() != 0 {
		t.Fatalf("the bridge failed:\n%s", &bridge.stderr)
	}
}

func TestServiceBusSlowStepYieldsOneDelivery(t *testing.T) {
	t.Parallel()
	const lock = 4 * time.Second
	b, in := startServiceBus(t), new(transporttest.Intake)
	from, to := b.create(t, lock), b.queue(t)
	busSend(t, busSender(t, b.url(from)), "one")
	bridge, _ := busRoute(t, b.url(from), fmt.Sprintf("{delay: %v}", 3*lock), b.url(to))
	busReceiver(t, b.url(to), in)
	busExpect(t, in, "one")
	b.log.await(t, "completed "+from)
	stopBusRoute(t, bridge)
	if b.count("delivered "+from) != 1 || b.count("accepted "+to) != 1 {
		t.Error("the message was not delivered once and sent once")
	}
}

func TestServiceBusLocksOutlastAFullIntakeAndADrop(t *testing.T) {
	t.Parallel()
	b, in := startServiceBus(t), new(transporttest.Intake)
	queue, ids, full := b.create(t, 5*time.Second), numbered("m", 8), blockedIntake{in, make(chan struct{})}
	busSend(t, busSender(t, b.url(queue)), ids...)
	r := busReceiver(t, b.url(queue, "prefetch=8"), full)
	b.log.await(t, "renewed ")
	b.do(t, "drop")
	transporttest.WaitEvent(t, r, transport.Disconnected)
	b.log.awaitTimes(t, "renewed "+queue+" 1\n", 5) // three make a lock period
	close(full.released)
	busExpect(t, in, ids...)
	b.log.awaitTimes(t, "completed ", len(ids))
	if n := b.count("expired "); n != 0 {
		t.Errorf("%d locks expired", n)
	}
}

func TestServiceBusReconnects(t *testing.T) {
	b, in := startServiceBus(t), new(transporttest.Intake)
	queue := b.queue(t)
	s, r := busSender(t, b.url(queue)), busReceiver(t, b.url(queue), in)
	const drops = 3
	for i := range drops {
		busSend(t, s, "held")
		held := in.Next(t)
		b.do(t, "drop")
		for _, session := range []transport.Session{s, r} { // the sender is idle
			if e := transporttest.WaitEvent(t, session, transport.Disconnected); e.Connected || e.Err == nil {
				t.Errorf("a %T lost its connection with the health %+v", session, e.Health)
			}
			transporttest.WaitEvent(t, session, transport.Connected)
		}
		if h := r.Health(t.Context()); !h.Subscribed || !h.HasTopic(queue) || h.Err != nil {
			t.Errorf("the receiver has the health %+v", h)
		}
		held.Ack()
		b.log.awaitTimes(t, "completed ", i+1)
	}
	if n := b.count("\nconnected"); n != 2*(drops+1) {
		t.Errorf("two ends made %d connections over %d drops", n, drops)
	}
}

func TestServiceBusLostLockBringsTheMessageAgain(t *testing.T) {
	b, in := startServiceBus(t), new(transporttest.Intake)
	queue := b.queue(t)
	busSend(t, busSender(t, b.url(queue)), "one")
	r := busReceiver(t, b.url(queue), in)
	stale := in.Next(t)
	b.do(t, "expire "+queue)
	stale.Ack()
	in.Next(t)
	must(t, r.Close(t.Context()))
	b.log.await(t, "abandoned ")
	if b.count("completed ") != 0 {
		t.Error("the stale acknowledgement settled the second delivery")
	}
}

func TestServiceBusSilenceHangsNothing(t *testing.T) {
	b, in := startServiceBus(t), new(transporttest.Intake)
	queue := b.queue(t)
	s, r := busSender(t, b.url(queue, "timeout=3s")), busReceiver(t, b.url(queue, "timeout=1h"), in)
	busSend(t, s, "acked", "held")
	d := in.Next(t)
	b.do(t, "silence")
	d.Ack()
	if errs := s.Send(t.Context(), busMessages("unheard")); errs == nil || transport.IsPermanent(errs[0]) {
		t.Errorf("the outcome is %v; want a transient error", errs)
	}
	ctx, cancel := clock.Real{}.WithTimeout(t.Context(), time.Second)
	defer cancel()
	must(t, errors.Join(r.Close(ctx), s.Close(ctx)))
}

func TestServiceBusBatches(t *testing.T) {
	b := startServiceBus(t)
	queue := b.queue(t)
	s, large := busSender(t, b.url(queue)), transport.Envelope{Payload: make([]byte, 100<<10)}
	busSend(t, s, numbered("m", 100)...)
	must(t, errors.Join(s.Send(t.Context(), slices.Repeat([]transport.Envelope{large}, 5))...))
	inSession := func(id string) transport.Envelope {
		return transport.Envelope{Headers: map[string]string{servicebus.SessionHeader: id}}
	}
	must(t, errors.Join(s.Send(t.Context(), []transport.Envelope{inSession("a"), inSession("a"), inSession("a"), inSession("b")})...))

	// An intake that takes nothing shows what one call fetches.
	busReceiver(t, b.url(queue, "prefetch=32"), blockedIntake{released: make(chan struct{})})
	b.log.await(t, "delivered "+queue+" 32\n")
	var sizes []string
	for _, m := range regexp.MustCompile(`accepted \S+ (\d+)`).FindAllStringSubmatch(b.log.String(), -1) {
		sizes = append(sizes, m[1])
	}
	if got, want := strings.Join(sizes, " "), "100 2 2 1 3 1"; got != want {
		t.Errorf("the batches had the sizes %s; want %s", got, want)
	}
}

func TestServiceBusRefusals(t *testing.T) {
	b := startServiceBus(t)
	for condition, want := range map[string]string{
		"amqp:link:message-size-exceeded":     "sent permanent sent",
		"com.microsoft:argument-error":        "sent permanent sent",
		"com.microsoft:argument-out-of-range": "sent permanent sent",
		"amqp:not-allowed":                    "sent suspect suspect",
		"amqp:internal-error":                 "sent suspect suspect",
		"amqp:resource-limit-exceeded":        "transient transient transient",
		"com.microsoft:server-busy":           "transient transient transient",
	} {
		queue := b.queue(t)
		b.do(t, "refuse "+queue+" "+condition+" poison")
		s := busSender(t, b.url(queue))
		errs := s.Send(t.Context(), busMessages("before", "poison", "after"))
		var got []string
		for _, err := range errs {
			switch {
			case err == nil:
				got = append(got, "sent")
			case transport.IsPermanent(err):
				got = append(got, "permanent")
			case transport.IsSuspect(err):
				got = append(got, "suspect")
			default:
				got = append(got, "transient")
			}
		}
		if strings.Join(got, " ") != want || !strings.Contains(errs[1].Error(), condition) {
			t.Errorf("%s: the outcomes are %s %v; want %s", condition, got, errs, want)
		}
		busSend(t, s, "later")
	}
}

func TestServiceBusImpossibleMessagesAreDeadLettered(t *testing.T) {
	b, in := startServiceBus(t), new(transporttest.Intake)
	from, to := b.queue(t), b.queue(t)
	batch := busMessages("large", "wide", "fine")
	batch[0].Payload, batch[1].Payload = make([]byte, 200<<10), make([]byte, 20<<10)
	must(t, errors.Join(busSender(t, b.url(from)).Send(t.Context(), batch)...))
	bridge, store := busRoute(t, b.url(from), `{transform: text + text}, {set_header: {note: {expr: 'id == "wide" ? text : ""'}}}`, b.url(to))
	busReceiver(t, b.url(to), in)
	busExpect(t, in, "fine")
	b.log.awaitTimes(t, "completed "+from, 3)
	stopBusRoute(t, bridge)

	list := startBridgectl(t, "dlq", "list", "--store", store)
	list.wait()
	for _, reason := range []string{"too large", `the header "note"`} {
		if strings.Count(list.stdout.String(), reason) != 1 {
			t.Errorf("want one dead letter with the reason %q:\n%s%s", reason, &list.stdout, &list.stderr)
		}
	}
}

func TestServiceBusForeignMessages(t *testing.T) {
	b, in := startServiceBus(t), new(transporttest.Intake)
	queue := b.queue(t)
	client, err := azservicebus.NewClientFromConnectionString(b.connectionString(), nil)
	must(t, err)
	defer client.Close(t.Context())
	producer, err := client.NewSender(queue, nil)
	must(t, err)

	// The SDK would panic at this one.
	must(t, producer.SendMessage(t.Context(), &azservicebus.Message{ApplicationProperties: map[string]any{"DeadLetterReason": 7}}, nil))
	busReceiver(t, b.url(queue), in)
	if d := in.Next(t); d.Headers["DeadLetterReason"] != "7" {
		t.Errorf("got %q", d.Envelope)
	}

	type body = azservicebus.AMQPAnnotatedMessageBody
	for _, c := range []struct {
		id              any
		body            body
		wantID, payload string
	}{
		{"text", body{Value: "grüße"}, "text", "grüße"},
		{uint64(7), body{Value: []byte{0, 255}}, "7", "\x00\xff"},
		{azamqp.UUID{15: 1}, body{Value: map[string]any{"n": int64(1<<53 + 1)}}, "00000000-0000-0000-0000-000000000001", `{"n":9007199254740993}`},
		{[]byte{255, 1}, body{Sequence: [][]any{{"a", 1}, {true}}}, "ff01", `["a",1,true]`},
		{"parts", body{Data: [][]byte{[]byte("ab"), []byte("cd")}}, "parts", "abcd"},
	} {
		m := &azservicebus.AMQPAnnotatedMessage{Properties: &azservicebus.AMQPAnnotatedMessageProperties{MessageID: c.id}, Body: c.body}
		must(t, producer.SendAMQPAnnotatedMessage(t.Context(), m, nil))
		if d := in.Next(t); d.ID != c.wantID || string(d.Payload) != c.payload || d.Subject != queue {
			t.Errorf("got %q; want the ID %q and the payload %q", d.Envelope, c.wantID, c.payload)
		}
	}
}

func TestServiceBusDotNetProperties(t *testing.T) {
	b, in := startServiceBus(t), new(transporttest.Intake)
	from, to := b.queue(t), b.queue(t)
	b.do(t, "dotnet "+from)
	busSend(t, busSender(t, b.url(from)), "next")
	bridge, _ := busRoute(t, b.url(from), "", b.url(to))
	busReceiver(t, b.url(to), in)
	d := in.Next(t)
	if d.ID == "next" {
		d = in.Next(t)
	}
	for name, want := range map[string]string{"price": "19.99", "grade": "é", "link": "https://example.com/a", "at": "1970-01-01T00:00:00Z"} {
		if d.Headers[name] != want || len(d.Payload) != 100_000 {
			t.Errorf("%s is %q, with a payload of %d bytes; want %q", name, d.Headers[name], len(d.Payload), want)
		}
	}
	b.log.awaitTimes(t, "completed "+from, 2)
	stopBusRoute(t, bridge)
	if log := bridge.stderr.String(); strings.Contains(log, "WARN") {
		t.Error(log)
	}
}

func TestServiceBusStoresWhatHasComeBack(t *testing.T) {
	b, s, h := startServiceBus(t), newSite(t), startWebhook(t, http.StatusServiceUnavailable)
	from := b.url(b.queue(t))
	produce(t, from, "held")
	stop := s.run("--from", from, "--to", h.url, "--shutdown-timeout", "500ms")
	h.log.await(t, "held")
	stop()
	s.run("--from", from, "--to", h.url)
	b.log.await(t, "completed ")
	h.status.Store(http.StatusOK)
	h.accepts(t, "", "held")
}

func TestServiceBusThroughTheCommands(t *testing.T) {
	b := startServiceBus(t)
	t.Setenv(servicebus.ConnectionStringVariable, b.connectionString())
	from, topic := "servicebus:///"+b.queue(t), b.create(t, 5*time.Minute, "tester")
	bridge, _ := busRoute(t, from, "", b.url(topic))
	o := startTest(t, "--send", from, "--receive", b.url(topic+"/subscriptions/tester"), "--count", "1000", "--timeout", "1m").expect(t, "pass")
	stopBusRoute(t, bridge)
	if o.Counts.Sent != 1000 || o.Counts.Duplicated != 0 {
		t.Errorf("the counts are %+v", o.Counts)
	}
	if log := bridge.stderr.String(); strings.Contains(log, "dummy") || strings.Contains(log, "WARN") {
		t.Errorf("the bridge's log has the key or a warning:\n%s", log)
	}
}
