//go:build integration

package integration

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	amqp "github.com/rabbitmq/amqp091-go"

	"github.com/bridgectl/bridgectl/clock/clocktest"
	"github.com/bridgectl/bridgectl/internal/urltext"
	"github.com/bridgectl/bridgectl/transport"
	bridgeamqp "github.com/bridgectl/bridgectl/transport/amqp"
	"github.com/bridgectl/bridgectl/transport/transporttest"
)

const rabbitLimit = 1 << 20 // on a message's size

func TestAMQP(t *testing.T) {
	r := startRabbitMQ(t, fmt.Sprint("max_message_size = ", rabbitLimit))
	for name, test := range map[string]func(*testing.T){
		"Conformance":       r.conformance,
		"RefusedConnection": r.refusedConnection,
		"Unroutable":        r.unroutable,
		"TargetGone":        r.targetGone,
		"SourceGone":        r.sourceGone,
		"FullQueue":         r.fullQueue,
		"Impossible":        r.impossible,
		"OddButPossible":    r.oddButPossible,
		"NeverRequeued":     r.neverRequeued,
		"NoConfirm":         r.noConfirm,
		"SlowLine":          r.slowLine,
		"BlockedRoute":      r.blockedRoute,
		"ForeignHeaders":    r.foreignHeaders,
		"ForeignMessage":    r.foreignMessage,
		"Restarts":          r.restarts,
		"LargeHeaders":      r.headersBeyondTheLibrary,
		"Stream":            r.streamIsRefused,
		"KeepsTypes":        r.keepsTypes,
		"FormerRoute":       r.formerRoute,
		"RecordLeavesNone":  r.recordLeavesNoQueue,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t)
		})
	}
}

func TestRabbitMQRenamesTopics(t *testing.T) {
	need(t, "rabbitmq-server")
	startTest(t, "testdata/rabbitmq/subjects.yaml").expect(t, "pass")
}

func TestAMQPLosesNothing(t *testing.T) {
	need(t, "rabbitmq-server")
	o := startTest(t, "testdata/rabbitmq/faults.yaml").expect(t, "pass")
	t.Logf("%+v, %d not owed", o.Counts, o.NotOwed)
	if len(o.Faults) != 12 || o.NotOwed > o.Counts.Sent/4 {
		t.Errorf("with %d faults and %d failed sends, the run proves little", len(o.Faults), o.NotOwed)
	}
}

func TestAMQPMemoryAlarm(t *testing.T) {
	r, log, fake := startRabbitMQ(t, "vm_memory_high_watermark.absolute = 1MB"), new(brokerLog), clocktest.NewFake()
	s := amqpTarget(t, r.url("q?declare=classic&heartbeat=1h"), transport.Options{Clock: fake, Logger: slog.New(slog.NewTextHandler(log, nil))})
	outcome := make(chan error)
	go func() { outcome <- transport.Send(t.Context(), s, reading) }()
	log.await(t, "low on memory")
	fake.Advance(30 * time.Second)
	amqpTransient(t, <-outcome, "no confirm came")
}

func amqpOptions(t *testing.T) transport.Options {
	return transport.Options{Route: t.Name(), Logger: slog.New(slog.NewTextHandler(t.Output(), nil))}
}

func amqpSender(t *testing.T, url string, opts transport.Options) *bridgeamqp.Sender {
	t.Helper()
	return orFatal(bridgeamqp.NewSender(orFatal(urltext.Parse(url))(t), opts))(t)
}

func amqpReceiver(t *testing.T, url string) *bridgeamqp.Receiver {
	t.Helper()
	return orFatal(bridgeamqp.NewReceiver(orFatal(urltext.Parse(url))(t), amqpOptions(t)))(t)
}

func amqpTarget(t *testing.T, url string, opts transport.Options) *bridgeamqp.Sender {
	t.Helper()
	s := amqpSender(t, url, opts)
	if err := s.Open(t.Context()); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { s.Close(t.Context()) })
	return s
}

