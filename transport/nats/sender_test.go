package nats_test

import (
	"errors"
	"maps"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	client "github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/bridgectl/bridgectl/clock/clocktest"
	"github.com/bridgectl/bridgectl/internal/check"
	"github.com/bridgectl/bridgectl/transport"
	"github.com/bridgectl/bridgectl/transport/nats"
)

func TestForwardedHeadersDoNotCommandTheTarget(t *testing.T) {
	r := newRig(t, jetstream.StreamConfig{AllowRollup: true})
	var batch []transport.Envelope
	for _, headers := range []map[string]string{
		{"Nats-Msg-Id": "same"},
		{"Nats-Msg-Id": "same"},
		{"Nats-Expected-Stream": "OTHER", "Nats-Expected-Last-Sequence": "99", "Nats-Expected-Last-Msg-Id": "x"},
		{"Nats-Rollup": "all"},
		{"Nats-TTL": "1s", "Nats-Incr": "+1", "Nats-Batch-Id": "b", "Nats-Schedule": "@hourly"},
		{"Nats-Trace-Only": "true", "Nats-Trace-Dest": "traces"},
		{"note": "a\r\nNats-Msg-Id: same", "quote": "Nats-Msg-Id: same"},
		{"Status": "100"},
		{nats.PackedHeader: "a=b"},
	} {
		batch = append(batch, transport.Envelope{ID: "same", Subject: "orders.new", Headers: headers})
	}
	check.NoError(t, errors.Join(r.sender(r.url("")).Send(r.ctx, batch)...))
	check.Equal(t, "the stream's messages", r.stream().State.Msgs, uint64(len(batch)))

	_, intake := r.receiver(r.url("orders.>"))
	for _, want := range batch {
		if got := intake.Next(t); !maps.Equal(got.Headers, want.Headers) {
			t.Errorf("the headers are %q; want %q", got.Headers, want.Headers)
		}
	}
}

func TestOthersSeeOrdinaryHeadersAndTheFormerSubject(t *testing.T) {
	r := newRig(t, orders)
	sub, err := r.raw.SubscribeSync("orders.all")
	check.NoError(t, errors.Join(err, r.raw.FlushWithContext(r.ctx)))
	e := transport.Envelope{ID: "m 1", Subject: "plant/1", Headers: map[string]string{"Trace-ID": "ü 7"}}
	check.NoError(t, transport.Send(r.ctx, r.sender(r.url("orders.all")), e))
	m, err := sub.NextMsgWithContext(r.ctx)
	check.NoError(t, err)
	for name, want := range map[string]string{"Trace-ID": "ü 7", transport.IDHeader: "m 1", transport.SubjectHeader: "plant/1"} {
		check.Equal(t, name, m.Header.Get(name), want)
	}
}

func TestKindsOfError(t *testing.T) {
	r := newRig(t, jetstream.StreamConfig{MaxMsgSize: 100 << 10, MaxMsgs: 1, Discard: jetstream.DiscardNew})
	s := r.sender(r.url(""))
	for _, c := range []struct {
		e    transport.Envelope
		want string
	}{
		{transport.Envelope{}, "permanent"},
		{transport.Envelope{Subject: "orders.a b"}, "permanent"},
		{transport.Envelope{Subject: "orders.*"}, "permanent"},
		{transport.Envelope{Subject: "orders..a"}, "permanent"},
		{transport.Envelope{Subject: "orders." + strings.Repeat("x", 4096)}, "permanent"},
		{transport.Envelope{Subject: "$JS.API.STREAM.DELETE.ORDERS"}, "permanent"},
		{transport.Envelope{Subject: "orders.a", Payload: make([]byte, 200<<10)}, "permanent"},
		{transport.Envelope{Subject: "orders.a", Headers: map[string]string{"long": strings.Repeat("x", 70<<10)}}, "permanent"},
		{transport.Envelope{Subject: "invoices.a"}, "suspect"},
		{transport.Envelope{Subject: "orders." + strings.Repeat("x", 3890)}, "accepted"},
		{transport.Envelope{Subject: "orders.full"}, "outage"},
	} {
		if err := transport.Send(r.ctx, s, c.e); kindOf(err) != c.want {
			t.Errorf("%.40q: %s (%v); want %s", c.e.Subject, kindOf(err), err, c.want)
		}
	}
}

func TestOnlyAStreamsAnswerCounts(t *testing.T) {
	r, fake := newRig(t), clocktest.NewFake()
	r.opts.Clock = fake
	sub, err := r.raw.SubscribeSync("orders.new")
	check.NoError(t, errors.Join(err, r.raw.FlushWithContext(r.ctx)))
	s, outcome := r.sender(r.url("")), make(chan error, 1)
	go func() { outcome <- transport.Send(r.ctx, s, transport.Envelope{Subject: "orders.new"}) }()
	m, err := sub.NextMsgWithContext(r.ctx)
	check.NoError(t, err)
	check.NoError(t, errors.Join(m.Respond(nil), m.Respond([]byte(`{"ok":true}`)), m.Respond([]byte("+OK"))))
	// The answer to this one comes behind those.
	check.NoError(t, r.raw.FlushWithContext(r.ctx))
	check.Error(t, transport.Send(r.ctx, s, transport.Envelope{Subject: "nobody"}), "no stream holds")

	for len(outcome) == 0 && r.ctx.Err() == nil {
		fake.Advance(time.Minute)
	}
	err = <-outcome
	check.Error(t, err, "does a stream hold the subject?")
	check.Equal(t, "the kind", kindOf(err), "suspect")
}

func TestAUserWhoMayOnlyPublish(t *testing.T) {
	allowed := &server.Permissions{Publish: &server.SubjectPermission{Allow: []string{"orders.new"}}}
	r := startServer(t, server.Options{JetStream: true, Users: []*server.User{
		{Username: "admin", Password: "a"}, {Username: "shop", Password: "s", Permissions: allowed},
	}})
	r.connect(client.UserInfo("admin", "a"))
	r.addStream(orders)
	asShop := func(rest string) *nats.Sender { return r.sender(strings.Replace(r.url(rest), "//", "//shop:s@", 1)) }
	for rest, want := range map[string]string{
		"orders.new": "accepted", "orders.new?jetstream=false": "accepted",
		"orders.old": "outage", "orders.old?jetstream=false": "outage",
		"": "suspect", "?jetstream=false": "suspect",
	} {
		if err := transport.Send(r.ctx, asShop(rest), transport.Envelope{Subject: "orders.old"}); kindOf(err) != want {
			t.Errorf("%q: %s (%v); want %s", rest, kindOf(err), err, want)
		}
	}
}

func TestDeclareMakesAStream(t *testing.T) {
	r := newRig(t)
	check.NoError(t, transport.Send(r.ctx, r.sender(r.url("orders.new?declare=ORDERS")), transport.Envelope{}))
	check.Equal(t, "the stream's messages", r.stream().State.Msgs, 1)
	check.Equal(t, "its storage", r.stream().Config.Storage, jetstream.FileStorage)
}
