package mqtt

import (
	"cmp"
	"context"

	"github.com/bridgectl/bridgectl/transport"
)

// A publisher311 also looks out for loops, which no header can end in MQTT 3.1.1.
type publisher311 struct{ *publisher }

// Send tells the listeners first, since an echo can come before the broker's answer.
func (p publisher311) Send(ctx context.Context, batch []transport.Envelope, progress func()) []error {
	server, now := p.s.Capabilities().Address.Server, p.Clock.Now()
	for _, e := range batch {
		if via := e.Headers[transport.ViaHeader]; via != "" {
			topic := cmp.Or(p.s.topic, e.Subject)
			d := digestOf(topic, e.Payload)
			eachListener(server, topic, func(s *subscriber) { s.echoes.expect(d, via, now) })
			p.s.repeats.count(d, topic, now, p.Log)
		}
	}
	errs := p.publisher.Send(ctx, batch, progress)
	for i, err := range errs {
		if e := batch[i]; err != nil && e.Headers[transport.ViaHeader] != "" {
			topic := cmp.Or(p.s.topic, e.Subject)
			eachListener(server, topic, func(s *subscriber) { s.echoes.take(digestOf(topic, e.Payload), now) })
		}
	}
	return errs
}