func amqpSource(t *testing.T, url string, intake transport.Intake) *bridgeamqp.Receiver {
	t.Helper()
	r := amqpReceiver(t, url)
	if err := r.Open(t.Context(), intake); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { r.Close(t.Context()) })
	return r
}

// listen returns what a source delivers, once it is subscribed.
func (r *rabbitMQ) listen(t *testing.T, rest string) *transporttest.Intake {
	t.Helper()
	in := new(transporttest.Intake)
	transporttest.WaitEvent(t, amqpSource(t, r.url(rest), in), transport.Connected)
	return in
}

// publish sends a message as another program would.
func (r *rabbitMQ) publish(t *testing.T, queue string, m amqp.Publishing) {
	t.Helper()
	if !orFatal(r.client(t).PublishWithDeferredConfirm("", queue, false, false, m))(t).Wait() {
		t.Fatal("the broker did not take the message")
	}
}

func amqpSend(t *testing.T, s transport.Sender, ids ...string) {
	t.Helper()
	for _, id := range ids {
		if err := transport.Send(t.Context(), s, transport.Envelope{ID: id, Payload: []byte("a message")}); err != nil {
			t.Fatal(err)
		}
	}
}

func amqpExpect(t *testing.T, in *transporttest.Intake, ids ...string) {
	t.Helper()
	for _, want := range ids {
		d := in.Next(t)
		d.Ack()
		if d.ID != want {
			t.Fatalf("the message %q arrived; want %q", d.ID, want)
		}
	}
}

func amqpAwaitError(t *testing.T, s transport.Session, text string) {
	t.Helper()
	transporttest.WaitHealth(t, s, func(h transport.Health) bool { return !h.Connected && strings.Contains(fmt.Sprint(h.Err), text) })
}

func amqpTransient(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || transport.IsPermanent(err) || !strings.Contains(err.Error(), text) {
		t.Fatalf("the outcome is %v; want a transient error with %q", err, text)
	}
}

func (r *rabbitMQ) conformance(t *testing.T) {
	for name, url := range map[string]func(*testing.T) string{
		"Classic":  func(*testing.T) string { return r.url(rand.Text() + "?declare=classic") },
		"Quorum":   func(t *testing.T) string { return r.url(r.queue(t, amqp.Table{"x-queue-type": "quorum"})) },
		"Exchange": func(t *testing.T) string { return r.url("?exchange=" + r.exchange(t)) },
		"TLS": func(t *testing.T) string {
			return "amqps://" + r.tlsAddress + "/" + r.queue(t, nil) + "?" + r.tls.Params()
		},
	} {
		t.Run(name, func(t *testing.T) {
			traits := transporttest.Traits{
				KeepsSubject: name == "Exchange", KeepsOrder: true, Redelivers: true, KeepsWhileClosed: true,
				LargePayload: rabbitLimit, Impossible: &transport.Envelope{Payload: make([]byte, rabbitLimit+1)},
			}
			transporttest.Run(t, traits, func(t *testing.T) transporttest.Channel {
				url := url(t)
				return transporttest.Channel{
					Sender:   func() transport.Sender { return amqpSender(t, url, amqpOptions(t)) },
					Receiver: func() transport.Receiver { return amqpReceiver(t, url) },
				}
			})
		})
	}
}

func (r *rabbitMQ) refusedConnection(t *testing.T) {
	stranger := r.tls
	stranger.CA = transporttest.NewTLSFiles(t).CA
	for url, want := range map[string]string{
		"amqps://" + r.tlsAddress + "/q?" + stranger.Params(): "unknown authority",
		"amqp://guest:wrong@" + r.address + "/q":              "username or password not allowed",
		r.url("q?vhost=absent"):                               "vhost",
		r.url("absent"):                                       "no queue 'absent'",
		r.url("?exchange=absent"):                             "no exchange 'absent'",
		r.url(r.queue(t, nil) + "?declare=quorum"):            "inequivalent arg",
	} {
		amqpAwaitError(t, amqpTarget(t, url, amqpOptions(t)), want)
		amqpAwaitError(t, amqpSource(t, url, new(transporttest.Intake)), want)
	}
}

