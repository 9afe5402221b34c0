package mqtt

import (
	"context"
	"net"
	"testing"
	"testing/synctest"
	"time"

	"github.com/eclipse/paho.golang/packets"

	"github.com/bridgectl/bridgectl/clock"
	"github.com/bridgectl/bridgectl/transport"
	"github.com/bridgectl/bridgectl/transport/driver"
)

// A receiver whose inbox is full reads nothing, so it cannot hear the answers to its pings.
func TestFullInboxIsNotTakenForASilentBroker(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ours, theirs := net.Pipe()
		c, s := newConn(ours, clock.Real{}), &script{T: t, socket: theirs}
		c.welcome, c.keepAlive = &packets.Connack{Properties: noProperties}, 30*time.Second
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		sub := newSubscriber(ctx, build(t, NewReceiver, "mqtt://host/#", transport.Options{}), c, driver.NewInbox(1))
		go c.serve(ctx, ctx, new(packets.Disconnect), sub.handle) //nolint:errcheck // c.life says why it ended
		s.grant()
		for id := range uint16(2) {
			m := message(id+1, "")
			m.Payload = []byte("x")
			s.write(m)
		}
		for range 10 {
			expect[*packets.Pingreq](s)
		}
		check(t, context.Cause(c.life))
	})
}
