//go:build integration

package integration

import (
	"crypto/rand"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"reflect"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	amqp "github.com/rabbitmq/amqp091-go"

	"github.com/bridgectl/bridgectl/internal/urltext"
	"github.com/bridgectl/bridgectl/transport"
	bridgeamqp "github.com/bridgectl/bridgectl/transport/amqp"
	"github.com/bridgectl/bridgectl/transport/transporttest"
)

// restarts stops a bridge more often than a quorum queue lets a message come back.
func (r *rabbitMQ) restarts(t *testing.T) {
	for name, c := range map[string]struct {
		limit, restarts, storesAt int
		hangs                     bool
	}{
		"Down":     {limit: 20, restarts: 25, storesAt: 1},
		"LowLimit": {limit: 1, restarts: 3, storesAt: 1},
		"Hanging":  {limit: 20, restarts: 25, storesAt: 10, hangs: true},
	} {
		t.Run(name, func(t *testing.T) {
			var isUp atomic.Bool
			s, log, payloads := newSite(t), new(brokerLog), numbered("m", 100)
			target := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
				body, _ := io.ReadAll(req.Body) // a short one fails the test's comparison
				if isUp.Load() {
					fmt.Fprintf(log, "took %s.", body)
					return
				}
				fmt.Fprint(log, "refused;")
				if c.hangs {
					<-req.Context().Done()
				}
				w.WriteHeader(http.StatusServiceUnavailable)
			}))
			t.Cleanup(target.Close)
			from := r.url(r.queue(t, amqp.Table{"x-queue-type": "quorum", "x-delivery-limit": c.limit}))
			produce(t, from, payloads...)
			args := []string{"--from", from, "--to", target.URL, "--shutdown-timeout", "500ms"}
			for i := range c.restarts {
				attempts := strings.Count(log.String(), ";")
				b := startProgram(t, s.program, s.dir, append([]string{"run"}, args...)...)
				log.awaitTimes(t, ";", attempts+1)
				if i == c.storesAt {
					b.stderr.await(t, "go to the outbox")
					s.awaitDepth(len(payloads))
				}
				b.signal(t, syscall.SIGTERM)
				b.wait()
			}
			isUp.Store(true)
			s.run(args...)
			for _, payload := range payloads {
				log.await(t, "took "+payload+".")
			}
		})
	}
}

// awaitDepth waits until the outbox holds some messages.
func (s *site) awaitDepth(n int) {
	s.t.Helper()
	for range 200 {
		if strings.Contains(s.exec(0, "outbox", "list"), fmt.Sprintf(" %d ", n)) {
			return
		}
	}
	s.t.Fatalf("the outbox does not hold %d messages:\n%s", n, s.exec(0, "outbox", "list"))
}

// expired returns a queue to which the broker has dead-lettered some messages, which adds to their headers.
func (r *rabbitMQ) expired(t *testing.T, messages ...amqp.Publishing) string {
	t.Helper()
	queue := r.queue(t, amqp.Table{"x-queue-type": "quorum"})
	first := r.queue(t, amqp.Table{"x-message-ttl": 0, "x-dead-letter-exchange": "", "x-dead-letter-routing-key": queue})
	for _, m := range messages {
		r.publish(t, first, m)
	}
	return queue
}

func (r *rabbitMQ) headersBeyondTheLibrary(t *testing.T) {
	large, in := strings.Repeat("x", 131_000), new(transporttest.Intake)
	queue := r.expired(t,
		amqp.Publishing{MessageId: "before"},
		amqp.Publishing{MessageId: "large", Headers: amqp.Table{"large": large}},
		amqp.Publishing{MessageId: "many", Headers: amqp.Table{"many": make([]any, 10_000)}},
		amqp.Publishing{MessageId: "after"})
	source := amqpSource(t, r.url(queue), in)
	amqpExpect(t, in, "before")
	if d := in.Next(t); d.Err != nil || d.Headers["large"] != large {
		t.Errorf("the large headers arrive as %.80q, %v", d.Envelope, d.Err)
	}
	if d := in.Next(t); d.ID != "many" || d.Err == nil || len(d.Headers["amqp.raw-headers"]) < 10_000 {
		t.Errorf("the unreadable headers arrive as %.80q, %v", d.Envelope, d.Err)
	}
	amqpExpect(t, in, "after")
	if n := len(source.Events()); n != 1 {
		t.Errorf("the source has had %d events; want one connection", n)
	}
}

