package mqtt

import (
	"bytes"
	"fmt"
	"io"

	"github.com/eclipse/paho.golang/packets"
	v3 "github.com/eclipse/paho.mqtt.golang/packets"
)

// The client thinks in the packets of MQTT 5. Those of 3.1.1 are the same without
// properties and reason codes, and this file translates them at the socket.

// A packet311 is written in the form of MQTT 3.1.1.
type packet311 struct{ packet io.WriterTo }

func (p packet311) WriteTo(w io.Writer) (int64, error) {
	old := to311(p.packet)
	if old == nil {
		return p.packet.WriteTo(w)
	}
	var wire bytes.Buffer
	if err := old.Write(&wire); err != nil {
		return 0, err
	}
	return wire.WriteTo(w)
}

// to311 returns nil for a packet that is the same in both versions.
func to311(packet io.WriterTo) v3.ControlPacket {
	// The standard reserves these flags in a PUBREL and in the two requests.
	const reserved = 1
	switch p := packet.(type) {
	case *packets.Connect:
		return &v3.ConnectPacket{
			FixedHeader: v3.FixedHeader{MessageType: v3.Connect}, ProtocolName: "MQTT", ProtocolVersion: 4,
			ClientIdentifier: p.ClientID, CleanSession: p.CleanStart, Keepalive: p.KeepAlive,
			Username: p.Username, UsernameFlag: p.UsernameFlag, Password: p.Password, PasswordFlag: p.PasswordFlag,
		}
	case *packets.Publish:
		return &v3.PublishPacket{
			FixedHeader: v3.FixedHeader{MessageType: v3.Publish, Qos: p.QoS, Retain: p.Retain},
			TopicName:   p.Topic, MessageID: p.PacketID, Payload: p.Payload,
		}
	case *packets.Pubrec:
		return &v3.PubrecPacket{FixedHeader: v3.FixedHeader{MessageType: v3.Pubrec}, MessageID: p.PacketID}
	case *packets.Pubrel:
		return &v3.PubrelPacket{FixedHeader: v3.FixedHeader{MessageType: v3.Pubrel, Qos: reserved}, MessageID: p.PacketID}
	case *packets.Pubcomp:
		return &v3.PubcompPacket{FixedHeader: v3.FixedHeader{MessageType: v3.Pubcomp}, MessageID: p.PacketID}
	case *packets.Subscribe:
		request := &v3.SubscribePacket{FixedHeader: v3.FixedHeader{MessageType: v3.Subscribe, Qos: reserved}, MessageID: p.PacketID}
		for _, s := range p.Subscriptions {
			request.Topics = append(request.Topics, s.Topic)
			request.Qoss = append(request.Qoss, s.QoS)
		}
		return request
	case *packets.Unsubscribe:
		return &v3.UnsubscribePacket{FixedHeader: v3.FixedHeader{MessageType: v3.Unsubscribe, Qos: reserved}, MessageID: p.PacketID, Topics: p.Topics}
	case *packets.Disconnect:
		return v3.NewControlPacket(v3.Disconnect)
	}
	return nil
}

func read311(r io.Reader) (packets.Packet, error) {
	packet, err := v3.ReadPacket(r)
	if err != nil {
		return nil, err
	}
	switch p := packet.(type) {
	case *v3.PublishPacket:
		return &packets.Publish{Topic: p.TopicName, PacketID: p.MessageID, QoS: p.Qos, Retain: p.Retain, Payload: p.Payload, Properties: noProperties}, nil
	case *v3.PubackPacket:
		return &packets.Puback{PacketID: p.MessageID}, nil
	case *v3.PubrecPacket:
		return &packets.Pubrec{PacketID: p.MessageID}, nil
	case *v3.PubrelPacket:
		return &packets.Pubrel{PacketID: p.MessageID}, nil
	case *v3.PubcompPacket:
		return &packets.Pubcomp{PacketID: p.MessageID}, nil
	case *v3.SubackPacket:
		return &packets.Suback{PacketID: p.MessageID, Reasons: p.ReturnCodes}, nil
	case *v3.UnsubackPacket:
		return &packets.Unsuback{PacketID: p.MessageID}, nil
	case *v3.PingrespPacket:
		return &packets.Pingresp{}, nil
	}
	return nil, fmt.Errorf("the broker sent a %T, which MQTT 3.1.1 does not allow here", packet)
}

// refusals311 words the return codes of a CONNACK.
var refusals311 = map[byte]string{
	v3.ErrRefusedIDRejected:            "Client Identifier not valid",
	v3.ErrRefusedServerUnavailable:     "Server unavailable",
	v3.ErrRefusedBadUsernameOrPassword: "Bad User Name or Password",
	v3.ErrRefusedNotAuthorised:         "Not authorized",
}

// readWelcome311 reads the answer to a CONNECT.
func readWelcome311(r io.Reader) (*packets.Connack, error) {
	packet, err := v3.ReadPacket(r)
	if err != nil {
		return nil, err
	}
	welcome, ok := packet.(*v3.ConnackPacket)
	switch {
	case !ok:
		return nil, errNotMQTT
	case welcome.ReturnCode == v3.ErrRefusedBadProtocolVersion:
		return nil, errLacks311
	case welcome.ReturnCode != v3.Accepted:
		return nil, refusal("the connection", welcome.ReturnCode, refusals311[welcome.ReturnCode])
	}
	return &packets.Connack{SessionPresent: welcome.SessionPresent, Properties: noProperties}, nil
}
