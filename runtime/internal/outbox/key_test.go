package outbox

import (
	"testing"

	"github.com/eclipse/paho.golang/packets"

	"github.com/bridgectl/bridgectl/runtime/store"
	"github.com/bridgectl/bridgectl/transport"
	"github.com/bridgectl/bridgectl/transport/mqtt"
)

func TestKeyOf(t *testing.T) {
	message := func(id, subject, payload string) transport.Envelope {
		return transport.Envelope{ID: id, Subject: subject, Payload: []byte(payload)}
	}
	with := func(header, value string) transport.Envelope {
		return transport.Envelope{ID: "1", Headers: map[string]string{header: value}}
	}
	many := func() transport.Envelope {
		e := with("a", "1")
		for _, name := range "bcdefghijklmnopqrstuvwxyz" {
			e.Headers[string(name)] = "1"
		}
		return e
	}
	published := func(id, correlation string) transport.Envelope {
		p := &packets.Publish{Topic: "t", Properties: &packets.Properties{CorrelationData: []byte(correlation)}}
		if id != "" {
			p.Properties.User = []packets.User{{Key: mqtt.IDProperty, Value: id}}
		}
		return mqtt.EnvelopeFromPublish(p)
	}
	bridged := func(e transport.Envelope) transport.Envelope {
		p, err := mqtt.PublishFromEnvelope(e)
		if err != nil {
			t.Fatal(err)
		}
		return mqtt.EnvelopeFromPublish(p)
	}
	for _, tt := range []struct {
		name string
		a, b transport.Envelope
		one  bool
	}{
		{"a redelivery", message("1", "s", "p"), message("1", "s", "p"), true},
		{"other headers", with("attempt", "1"), with("attempt", "2"), false},
		{"equal headers", many(), many(), true},
		{"a header's name runs into its value", with("a", "b"), with("ab", ""), false},
		{"another ID", message("1", "s", "p"), message("2", "s", "p"), false},
		{"another subject", message("1", "s", "p"), message("1", "t", "p"), false},
		{"another payload", message("1", "s", "p"), message("1", "s", "q"), false},
		{"the ID runs into the subject", message("1", "23", ""), message("12", "3", ""), false},
		{"the subject runs into the payload", message("1", "a", "b"), message("1", "ab", ""), false},
		{"no ID", message("", "s", "p"), message("", "s", "p"), false},
		{"correlation, as HTTP spells it", with("X-Bridge.correlation-Id", "1"), with("X-Bridge.correlation-Id", "1"), false},
		{"MQTT, stamped", published("1", ""), published("1", ""), true},
		{"MQTT, stamped and correlated", published("1", "c"), published("1", "c"), true},
		{"MQTT, bare", published("", ""), published("", ""), false},
		{"MQTT, correlated", published("", "c"), published("", "c"), false},
		{"MQTT, correlated in binary", published("", "\xff"), published("", "\xff"), false},
		{"MQTT, stamped with its correlation", published("c", "c"), published("c", "c"), false},
		{"MQTT, correlated and bridged", bridged(published("", "c")), bridged(published("", "c")), false},
		{"MQTT, stamped and bridged", bridged(published("1", "c")), bridged(published("1", "c")), true},
	} {
		a, b := keyOf(tt.a), keyOf(tt.b)
		if (a.Series() == b.Series()) != (tt.a.ID == tt.b.ID) {
			t.Errorf("%s: the series of keys %x and %x do not follow the IDs", tt.name, a, b)
		}
		if (a == b && a != store.Key{}) != tt.one {
			t.Errorf("%s: keys %x and %x, want one message: %t", tt.name, a, b, tt.one)
		}
	}
}