// A whole window of messages, of which most are returned, also shows that no return is dropped.
func (r *rabbitMQ) unroutable(t *testing.T) {
	exchange := "?exchange=" + r.exchange(t)
	in, s := r.listen(t, exchange+"&routing_key=bound.*"), amqpTarget(t, r.url(exchange), amqpOptions(t))
	batch := make([]transport.Envelope, s.Window())
	for i := range batch {
		batch[i].Subject = "astray"
		if i%100 == 1 {
			batch[i].Subject = fmt.Sprint("bound.", i)
		}
	}
	errs := s.Send(t.Context(), batch)
	if errs == nil {
		t.Fatal("every message was accepted")
	}
	for i, err := range errs {
		if subject := batch[i].Subject; subject == "astray" {
			if !transport.IsPermanent(err) || !strings.Contains(err.Error(), `"astray" (NO_ROUTE)`) {
				t.Fatalf("the unroutable message %d has the outcome %v", i, err)
			}
		} else if err != nil || in.Next(t).Subject != subject {
			t.Fatalf("the message %d did not arrive in its place: %v", i, err)
		}
	}
}

func (r *rabbitMQ) targetGone(t *testing.T) {
	queue, exchange, ch := r.queue(t, nil), r.exchange(t), r.client(t)
	bind := func() error { return ch.QueueBind(queue, "#", exchange, false, nil) }
	for _, c := range []struct {
		url, outcome, health string
		remove, restore      func() error
	}{
		{
			queue, "the queue is gone", "no queue",
			func() error { _, err := ch.QueueDelete(queue, false, false, false); return err },
			func() error {
				_, err := ch.QueueDeclare(queue, true, false, false, false, nil)
				return errors.Join(err, bind())
			},
		},
		{
			"?exchange=" + exchange, "no exchange", "no exchange",
			func() error { return ch.ExchangeDelete(exchange, false, false) },
			func() error {
				return errors.Join(ch.ExchangeDeclare(exchange, "topic", true, false, false, false, nil), bind())
			},
		},
	} {
		s := amqpTarget(t, r.url(c.url), amqpOptions(t))
		amqpSend(t, s, "before")
		if err := c.remove(); err != nil {
			t.Fatal(err)
		}
		amqpTransient(t, transport.Send(t.Context(), s, reading), c.outcome)
		amqpAwaitError(t, s, c.health)
		if err := c.restore(); err != nil {
			t.Fatal(err)
		}
		amqpSend(t, s, "after")
	}
	amqpExpect(t, r.listen(t, queue), "after", "before", "after")
}

func (r *rabbitMQ) sourceGone(t *testing.T) {
	queue, in := r.queue(t, nil), new(transporttest.Intake)
	source := amqpSource(t, r.url(queue), in)
	transporttest.WaitEvent(t, source, transport.Connected)
	orFatal(r.client(t).QueueDelete(queue, false, false, false))(t)
	amqpTransient(t, transporttest.WaitEvent(t, source, transport.Disconnected).Err, "was the queue deleted?")
	amqpSend(t, amqpTarget(t, r.url(queue+"?declare=classic"), amqpOptions(t)), "after")
	amqpExpect(t, in, "after")
}

func (r *rabbitMQ) fullQueue(t *testing.T) {
	s := amqpTarget(t, r.url(r.queue(t, amqp.Table{"x-max-length": 1, "x-overflow": "reject-publish"})), amqpOptions(t))
	amqpSend(t, s, "only")
	for payload, want := range map[string]bool{"small": false, "larger than any before it": true} {
		err := transport.Send(t.Context(), s, transport.Envelope{Payload: []byte(payload)})
		amqpTransient(t, err, "is its queue full?")
		if transport.IsSuspect(err) != want {
			t.Errorf("%q is suspect: %t", payload, !want)
		}
	}
}

