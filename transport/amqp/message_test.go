package amqp

import (
	"maps"
	"strings"
	"testing"

	amqp "github.com/rabbitmq/amqp091-go"

	"github.com/bridgectl/bridgectl/transport"
)

type headers = map[string]string

func TestMessageSurvivesAHop(t *testing.T) {
	long := strings.Repeat("x", 256)
	for _, c := range []struct {
		id      string
		headers headers
		inTable int
	}{
		{"id", headers{
			transport.CorrelationHeader: "1", "amqp.content-type": "2", "amqp.content-encoding": "3", "content-type": "2", "content-encoding": "3",
			"amqp.reply-to": "4", "amqp.type": "5", "amqp.app-id": "6", PriorityHeader: "7",
		}, 0},
		{"id", headers{"amqp.type": long, "amqp.app-id": "", PriorityHeader: "007", "plain": "text"}, 4},
		{"id", headers{PriorityHeader: "256", transport.IDHeader: "another"}, 2},
		{long, headers{PriorityHeader: "0"}, 2},
	} {
		p, err := publicationOf(transport.Envelope{ID: c.id, Headers: c.headers}, "key", 8192)
		if err != nil {
			t.Fatal(err)
		}
		got := envelopeOf(&amqp.Delivery{
			MessageId: p.MessageId, Headers: p.Headers, CorrelationId: p.CorrelationId, ContentType: p.ContentType,
			ContentEncoding: p.ContentEncoding, ReplyTo: p.ReplyTo, Type: p.Type, AppId: p.AppId, Priority: p.Priority,
		})
		if got.ID != c.id || !maps.Equal(got.Headers, c.headers) || len(p.Headers) != c.inTable || p.DeliveryMode != amqp.Persistent {
			t.Errorf("%.20q with %.20q is published as %+v, and arrives as %.20q", c.id, c.headers, p, got)
		}
	}
}

func TestForeignMessage(t *testing.T) {
	d := &amqp.Delivery{RoutingKey: "a.b", Headers: amqp.Table{"x-delivery-count": int64(2), "price": amqp.Decimal{Scale: 3, Value: 50}}}
	first, second := envelopeOf(d), envelopeOf(d)
	if first.ID == second.ID || first.Subject != "a.b" || !maps.Equal(first.Headers, headers{"price": "0.050", TypesHeader: `{"price":"decimal"}`}) {
		t.Errorf("it arrives as %q, and then with the ID %q", first, second.ID)
	}
}

func TestWhatOtherTransportsHandOver(t *testing.T) {
	p, err := publicationOf(transport.Envelope{Subject: "a/b", Headers: headers{
		"Content-Type": "text/plain", "CONTENT-ENCODING": "gzip",
		"kept": "1", "changed": "one", TypesHeader: `{"kept":"int8","changed":"int8","removed":"bool"}`,
	}}, "queue", 8192)
	want := amqp.Table{transport.SubjectHeader: "a/b", "kept": int8(1), "changed": "one"}
	if err != nil || p.ContentType != "text/plain" || p.ContentEncoding != "gzip" || !maps.Equal(p.Headers, want) {
		t.Errorf("it is published as %+v, %v", p, err)
	}
}

func TestImpossibleMessage(t *testing.T) {
	for _, c := range []struct{ key, name, value string }{
		{key: strings.Repeat("k", 256)},
		{name: strings.Repeat("n", 256)},
		{name: "CC"},
		{name: "BCC"},
		{name: "amqp.reply-to", value: "amq.rabbitmq.reply-to"},
		{value: strings.Repeat("v", 8000)},
	} {
		if _, err := publicationOf(transport.Envelope{Headers: headers{c.name: c.value}}, c.key, 8192); err == nil {
			t.Errorf("%.30q is not refused", c)
		}
	}
}
