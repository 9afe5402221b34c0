package mqtt

import (
	"cmp"
	"log/slog"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/eclipse/paho.golang/packets"

	"github.com/bridgectl/bridgectl/clock"
	"github.com/bridgectl/bridgectl/transport"
	"github.com/bridgectl/bridgectl/transport/transporttest"
)

// patience turns a hang into a failure.
const patience = time.Minute

// A script is a broker whose every packet the test reads and writes itself.
type script struct {
	*testing.T
	listener *net.TCPListener
	socket   net.Conn         // the latest
	hello    *packets.Connect // of that connection
}

func newScript(t *testing.T) *script {
	l, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	check(t, err)
	check(t, l.SetDeadline(time.Now().Add(patience)))
	t.Cleanup(func() { l.Close() })
	return &script{T: t, listener: l}
}

func (s *script) url(rest string) string { return "mqtt://" + s.listener.Addr().String() + "/" + rest }

func (s *script) receiver(rest string, opts transport.Options, intake transport.Intake) *Receiver {
	r := build(s.T, NewReceiver, s.url(rest), opts)
	check(s.T, r.Open(s.Context(), intake))
	closeNow(s.T, r.Close)
	return r
}

// subscribed returns a receiver of one filter, which has been granted.
func (s *script) subscribed(rest string, opts transport.Options) (*Receiver, *transporttest.Intake) {
	in := new(transporttest.Intake)
	r := s.receiver(rest, opts, in)
	s.welcome(packets.Connack{})
	s.grant()
	transporttest.WaitHealth(s, r, func(h transport.Health) bool { return h.Subscribed })
	return r, in
}

// sender returns one that the broker has welcomed with these properties.
func (s *script) sender(rest string, props *packets.Properties) *Sender {
	sender := build(s.T, NewSender, s.url(rest), transport.Options{})
	check(s.T, sender.Open(s.Context()))
	closeNow(s.T, sender.Close)
	s.welcome(packets.Connack{Properties: props})
	return sender
}

func (s *script) accept() {
	s.Helper()
	s.pickUp()
	s.hello = expect[*packets.Connect](s)
}

func (s *script) pickUp() {
	s.Helper()
	socket, err := s.listener.Accept()
	check(s.T, err)
	check(s.T, socket.SetDeadline(time.Now().Add(patience)))
	s.Cleanup(func() { socket.Close() })
	s.socket = socket
}

func (s *script) welcome(answer packets.Connack) {
	s.Helper()
	s.accept()
	s.write(&answer)
}

// grant answers the next packet, which must be a subscription.
func (s *script) grant() *packets.Subscribe {
	s.Helper()
	p := expect[*packets.Subscribe](s)
	s.write(&packets.Suback{PacketID: p.PacketID, Reasons: []byte{p.Subscriptions[0].QoS}})
	return p
}

func (s *script) write(all ...packets.Packet) {
	s.Helper()
	for _, p := range all {
		_, err := p.WriteTo(s.socket)
		check(s.T, err)
	}
}

// expect returns the next packet, which must be a P.
func expect[P packets.Packet](s *script) P {
	s.Helper()
	next, err := packets.ReadPacket(s.socket)
	check(s.T, err)
	p, ok := next.Content.(P)
	if !ok {
		s.Fatalf("the client sent %.200s; want a %T", next, p)
	}
	return p
}

func (s *script) expectAcks(ids ...uint16) {
	s.Helper()
	for _, want := range ids {
		if got := expect[*packets.Puback](s).PacketID; got != want {
			s.Fatalf("the client acknowledged %d; want %d", got, want)
		}
	}
}

// receiverIsSilent shows that a receiver has sent nothing more, with a packet that it answers at once.
func (s *script) receiverIsSilent() {
	s.Helper()
	s.write(&packets.Pubrel{PacketID: 9999})
	expect[*packets.Pubcomp](s)
}

// senderIsSilent is receiverIsSilent for a sender.
func (s *script) senderIsSilent() {
	s.Helper()
	s.write(&packets.Pubrec{PacketID: 9999})
	expect[*packets.Pubrel](s)
}

// message returns a publish at QoS 1, on plant/t by default.
func message(id uint16, topic string) *packets.Publish {
	return &packets.Publish{PacketID: id, QoS: 1, Topic: cmp.Or(topic, "plant/t"), Properties: new(packets.Properties)}
}

// A journal is the lines of a log. It drops those that it has no room for.
type journal chan string

func newJournal() (journal, *slog.Logger) {
	j := make(journal, 100)
	return j, slog.New(slog.NewTextHandler(j, nil))
}

func (j journal) Write(line []byte) (int, error) {
	select {
	case j <- string(line):
	default:
	}
	return len(line), nil
}

// has reports whether a line that has not been looked at has a text.
func (j journal) has(text string) bool {
	for len(j) > 0 {
		if strings.Contains(<-j, text) {
			return true
		}
	}
	return false
}

// await waits for a line that has a text.
func (j journal) await(t *testing.T, text string) {
	t.Helper()
	ctx, cancel := clock.Real{}.WithTimeout(t.Context(), patience)
	defer cancel()
	for line := ""; !strings.Contains(line, text); {
		select {
		case line = <-j:
		case <-ctx.Done():
			t.Fatalf("the log does not have %q", text)
		}
	}
}
