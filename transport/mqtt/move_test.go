package mqtt

import (
	"testing"

	"github.com/eclipse/paho.golang/packets"

	"github.com/bridgectl/bridgectl/clock/clocktest"
	"github.com/bridgectl/bridgectl/transport"
	"github.com/bridgectl/bridgectl/transport/transporttest"
)

func TestMoveWaitsForABacklogThatComesAfterTheAnswer(t *testing.T) {
	own, in, clk := newScript(t), new(transporttest.Intake), clocktest.NewFake()
	own.receiver("plant/#?keepalive=1h", transport.Options{Route: "new", FormerRoute: "old", Clock: clk}, in)
	own.welcome(packets.Connack{SessionPresent: true}) // the look at the former session
	if bye := expect[*packets.Disconnect](own); bye.Properties.SessionExpiryInterval != nil {
		t.Fatalf("the goodbye changes the session: %v", bye)
	}
	own.socket.Close()
	own.welcome(packets.Connack{})
	own.grant()
	own.write(message(1, "plant/new"))

	former := *own
	former.welcome(packets.Connack{SessionPresent: true})
	answer := func() {
		former.write(&packets.Unsuback{PacketID: expect[*packets.Unsubscribe](&former).PacketID, Reasons: []byte{0}, Properties: noProperties})
	}
	next := func(want string) {
		d := in.Next(t)
		d.Ack()
		if d.Subject != want {
			t.Fatalf("%q arrived; want %q", d.Subject, want)
		}
	}
	const timers = 3 // two pings, and the wait for quiet
	answer()
	check(t, clk.WaitForTimers(t.Context(), timers))
	former.write(message(1, "plant/old"))
	next("plant/old")
	former.expectAcks(1)
	for range 2 {
		check(t, clk.WaitForTimers(t.Context(), timers))
		clk.Advance(lull)
	}
	answer()
	next("plant/new")

	check(t, clk.WaitForTimers(t.Context(), timers))
	clk.Advance(lastCall)
	answer()
	if bye := expect[*packets.Disconnect](&former); valueOr(bye.Properties.SessionExpiryInterval, 1) != 0 {
		t.Errorf("the goodbye keeps the session: %v", bye)
	}
}
