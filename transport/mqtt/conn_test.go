package mqtt

import (
	"context"
	"net"
	"testing"
	"testing/synctest"
	"time"

	"github.com/eclipse/paho.golang/packets"

	"github.com/bridgectl/bridgectl/transport"
	"github.com/bridgectl/bridgectl/transport/internal/session"
)

// A receiver whose inbox is full reads nothing, so it cannot hear the answers to its pings.
func TestFullInboxIsNotTakenForASilentBroker(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ours, theirs := net.Pipe()
		s := &script{T: t, socket: theirs}
		r := session.NewReceiver(session.Config{Timeout: time.Second}, session.Streaming(func(sc *session.Conn, _ transport.Intake) (session.Serve, error) {
			c := newConn(sc, ours)
			c.welcome, c.keepAlive = &packets.Connack{Properties: noProperties}, 30*time.Second
			return func(ctx context.Context) error {
				sub := newSubscriber(ctx, build(t, NewReceiver, "mqtt://host/#", transport.Options{}), c, session.NewInbox(1))
				defer sub.stop()
				return c.serve(ctx, sub.handle)
			}, nil
		}))
		check(t, r.Open(t.Context(), nil))
		defer r.Close(t.Context())
		defer ours.Close()
		s.grant()
		for id := range uint16(2) {
			m := message(id+1, "")
			m.Payload = []byte("x")
			s.write(m)
		}
		for range 10 {
			expect[*packets.Pingreq](s)
		}
		check(t, r.Health(t.Context()).Err)
	})
}
