package nats_test

import (
	"testing"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/bridgectl/bridgectl/internal/check"
	"github.com/bridgectl/bridgectl/transport"
	"github.com/bridgectl/bridgectl/transport/nats"
	"github.com/bridgectl/bridgectl/transport/transporttest"
)

func TestConformance(t *testing.T) {
	for name, c := range map[string]struct {
		stream jetstream.StreamConfig
		query  string
	}{
		"JetStream": {},
		"WorkQueue": {stream: jetstream.StreamConfig{Retention: jetstream.WorkQueuePolicy}},
		"Plain":     {query: "?jetstream=false"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			traits := transporttest.Traits{
				Subject: "orders.created", KeepsSubject: true, KeepsOrder: true, Redelivers: c.query == "", KeepsWhileClosed: c.query == "",
				Impossible: &transport.Envelope{ID: "large", Subject: "orders.created", Payload: make([]byte, 2<<20)},
			}
			transporttest.Run(t, traits, func(t *testing.T) transporttest.Channel {
				r := newRig(t, c.stream)
				return transporttest.Channel{
					Sender: func() transport.Sender {
						s, err := nats.NewSender(parse(t, r.url(c.query)), r.opts)
						check.NoError(t, err)
						return s
					},
					Receiver: func() transport.Receiver {
						receiver, err := nats.NewReceiver(parse(t, r.url("orders.>"+c.query)), r.opts)
						check.NoError(t, err)
						return receiver
					},
				}
			})
		})
	}
}