func (r *rabbitMQ) impossible(t *testing.T) {
	exchange, long := "?exchange="+r.exchange(t), strings.Repeat("x", 256)
	in, s := r.listen(t, exchange), amqpTarget(t, r.url(exchange), amqpOptions(t))
	for why, e := range map[string]transport.Envelope{
		"larger than configured max size": {Payload: make([]byte, 2*rabbitLimit)},
		"routing key is over":             {Subject: long},
		"name of the header":              {Headers: map[string]string{long: ""}},
		"list of routing keys":            {Headers: map[string]string{"BCC": "boss"}},
		"waits for the reply":             {Headers: map[string]string{"amqp.reply-to": "amq.rabbitmq.reply-to"}},
		"do not fit":                      {Headers: map[string]string{"large": strings.Repeat(long, 512)}},
	} {
		errs := s.Send(t.Context(), []transport.Envelope{{ID: "1"}, {ID: "2"}, e, e, {ID: "3"}})
		if errs == nil || errors.Join(errs[0], errs[1], errs[4]) != nil || !transport.IsPermanent(errs[2]) || !strings.Contains(fmt.Sprint(errs[3]), why) {
			t.Fatalf("the outcomes are %v; want two permanent errors with %q among successes", errs, why)
		}
		amqpExpect(t, in, "1", "2", "3")
	}
	if n := len(s.Events()); n != 1 {
		t.Errorf("the session has had %d events; want one connection", n)
	}
}

// oddButPossible tries what a broker might choke on, and a target does not refuse.
func (r *rabbitMQ) oddButPossible(t *testing.T) {
	exchange := "?exchange=" + r.exchange(t)
	in, s := r.listen(t, exchange+"&declare=quorum"), amqpTarget(t, r.url(exchange), amqpOptions(t))
	for _, e := range []transport.Envelope{
		{ID: "\xff", Subject: "\xff\x00.", Headers: map[string]string{"\xff": "\xff\x00", "": "", "amqp.type": "\xff"}},
		{ID: strings.Repeat("i", 300), Headers: map[string]string{"large": strings.Repeat("x", 128_000)}},
		{ID: "x", Headers: map[string]string{"x-death": "[]", "x-delay": "soon", "x-stream-offset": "?", "cc": "me", "amqp.priority": "255"}},
		{ID: "reply", Headers: map[string]string{"amqp.reply-to": "amq.rabbitmq.reply-to.elsewhere"}},
	} {
		if err := transport.Send(t.Context(), s, e); err != nil {
			t.Fatalf("%.20q: %v", e.ID, err)
		}
		if d := in.Next(t); d.ID != e.ID || d.Subject != e.Subject || !maps.Equal(d.Headers, e.Headers) {
			t.Errorf("%.60q arrived; want %.60q", d.Envelope, e)
		}
	}
}

// The queue discards a message that is requeued twice, and the target fails more often than that.
func (r *rabbitMQ) neverRequeued(t *testing.T) {
	queue, attempts := r.queue(t, amqp.Table{"x-queue-type": "quorum", "x-delivery-limit": 1}), new(brokerLog)
	target := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(attempts, ".")
		if len(attempts.String()) < 4 {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
	}))
	defer target.Close()
	r.publish(t, queue, amqp.Publishing{MessageId: "held"})
	bridge := startBridgectl(t, "run", "--from", r.url(queue), "--to", target.URL, "--store", filepath.Join(t.TempDir(), "bridge.db"))
	attempts.await(t, "....")
	bridge.signal(t, syscall.SIGTERM)
	if bridge.wait() != 0 {
		t.Fatalf("the bridge failed:\n%s", &bridge.stderr)
	}
	r.publish(t, queue, amqp.Publishing{MessageId: "next"})
	amqpExpect(t, r.listen(t, queue), "next")
}

// A tap is a proxy to a broker, whose answers it can withhold.
type tap struct {
	url     string
	mute    atomic.Bool
	answers brokerLog // a dot for each
	upload  io.Writer // gets what goes to the broker
}

