package amqp

import (
	"encoding/binary"
	"io"
	"net"
	"slices"
	"testing"

	"github.com/bridgectl/bridgectl/transport"
)

// A method is the class and the number of an AMQP method.
type method [2]uint16

var (
	start, startOK                = method{10, 10}, method{10, 11}
	publish                       = method{60, 40}
	basicAck, basicNack           = method{60, 80}, method{60, 120}
	closeChannel, closeConnection = method{20, 40}, method{10, 50}
)

// answers are a broker's to what a sender asks, with their arguments.
var answers = map[method]struct {
	method
	arguments string
}{
	startOK:  {method{10, 30}, "\x00\x10\x00\x02\x00\x00\x00\x00"}, // tune
	{10, 40}: {method{10, 41}, "\x00"},                             // open the connection
	{10, 50}: {method{10, 51}, ""},                                 // close it
	{20, 10}: {method{20, 11}, "\x00\x00\x00\x00"},                 // open a channel
	{20, 40}: {method{20, 41}, ""},                                 // close it
	{40, 10}: {method{40, 11}, ""},                                 // declare an exchange
	{85, 10}: {method{85, 11}, ""},                                 // ask for confirms
}

// confirmWith plays a broker that gives these answers to the publishes of one channel.
func confirmWith(socket net.Conn, code uint16, confirms ...method) {
	defer socket.Close()
	var frame struct {
		Kind    uint8
		Channel uint16
		Size    uint32
	}
	write := func(m method, arguments string) {
		frame.Kind, frame.Size = 1, uint32(4+len(arguments))
		out, _ := binary.Append(nil, binary.BigEndian, frame)
		out, _ = binary.Append(out, binary.BigEndian, m)
		_, _ = socket.Write(append(append(out, arguments...), 0xCE))
	}
	_, _ = io.CopyN(io.Discard, socket, 8) // the protocol's header
	write(start, "\x00\x09\x00\x00\x00\x00\x00\x00\x00\x05PLAIN\x00\x00\x00\x05en_US")
	var tag uint64
	for binary.Read(socket, binary.BigEndian, &frame) == nil {
		body := make([]byte, frame.Size+1)
		if _, err := io.ReadFull(socket, body); err != nil || frame.Kind != 1 {
			continue
		}
		m := method{binary.BigEndian.Uint16(body), binary.BigEndian.Uint16(body[2:])}
		if answer, ok := answers[m]; ok {
			write(answer.method, answer.arguments)
		} else if m == publish {
			tag++
			switch answer := confirms[tag-1]; answer {
			case method{}:
				return
			case closeConnection:
				frame.Channel = 0
				fallthrough
			case closeChannel:
				write(answer, string(binary.BigEndian.AppendUint16(nil, code))+"\x00\x00\x00\x00\x00")
			default:
				write(answer, string(binary.BigEndian.AppendUint64(nil, tag))+"\x00")
			}
		}
	}
}

func senderTo(t *testing.T, code uint16, confirms ...method) *Sender {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	go func() {
		if socket, err := listener.Accept(); err == nil {
			confirmWith(socket, code, confirms...)
		}
	}()
	s, err := NewSender(parse(t, "amqp://"+listener.Addr().String()+"?exchange=x"), transport.Options{})
	if err != nil {
		t.Fatal(err)
	}
	if err := s.Open(t.Context()); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { s.Close(t.Context()) })
	return s
}

func TestWhichEndsAreSuspect(t *testing.T) {
	for name, c := range map[string]struct {
		answer  method
		code    uint16
		suspect bool
	}{
		"a denied key":       {closeChannel, 403, true},
		"a missing exchange": {closeChannel, 404, false},
		"an internal error":  {closeConnection, 541, true},
		"a shutdown":         {closeConnection, 320, false},
		"a hang-up":          {suspect: true},
	} {
		err := transport.Send(t.Context(), senderTo(t, c.code, c.answer), transport.Envelope{})
		if err == nil || transport.IsPermanent(err) || transport.IsSuspect(err) != c.suspect {
			t.Errorf("%s gives %v; want a transient error that is suspect: %t", name, err, c.suspect)
		}
	}
}

func TestANackIsSuspect(t *testing.T) {
	errs := senderTo(t, 0, basicAck, basicNack, basicAck).Send(t.Context(), make([]transport.Envelope, 3))
	if !slices.Equal(errs, []error{nil, transport.Suspect(errNacked), nil}) {
		t.Errorf("the outcomes are %v; want the second message alone to fail", errs)
	}
}
