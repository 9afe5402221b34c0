package mqtt

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/eclipse/paho.golang/packets"
)

// This file reads and writes a PUBLISH of MQTT 5. The library can, but copies each
// part several times; BenchmarkPublish compares the two. MQTT's variable byte
// integer is Go's uvarint.

// maxRemaining is the most bytes that can follow a packet's fixed header.
const maxRemaining = 1<<28 - 1

// The flags in the first byte of a PUBLISH.
const (
	retainFlag    = 1 << 0
	qosShift      = 1
	duplicateFlag = 1 << 3
)

var errMalformed = errors.New("the broker sent a malformed publish")

// readPublish reads a packet whose first byte says that it is a PUBLISH.
func readPublish(in *bufio.Reader) (*packets.Publish, error) {
	flags, err := in.ReadByte()
	if err != nil {
		return nil, err
	}
	size, err := binary.ReadUvarint(in)
	if err != nil {
		return nil, err
	}
	if size < 2 || size > maxRemaining {
		return nil, errMalformed
	}
	body := make([]byte, size)
	if _, err := io.ReadFull(in, body); err != nil {
		return nil, err
	}

	p := &packets.Publish{QoS: flags >> qosShift & 3, Retain: flags&retainFlag != 0, Duplicate: flags&duplicateFlag != 0}
	rest := bytes.NewBuffer(body)
	p.Topic = string(rest.Next(int(binary.BigEndian.Uint16(rest.Next(2)))))
	if p.QoS > 0 {
		if rest.Len() < 2 {
			return nil, errMalformed
		}
		p.PacketID = binary.BigEndian.Uint16(rest.Next(2))
	}
	p.Properties = new(packets.Properties)
	if err := p.Properties.Unpack(rest, packets.PUBLISH); err != nil {
		return nil, fmt.Errorf("%w: %w", errMalformed, err)
	}
	p.Payload = rest.Bytes()
	return p, nil
}

// writePublish writes what [PublishFromEnvelope] has made, and knows no other properties.
func writePublish(out *bytes.Buffer, p *packets.Publish) (written int64, err error) {
	props := appendProperties(make([]byte, 0, 256), p.Properties)
	head := appendField(make([]byte, 0, 128), p.Topic)
	if p.QoS > 0 {
		head = binary.BigEndian.AppendUint16(head, p.PacketID)
	}
	head = binary.AppendUvarint(head, uint64(len(props)))
	size := len(head) + len(props) + len(p.Payload)
	if size > maxRemaining {
		return 0, fmt.Errorf("the message takes %d bytes, and MQTT's limit is %d", size, maxRemaining)
	}
	first := packets.PUBLISH<<4 | p.QoS<<qosShift
	if p.Retain {
		first |= retainFlag
	}

	before := out.Len()
	out.WriteByte(first)
	out.Write(binary.AppendUvarint(out.AvailableBuffer(), uint64(size)))
	out.Write(head)
	out.Write(props)
	out.Write(p.Payload)
	return int64(out.Len() - before), nil
}

func appendProperties(b []byte, p *packets.Properties) []byte {
	if p.ContentType != "" {
		b = appendField(append(b, packets.PropContentType), p.ContentType)
	}
	if p.ResponseTopic != "" {
		b = appendField(append(b, packets.PropResponseTopic), p.ResponseTopic)
	}
	if len(p.CorrelationData) > 0 {
		b = appendField(append(b, packets.PropCorrelationData), p.CorrelationData)
	}
	for _, u := range p.User {
		b = appendField(append(b, packets.PropUser), u.Key)
		b = appendField(b, u.Value)
	}
	return b
}

// appendField appends up to 65,535 bytes, after their number.
func appendField[T string | []byte](b []byte, field T) []byte {
	return append(binary.BigEndian.AppendUint16(b, uint16(len(field))), field...)
}