func (r *rabbitMQ) streamIsRefused(t *testing.T) {
	source := amqpSource(t, r.url(r.queue(t, amqp.Table{"x-queue-type": "stream"})), new(transporttest.Intake))
	amqpAwaitError(t, source, "a stream cannot be a source")
}

func (r *rabbitMQ) keepsTypes(t *testing.T) {
	sent := amqp.Table{
		"int": int16(-7), "float": float32(1.1), "bool": true, "void": nil, "bytes": []byte{255}, "text": "42",
		"decimal": amqp.Decimal{Scale: 2, Value: -105}, "time": time.Unix(86400, 0), "table": amqp.Table{"list": []any{uint8(1), []byte{0}, nil}},
	}
	from, to := r.expired(t, amqp.Publishing{Headers: sent, ContentType: "text/plain", ContentEncoding: "br"}), r.queue(t, nil)
	newSite(t).run("--from", r.url(from), "--to", r.url(to))
	d := <-orFatal(r.client(t).Consume(to, "", true, false, false, false, nil))(t)
	sent[transport.SubjectHeader], sent["content-type"], sent[bridgeamqp.TypesHeader] = from, nil, nil
	for name, want := range sent {
		if got := d.Headers[name]; !reflect.DeepEqual(got, want) {
			t.Errorf("the header %s is %#v; want %#v", name, got, want)
		}
	}
	deaths, _ := d.Headers["x-death"].([]any)
	if len(deaths) != 1 || d.ContentType != "text/plain" || d.ContentEncoding != "br" {
		t.Fatalf("%+v arrived", d)
	}
	death, _ := deaths[0].(amqp.Table)
	if _, isTime := death["time"].(time.Time); !isTime || death["count"] != int64(1) {
		t.Errorf("x-death holds %#v", deaths[0])
	}
}

func (r *rabbitMQ) formerRoute(t *testing.T) {
	for _, kind := range []string{"classic", "quorum"} {
		t.Run(kind, func(t *testing.T) {
			exchange, old := "?exchange="+r.exchange(t), rand.Text()
			target := amqpTarget(t, r.url(exchange), amqpOptions(t))
			start := func(route string) (source *bridgeamqp.Receiver, in *transporttest.Intake, log *brokerLog) {
				in, log = new(transporttest.Intake), new(brokerLog)
				opts := transport.Options{Route: route, FormerRoute: old, Logger: slog.New(slog.NewTextHandler(log, nil))}
				source = orFatal(bridgeamqp.NewReceiver(orFatal(urltext.Parse(r.url(exchange+"&prefetch=2&declare="+kind)))(t), opts))(t)
				must(t, source.Open(t.Context(), in))
				t.Cleanup(func() { source.Close(t.Context()) })
				transporttest.WaitEvent(t, source, transport.Connected)
				return source, in, log
			}
			source, _, _ := start(old)
			must(t, source.Close(t.Context()))
			amqpSend(t, target, "1", "2", "3", "4")

			// A stop in the middle of the move.
			source, in, _ := start(old + "a")
			amqpSend(t, target, "5")
			amqpExpect(t, in, "1", "2", "3")
			must(t, source.Close(t.Context()))

			// Another bridge leaves the former queue alone while this one holds a message of it.
			source, in, _ = start(old + "a")
			if d := in.Next(t); d.ID != "4" {
				t.Fatalf("%q arrived before the backlog", d.ID)
			}
			amqpExpect(t, in, "5")
			_, other, log := start(old + "b")
			log.await(t, "it has another consumer")
			must(t, source.Close(t.Context()))

			amqpSend(t, target, "6")
			_, in, log = start(old + "a")
			amqpExpect(t, in, "4", "6")
			amqpExpect(t, other, "6")
			log.await(t, "deleted the former queue")
			if _, err := r.client(t).QueueDeclarePassive("bridgectl."+old, true, false, false, false, nil); err == nil {
				t.Error("the former queue is still there")
			}
		})
	}
}
