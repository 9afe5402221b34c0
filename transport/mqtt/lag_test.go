package mqtt

import (
	"testing"

	"github.com/eclipse/paho.golang/packets"

	"github.com/bridgectl/bridgectl/transport"
)

func TestMostBehindCountsUpToTheAnswerToAPing(t *testing.T) {
	s := newScript(t)
	r, in := s.subscribed("plant/#", transport.Options{Ephemeral: true})
	// Each message is read before the next is written, as from a broker that is slow to empty its queue.
	flush := func(n int, payload []byte) {
		for range n {
			s.write(&packets.Publish{Topic: "plant/t", Payload: payload, Properties: new(packets.Properties)})
			in.Next(t)
		}
	}
	flush(50, nil)
	s.receiverIsSilent()
	if r.MostBehind() != 0 {
		t.Errorf("a reader who keeps up is %d behind", r.MostBehind())
	}
	for _, c := range []struct{ backlog, most int }{{20, 20}, {10, 20}, {30, 30}} {
		flush(1, make([]byte, backlogBytes))
		expect[*packets.Pingreq](s)
		flush(c.backlog-1, nil)
		s.write(&packets.Pingresp{})
		flush(50, nil)
		s.receiverIsSilent()
		if r.MostBehind() != c.most {
			t.Errorf("after a backlog of %d, the most is %d; want %d", c.backlog, r.MostBehind(), c.most)
		}
	}
}
