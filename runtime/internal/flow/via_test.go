package flow

import (
	"testing"

	"github.com/bridgectl/bridgectl/transport"
)

func TestAnotherMachinesLocalBrokerIsNotWhereAMessageCameFrom(t *testing.T) {
	own := machine
	t.Cleanup(func() { machine = own })
	t.Cleanup(serverDigests.Clear)
	for server, isEchoElsewhere := range map[string]bool{"mqtt://localhost:1883": false, "mqtt://edge.example:1883": true} {
		machine = func() string { return "here" }
		e := transport.Envelope{Subject: "t", Headers: map[string]string{
			transport.ViaHeader: "0 " + placeOf(server, "t") + " " + placeOf("mqtt://cloud.example:1883", "t"),
		}}
		target := transport.Address{Server: server}
		if !isEcho(target, &e) {
			t.Errorf("%s: the message would go back", server)
		}
		machine = func() string { return "elsewhere" }
		serverDigests.Clear()
		if got := isEcho(target, &e); got != isEchoElsewhere {
			t.Errorf("%s: an echo on another machine = %v", server, got)
		}
	}
}
