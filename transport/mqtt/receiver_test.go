package mqtt

import (
	"context"
	"errors"
	"io"
	"math"
	"testing"
	"time"

	"github.com/eclipse/paho.golang/packets"

	"github.com/bridgectl/bridgectl/clock/clocktest"
	"github.com/bridgectl/bridgectl/internal/wait"
	"github.com/bridgectl/bridgectl/transport"
	"github.com/bridgectl/bridgectl/transport/transporttest"
)

func TestSessionIsPersistentByDefault(t *testing.T) {
	s := newScript(t)
	s.receiver("plant/#", transport.Options{}, new(transporttest.Intake))
	s.welcome(packets.Connack{})
	if s.hello.CleanStart || *s.hello.Properties.SessionExpiryInterval != math.MaxUint32 || s.hello.KeepAlive != 30 {
		t.Errorf("the client sent %v", s.hello)
	}
	want := packets.SubOptions{Topic: "plant/#", QoS: 1, RetainHandling: packets.RetainSendOnSubscribeIfNew, RetainAsPublished: true}
	if got := s.grant().Subscriptions[0]; got != want {
		t.Errorf("the subscription is %+v; want %+v", got, want)
	}
}

func TestAcksLeaveInOrderAndOnlyWhenMade(t *testing.T) {
	s := newScript(t)
	_, in := s.subscribed("plant/#", transport.Options{})
	s.write(message(7, ""), message(3, ""), message(5, ""))
	first, second, third := in.Next(t), in.Next(t), in.Next(t)
	third.Ack()
	s.receiverIsSilent()
	first.Ack()
	s.expectAcks(7)
	s.receiverIsSilent()
	second.Ack()
	s.expectAcks(3, 5)
}

func TestAckBelongsToItsConnection(t *testing.T) {
	s := newScript(t)
	_, in := s.subscribed("plant/#", transport.Options{})
	s.write(message(1, "plant/old"))
	old := in.Next(t)
	s.socket.Close()

	s.welcome(packets.Connack{SessionPresent: true})
	s.grant()
	s.write(message(1, "plant/new"))
	fresh := in.Next(t)
	old.Ack()
	s.receiverIsSilent()
	fresh.Ack()
	s.expectAcks(1)
}

func TestBacklogBeforeSubackIsDelivered(t *testing.T) {
	s, in := newScript(t), new(transporttest.Intake)
	r := s.receiver("plant/#", transport.Options{}, in)
	s.welcome(packets.Connack{SessionPresent: true})
	s.write(message(1, "plant/backlog"))
	if d := in.Next(t); d.Subject != "plant/backlog" || wait.Closed(r.Started()) {
		t.Errorf("%q arrived, and Started is closed: %t", d.Subject, wait.Closed(r.Started()))
	}
	s.grant()
	<-r.Started()
}

func TestCloseSendsAcksAndWaitsForTheBroker(t *testing.T) {
	s := newScript(t)
	r, in := s.subscribed("plant/#", transport.Options{})
	s.write(message(1, ""), message(2, ""))
	in.Next(t).Ack()
	closed := make(chan struct{})
	go func() {
		defer close(closed)
		_ = r.Close(t.Context())
	}()
	s.expectAcks(1)
	if bye := expect[*packets.Disconnect](s); bye.Properties.SessionExpiryInterval != nil {
		t.Errorf("the goodbye changes the session: %v", bye)
	}
	if _, err := packets.ReadPacket(s.socket); !errors.Is(err, io.EOF) || wait.Closed(closed) {
		t.Errorf("after the goodbye, reading gives %v, and Close has returned: %t", err, wait.Closed(closed))
	}
	s.socket.Close()
	<-closed
}

// A stuckIntake never has room.
type stuckIntake struct{ transport.Intake }

func (stuckIntake) Deliver(ctx context.Context, _ transport.Delivery) error {
	<-ctx.Done()
	return ctx.Err()
}

// halfKeepAlive moves the clock to a connection's next ping.
func halfKeepAlive(t *testing.T, clk *clocktest.Fake) {
	check(t, clk.WaitForTimers(t.Context(), 1))
	clk.Advance(15 * time.Second)
}

func TestBlockedIntakeDoesNotStarveTheKeepAlive(t *testing.T) {
	s, clk := newScript(t), clocktest.NewFake()
	r := s.receiver("plant/#", transport.Options{Clock: clk}, stuckIntake{})
	s.welcome(packets.Connack{})
	s.grant()
	s.write(message(1, ""), message(2, ""), message(3, ""))
	for range 10 {
		s.receiverIsSilent()
		halfKeepAlive(t, clk)
		expect[*packets.Pingreq](s)
		s.write(new(packets.Pingresp))
	}
	if h := r.Health(t.Context()); !h.Subscribed {
		t.Errorf("the health is %+v", h)
	}
}

