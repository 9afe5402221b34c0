package servicebus

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"maps"
	"net"
	"slices"

	"github.com/bridgectl/bridgectl/transport/internal/session"
)

// A mender rewrites the messages that arrive on a socket, so that the SDK can read
// them all. At one that it cannot, it would end the link, and so at every attempt.
type mender struct {
	in      *bufio.Reader
	partial map[link][]byte // the messages of which more is to come
}

type link struct {
	channel uint16
	handle  uint64
}

func newMender(raw net.Conn) net.Conn {
	m := &mender{bufio.NewReader(raw), map[link][]byte{}}
	return &session.Filtered{Conn: raw, Next: m.next}
}

// A frame starts with its size, where its body is, its kind and its channel.
const (
	frameHead = 8
	maxFrame  = 1 << 20 // the SDK asks for 64 KiB
)

// The descriptors of two performatives, and the places of a transfer's fields.
const (
	begin, transfer         = 0x11, 0x14
	moreField, abortedField = 5, 9
)

// next returns a frame. The last transfer of a message has all of it, and those
// before it are empty, since the two sides count them.
func (m *mender) next() ([]byte, error) {
	frame := make([]byte, frameHead)
	if _, err := io.ReadFull(m.in, frame); err != nil || bytes.HasPrefix(frame, []byte("AMQP")) {
		return frame, err
	}
	size, bodyAt := int(binary.BigEndian.Uint32(frame)), 4*int(frame[4])
	if bodyAt < frameHead || size < bodyAt || size > maxFrame {
		return nil, errors.New("the server does not speak AMQP 1.0")
	}
	frame = append(frame, make([]byte, size-frameHead)...)
	if _, err := io.ReadFull(m.in, frame[frameHead:]); err != nil {
		return nil, err
	}
	performative, payload := cut(frame[bodyAt:])
	descriptor, list := performative.described()
	channel, fields := binary.BigEndian.Uint16(frame[6:]), list.items()
	if descriptor.number() == begin {
		maps.DeleteFunc(m.partial, func(l link, _ []byte) bool { return l.channel == channel })
	}
	if descriptor.number() != transfer || len(fields) == 0 {
		return frame, nil
	}
	isSet := func(field int) bool { return field < len(fields) && fields[field].isTrue() }
	l := link{channel, fields[0].number()}
	message := m.partial[l]
	message = append(message, payload...)
	delete(m.partial, l)
	frame = frame[:len(frame)-len(payload)]
	switch {
	case isSet(abortedField):
	case isSet(moreField):
		m.partial[l] = message
	default:
		frame = slices.Concat(frame, mendMessage(message, 0))
	}
	binary.BigEndian.PutUint32(frame, uint32(len(frame)))
	return frame, nil
}
