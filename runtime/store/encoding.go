package store

import (
	"encoding/binary"
	"errors"

	"github.com/bridgectl/bridgectl/transport"
)

// Encode returns a message as stores keep it, whatever bytes it holds: the ID,
// the subject, the payload, and each header's name and value, each after its
// length as a varint.
func Encode(e transport.Envelope) []byte {
	data := make([]byte, 0, len(e.Payload)+128)
	data = appendPart(appendPart(appendPart(data, e.ID), e.Subject), e.Payload)
	for name, value := range e.Headers {
		data = appendPart(appendPart(data, name), value)
	}
	return data
}

func appendPart[T string | []byte](data []byte, part T) []byte {
	return append(binary.AppendUvarint(data, uint64(len(part))), part...)
}

var errDamaged = errors.New("the stored message is damaged")

// Decode undoes [Encode]. The payload is a slice of data or, with an error, all of it.
func Decode(data []byte) (transport.Envelope, error) {
	raw := transport.Envelope{Payload: data}
	var parts [][]byte
	for len(data) > 0 {
		size, n := binary.Uvarint(data)
		if n <= 0 || size > uint64(len(data)-n) {
			return raw, errDamaged
		}
		end := n + int(size)
		parts, data = append(parts, data[n:end:end]), data[end:]
	}
	if len(parts) < 3 || len(parts)%2 == 0 {
		return raw, errDamaged
	}
	e := transport.Envelope{ID: string(parts[0]), Subject: string(parts[1]), Payload: parts[2]}
	if len(parts) > 3 {
		e.Headers = map[string]string{}
	}
	for i := 3; i < len(parts); i += 2 {
		e.Headers[string(parts[i])] = string(parts[i+1])
	}
	return e, nil
}