func TestSilentBrokerIsGivenUp(t *testing.T) {
	s, clk := newScript(t), clocktest.NewFake()
	r, _ := s.subscribed("plant/#", transport.Options{Clock: clk})
	for range 3 {
		halfKeepAlive(t, clk)
		expect[*packets.Pingreq](s)
	}
	halfKeepAlive(t, clk)
	wantError(t, failure(t, r), "stopped answering")
}

func TestBrokerSetsTheKeepAlive(t *testing.T) {
	s, clk := newScript(t), clocktest.NewFake()
	s.receiver("plant/#?keepalive=1h", transport.Options{Clock: clk}, stuckIntake{})
	s.welcome(packets.Connack{Properties: &packets.Properties{ServerKeepAlive: new(uint16(30))}})
	s.grant()
	halfKeepAlive(t, clk)
	expect[*packets.Pingreq](s)
}

func TestUnansweredConnectTimesOut(t *testing.T) {
	s, clk := newScript(t), clocktest.NewFake()
	r := s.receiver("plant/#", transport.Options{Clock: clk}, stuckIntake{})
	s.accept()
	clk.Advance(10 * time.Second)
	wantError(t, failure(t, r), "did not answer within 10s")
}

func TestServerThatIsNoMQTT5Broker(t *testing.T) {
	for name, c := range map[string]struct{ answer, want string }{
		"MQTT 3":          {"\x20\x02\x00\x01", ErrVersion.Error()},
		"a later version": {"\x20\x03\x00\x84\x00", ErrVersion.Error()},
		"hangs up":        {"", "not speak MQTT 5"},
		"HTTP":            {"HTTP/1.1 400 Bad Request\r\n\r\n", "not MQTT"},
		"refuses":         {"\x20\x03\x00\x87\x00", "Not authorized (0x87)"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScript(t)
			r := s.receiver("plant/#", transport.Options{Clock: clocktest.NewFake()}, stuckIntake{})
			s.accept()
			_, err := io.WriteString(s.socket, c.answer)
			check(t, errors.Join(err, s.socket.Close()))
			wantError(t, failure(t, r), c.want)
		})
	}
}

func TestTakeoverIsLoggedAsAnError(t *testing.T) {
	s := newScript(t)
	log, logger := newJournal()
	r, _ := s.subscribed("plant/#", transport.Options{Logger: logger})
	s.write(&packets.Disconnect{ReasonCode: packets.DisconnectSessionTakenOver})
	if err := failure(t, r); !errors.Is(err, ErrTakenOver) || !log.has(`level=ERROR msg="session taken over`) {
		t.Errorf("the health has %v, or no error was logged", err)
	}
}

func TestLostSessionIsAnError(t *testing.T) {
	const lost = `level=ERROR msg="the broker has lost the session`
	s := newScript(t)
	log, logger := newJournal()
	s.subscribed("plant/#", transport.Options{Logger: logger})
	s.socket.Close()
	s.welcome(packets.Connack{})
	log.await(t, lost)

	s = newScript(t)
	log, logger = newJournal()
	s.subscribed("plant/#", transport.Options{Logger: logger, Remember: func(context.Context, string) bool { return true }})
	log.await(t, lost)
}

func TestCapOnSessionExpiryShows(t *testing.T) {
	s := newScript(t)
	log, logger := newJournal()
	r := s.receiver("plant/#", transport.Options{Logger: logger}, stuckIntake{})
	s.welcome(packets.Connack{Properties: &packets.Properties{SessionExpiryInterval: new(uint32(86400))}})
	s.grant()
	<-r.Started()
	if got := valueOr(r.Health(t.Context()).SessionExpiry, 0); got != 24*time.Hour {
		t.Errorf("the health has the expiry %s", got)
	}
	log.await(t, "session_expiry=24h")
}

func TestBacklogDoesNotDelayReadiness(t *testing.T) {
	s := newScript(t)
	r := s.receiver("plant/#", transport.Options{}, stuckIntake{})
	s.welcome(packets.Connack{SessionPresent: true})
	for id := range uint16(2) {
		large := message(id+1, "")
		large.Payload = make([]byte, 2<<20)
		s.write(large)
	}
	transporttest.WaitHealth(t, r, func(h transport.Health) bool { return h.Subscribed && h.HasTopic("plant/#") })
}