func (r *rabbitMQ) tap(t *testing.T, upload io.Writer) *tap {
	t.Helper()
	l := orFatal(net.Listen("tcp", "127.0.0.1:0"))(t)
	t.Cleanup(func() { l.Close() })
	p := &tap{url: "amqp://" + l.Addr().String() + "/", upload: upload}
	go func() {
		for near, err := l.Accept(); err == nil; near, err = l.Accept() {
			go p.carry(near, r.address)
		}
	}()
	return p
}

func (p *tap) carry(near net.Conn, to string) {
	defer near.Close()
	if tcp, ok := near.(*net.TCPConn); !ok || tcp.SetReadBuffer(256<<10) != nil { // so that a writer feels its pace
		return
	}
	far, err := net.Dial("tcp", to)
	if err != nil {
		return
	}
	go func() {
		defer far.Close()
		_, _ = io.Copy(io.MultiWriter(p.upload, far), near) // until either hangs up
	}()
	for buffer := make([]byte, 4096); err == nil; {
		var n int
		if n, err = far.Read(buffer); err == nil && !p.mute.Load() {
			fmt.Fprint(&p.answers, ".")
			_, err = near.Write(buffer[:n])
		}
	}
}

func (r *rabbitMQ) noConfirm(t *testing.T) {
	type stuck struct {
		*bridgeamqp.Sender
		clock  *clocktest.Fake
		cancel context.CancelFunc
	}
	for want, release := range map[string]func(stuck){
		"no confirm came within 30s": func(s stuck) { s.clock.Advance(30 * time.Second) },
		"context canceled":           func(s stuck) { s.cancel() },
		"": func(s stuck) {
			ended, end := context.WithCancel(t.Context())
			end()
			s.Close(ended)
		},
	} {
		queue, p, opts := r.queue(t, nil), r.tap(t, io.Discard), amqpOptions(t)
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		s := stuck{clock: clocktest.NewFake(), cancel: cancel}
		opts.Clock = s.clock
		s.Sender = amqpTarget(t, p.url+queue+"?heartbeat=1h", opts)
		amqpSend(t, s, "confirmed")
		p.mute.Store(true)
		outcome := make(chan error)
		go func() { outcome <- transport.Send(ctx, s, transport.Envelope{ID: "unconfirmed"}) }()
		amqpExpect(t, r.listen(t, queue), "confirmed", "unconfirmed")
		release(s)
		amqpTransient(t, <-outcome, want)
	}

	// Nor does a stop that has no deadline wait for the broker.
	p := r.tap(t, io.Discard)
	s := amqpTarget(t, p.url+r.queue(t, nil), amqpOptions(t))
	amqpSend(t, s, "confirmed")
	p.mute.Store(true)
	s.Close(t.Context())
}

// A line takes two seconds of its clock for a mebibyte.
type line struct{ clock *clocktest.Fake }

func (l line) Write(p []byte) (int, error) {
	l.clock.Advance(time.Duration(len(p)) * 2 * time.Second >> 20)
	return len(p), nil
}

func (r *rabbitMQ) slowLine(t *testing.T) {
	fake, opts := clocktest.NewFake(), amqpOptions(t)
	opts.Clock = fake
	s := amqpTarget(t, r.tap(t, line{fake}).url+r.queue(t, nil), opts)
	if err := errors.Join(s.Send(t.Context(), slices.Repeat([]transport.Envelope{{Payload: make([]byte, 1<<20)}}, 24))...); err != nil {
		t.Errorf("a batch that takes longer than the timeout fails: %v", err)
	}
}

func (r *rabbitMQ) blockedRoute(t *testing.T) {
	queue, p, in, ids := r.queue(t, nil), r.tap(t, io.Discard), new(transporttest.Intake), numbered("m", 40)
	route := blockedIntake{in, make(chan struct{})}
	source := amqpSource(t, p.url+queue+"?heartbeat=2s&prefetch=20", route)
	transporttest.WaitEvent(t, source, transport.Connected)
	amqpSend(t, amqpTarget(t, r.url(queue), amqpOptions(t)), ids...)

	p.answers.awaitTimes(t, ".", len(p.answers.String())+8) // two in a heartbeat
	close(route.released)
	amqpExpect(t, in, ids...)
	if len(source.Events()) > 0 {
		t.Errorf("the source had the event %+v", <-source.Events())
	}
}

