package sqs_test

import (
	"context"
	"crypto/rand"
	"fmt"
	"log/slog"
	"net/url"
	"path/filepath"
	"testing"
	"time"

	"github.com/bridgectl/bridgectl/clock"
	"github.com/bridgectl/bridgectl/runtime"
	"github.com/bridgectl/bridgectl/runtime/store"
	"github.com/bridgectl/bridgectl/runtime/store/sqlite"
	"github.com/bridgectl/bridgectl/transport"
	"github.com/bridgectl/bridgectl/transport/sqs"
	"github.com/bridgectl/bridgectl/transport/transporttest"
)

var quiet = slog.New(slog.DiscardHandler)

func standardQueue() *queue { return newQueue(rand.Text()) }
func fifoQueue() *queue     { return newQueue(rand.Text() + ".fifo") }

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// patient turns a hang into a failure.
func patient(t *testing.T) context.Context {
	ctx, cancel := clock.Real{}.WithTimeout(context.WithoutCancel(t.Context()), time.Minute)
	t.Cleanup(cancel)
	return ctx
}

func (q *queue) sender(t *testing.T, params string) *sqs.Sender {
	t.Helper()
	s, err := sqs.NewSender(&url.URL{Host: q.name, RawQuery: params}, transport.Options{Logger: quiet})
	check(t, err)
	return s
}

// A receiver's last poll is cut short, for no time passes at the queue.
type receiver struct {
	*sqs.Receiver
	q *queue
}

func (r receiver) Close(ctx context.Context) error {
	r.q.mu.Change(func() { r.q.hurried = true })
	defer r.q.mu.Change(func() { r.q.hurried = false })
	return r.Receiver.Close(ctx)
}

// receiver takes nil for the real clock.
func (q *queue) receiver(t *testing.T, clk clock.Clock) receiver {
	t.Helper()
	r, err := sqs.NewReceiver(&url.URL{Host: q.name, RawQuery: "wait=1s&timeout=1h"}, transport.Options{Clock: clk, Logger: quiet})
	check(t, err)
	return receiver{r, q}
}

func (q *queue) openSender(t *testing.T, params string) *sqs.Sender {
	t.Helper()
	s := q.sender(t, params)
	check(t, s.Open(t.Context()))
	t.Cleanup(func() { check(t, s.Close(patient(t))) })
	return s
}

func open(t *testing.T, r transport.Receiver) *transporttest.Intake {
	t.Helper()
	intake := new(transporttest.Intake)
	check(t, r.Open(t.Context(), intake))
	t.Cleanup(func() { check(t, r.Close(patient(t))) })
	return intake
}

// fill adds messages whose bodies are their numbers.
func (q *queue) fill(n int) *queue {
	q.mu.Change(func() {
		for i := range n {
			q.messages = append(q.messages, &message{ID: rand.Text(), Body: fmt.Sprint(i)})
		}
	})
	return q
}

func (q *queue) bodies() (bodies []string) {
	q.mu.Change(func() {
		for _, m := range q.messages {
			bodies = append(bodies, m.Body)
		}
	})
	return bodies
}

func (q *queue) count(action string) (n int) {
	q.mu.Change(func() { n = q.calls[action] })
	return n
}

func (q *queue) awaitEmpty(t *testing.T) {
	t.Helper()
	if q.mu.Until(patient(t), func() bool { return len(q.messages) == 0 }) != nil {
		t.Fatalf("the queue still has %q", q.bodies())
	}
}

func envelopes(payloads ...string) (batch []transport.Envelope) {
	for _, p := range payloads {
		batch = append(batch, transport.Envelope{Payload: []byte(p)})
	}
	return batch
}

// run runs a route until the test ends.
func run(t *testing.T, route runtime.Route) store.DeadLetters {
	t.Helper()
	db := sqlite.New(filepath.Join(t.TempDir(), "bridge.db"))
	t.Cleanup(func() { check(t, db.Close()) })
	route.ID = "route"
	rt, err := runtime.New(runtime.Config{Logger: quiet, Store: db}, route)
	check(t, err)
	check(t, rt.Start(t.Context()))
	t.Cleanup(func() { check(t, rt.Stop(patient(t))) })
	return db
}