func TestPressureFollowsWhatIsUnacknowledged(t *testing.T) {
	for params, limit := range map[string]uint16{"": 500, "?prefetch=20": 20} {
		s := newScript(t)
		r, in := s.subscribed("plant/#"+params, transport.Options{})
		pressure := r.Capabilities().Pressure
		want := map[uint16]transport.Pressure{9: transport.NoPressure, 10: transport.MayDiscard, limit - 1: transport.MayDiscard, limit: transport.WillDiscard}
		var held []transport.Delivery
		for id := uint16(1); id <= limit; id++ {
			s.write(message(id, ""))
			held = append(held, in.Next(t))
			if want, ok := want[id]; ok && pressure() != want {
				t.Errorf("with %d of %d, the pressure is %d; want %d", id, limit, pressure(), want)
			}
		}
		for _, d := range held[1:] {
			d.Ack()
		}
		behindTheFirst := pressure()
		held[0].Ack()
		if behindTheFirst != transport.WillDiscard || pressure() != transport.NoPressure {
			t.Errorf("the pressure is %d before the first is acknowledged, and %d after", behindTheFirst, pressure())
		}
	}
}

func TestRefusedSubscriptionIsTriedAgain(t *testing.T) {
	for code, want := range map[byte]string{0x87: `refused the subscription to "secret/#": Not authorized`, 0: "only QoS 0"} {
		s, clk := newScript(t), clocktest.NewFake()
		r := s.receiver("plant/#?topic=secret/#", transport.Options{Clock: clk}, stuckIntake{})
		s.welcome(packets.Connack{})
		s.grant()
		s.write(&packets.Suback{PacketID: expect[*packets.Subscribe](s).PacketID, Reasons: []byte{code}})
		wantError(t, failure(t, r), want)
		if h := r.Health(t.Context()); !h.Connected || h.Subscribed || !h.HasTopic("plant/#") || h.HasTopic("secret/#") || wait.Closed(r.Started()) {
			t.Errorf("the health is %+v, or Started is closed", h)
		}

		check(t, clk.WaitForTimers(t.Context(), 2))
		clk.Advance(wait.FirstPause)
		s.grant()
		<-r.Started()
	}
}

func TestReceiveAtQoS0And2(t *testing.T) {
	s := newScript(t)
	_, in := s.subscribed("plant/#?qos=2", transport.Options{})
	s.write(&packets.Publish{Topic: "plant/t"}, &packets.Publish{Topic: "plant/t", QoS: 2, PacketID: 4})
	in.Next(t).Ack()
	d := in.Next(t)
	s.receiverIsSilent()
	d.Ack()
	received := expect[*packets.Pubrec](s)
	s.write(&packets.Pubrel{PacketID: 4})
	if completed := expect[*packets.Pubcomp](s); received.PacketID != 4 || completed.PacketID != 4 {
		t.Errorf("the client sent %v and %v", received, completed)
	}
}

func TestReconcile(t *testing.T) {
	for name, c := range map[string]struct {
		by, topic      string // by is the filter whose identifier the message has
		fresh          bool
		unsubscription string
	}{
		"kept":                     {by: "plant/#", topic: "plant/t"},
		"removed":                  {by: "old/+/t", topic: "old/1/t", unsubscription: "old/+/t"},
		"removed, like a kept one": {by: "mill/#", topic: "mill/t", unsubscription: "mill/#"},
		"widened":                  {by: "plant/t", topic: "plant/t", unsubscription: "plant/t"},
		"rewritten by the broker":  {by: "plant/#", topic: "tenant/plant/t"},
		"no identifier":            {topic: "plant/t"},
		"no identifier, removed":   {topic: "old/t"},
		"no identifier, rewritten": {topic: "tenant/plant/t", fresh: true},
	} {
		t.Run(name, func(t *testing.T) {
			s, in := newScript(t), new(transporttest.Intake)
			s.receiver("plant/#", transport.Options{}, in)
			s.welcome(packets.Connack{SessionPresent: !c.fresh})
			s.grant()
			m := message(1, c.topic)
			if c.by != "" {
				m.Properties.SubscriptionIdentifier = new(int(shapeOf(c.by)))
			}
			s.write(m)
			m.PacketID = 2
			s.write(m, message(3, "plant/last"))

			if c.unsubscription != "" {
				if got := expect[*packets.Unsubscribe](s).Topics[0]; got != c.unsubscription {
					t.Errorf("it unsubscribed from %q", got)
				}
			}
			for _, want := range []string{c.topic, c.topic, "plant/last"} {
				d := in.Next(t)
				d.Ack()
				if d.Subject != want {
					t.Fatalf("%q arrived; want %q", d.Subject, want)
				}
			}
			s.expectAcks(1, 2, 3)
		})
	}
}