func (r *rabbitMQ) foreignHeaders(t *testing.T) {
	queue := r.queue(t, nil)
	in := r.listen(t, queue)
	r.publish(t, queue, amqp.Publishing{ContentType: "text/plain", CorrelationId: "c", Priority: 3, Headers: amqp.Table{
		"int": int64(9007199254740993), "float": 1.5, "bool": true, "void": nil, "bytes": []byte("raw"), "decimal": amqp.Decimal{Scale: 2, Value: -105},
		"time": time.Unix(86400, 0), "table": amqp.Table{"n": int32(1)}, "CC": []any{"other"},
	}})
	want := map[string]string{
		"content-type": "text/plain", "amqp.content-type": "text/plain", transport.CorrelationHeader: "c", "amqp.priority": "3",
		"int": "9007199254740993", "float": "1.5", "bool": "true", "void": "", "bytes": "raw", "decimal": "-1.05",
		"time": "1970-01-02T00:00:00Z", "table": `{"n":1}`, "amqp.cc": `["other"]`,
		bridgeamqp.TypesHeader: `{"amqp.cc":["string"],"bool":"bool","bytes":"bytes","decimal":"decimal","float":"float64","int":"int64","table":{"n":"int32"},"time":"time","void":"void"}`,
	}
	first := in.Next(t)
	if err := transport.Send(t.Context(), amqpTarget(t, r.url(queue), amqpOptions(t)), first.Envelope); err != nil {
		t.Fatal(err)
	}
	if second := in.Next(t); !maps.Equal(first.Headers, want) || !maps.Equal(second.Headers, want) || second.ID != first.ID {
		t.Errorf("%q arrived, and after another hop %q; want the headers %q", first.Envelope, second.Envelope, want)
	}
}

func (r *rabbitMQ) foreignMessage(t *testing.T) {
	queue := r.queue(t, amqp.Table{"x-queue-type": "quorum"})
	r.publish(t, queue, amqp.Publishing{Body: []byte("an order")})
	tester := startTest(t, "--send", r.url(r.queue(t, nil)), "--receive", r.url(queue))
	if status := tester.wait(); status != 2 || !strings.Contains(tester.stderr.String(), "not test traffic") {
		t.Fatalf("status %d:\n%s", status, &tester.stderr)
	}
	deliveries := orFatal(r.client(t).Consume(queue, "", true, false, false, false, nil))(t)
	r.publish(t, queue, amqp.Publishing{Body: []byte("the next")})
	d := <-deliveries
	if string(d.Body) == "the next" {
		d = <-deliveries // it may overtake one that is still being released
	}
	if count := fmt.Sprint(d.Headers["x-delivery-count"]); string(d.Body) != "an order" || count != "1" {
		t.Errorf("the queue has %q, released %s times", d.Body, count)
	}
}

func (r *rabbitMQ) recordLeavesNoQueue(t *testing.T) {
	url := r.url("?exchange=" + r.exchange(t))
	s := amqpTarget(t, url, amqpOptions(t))
	record := startBridgectl(t, "record", url, "--out", filepath.Join(t.TempDir(), "received.jsonl"))
	record.stderr.await(t, "Subscribed")
	amqpSend(t, s, "recorded")
	record.signal(t, syscall.SIGINT)
	if record.wait() != 0 {
		t.Fatalf("record failed:\n%s", &record.stderr)
	}
	err := transport.Send(t.Context(), s, reading)
	for range 10_000 { // a queue refuses messages while it is being deleted
		if err == nil || transport.IsPermanent(err) {
			break
		}
		err = transport.Send(t.Context(), s, reading)
	}
	if !strings.Contains(fmt.Sprint(err), "NO_ROUTE") {
		t.Errorf("a message after the recording has the outcome %v; want no queue to take it", err)
	}
}
