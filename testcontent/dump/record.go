// Package dump reads and writes files of messages: bridgectl's own JSON Lines,
// bare or quoted payloads, CSV, and what mosquitto_sub, kcat, rpk,
// kafka-console-consumer, RabbitMQ's management API and the AWS CLI print.
//
// [Reader.Records] reads a dump in order. To use several cores, take chunks
// from [Reader.Next] and give each goroutine a [Decoder].
package dump

import (
	"bytes"
	"time"

	"github.com/bridgectl/bridgectl/internal/jsonl"
	"github.com/bridgectl/bridgectl/transport"
)

// A Status is what became of a send.
type Status uint8

// The statuses. Only an acknowledged send is owed to the other side.
const (
	Acked Status = iota
	Failed
	Unknown
)

func (s Status) String() string { return jsonl.Statuses[s] }

// Damage is what the tool that wrote a dump did to a message.
type Damage uint8

// The kinds of damage.
const (
	Intact    Damage = iota
	Cut              // Payload is only the start of Size bytes
	Garbled          // Payload is not the bytes that the tool received
	Rewritten        // Payload was parsed and printed again, its numbers rounded
	Dropped          // a blank line, where the tool may have left a message out
)

// A Record is one message of a dump. It and its slices are valid only until
// the next record is read; [Record.Envelope] copies them.
type Record struct {
	Line     int
	Location Location

	ID, Subject []byte
	Headers     []Header
	Payload     []byte
	Time        time.Time // zero if the dump has none
	Status      Status

	// Key is a Kafka message's, and HasKey tells an empty one from none.
	// A Tombstone has null for a payload, which is not an empty one.
	Key               []byte
	HasKey, Tombstone bool

	// ValidJSON says that the payload stands in the dump as JSON and was checked, or is a Row.
	ValidJSON bool
	// InArray says that the payload is an item of an array of payloads, which the reader has opened.
	InArray bool

	// Row says that the payload was made from a row of CSV. Its members keep the
	// spelling of the cells, which have no types.
	Row bool

	Damage Damage
	Size   int // the payload's length as the tool states it, or -1

	// Err says why the text here cannot be read, and Hides how many messages it
	// may hold. Of the other fields, only Line is then set.
	Err   error
	Hides int
}

// A Header is a name and a value. A name may repeat.
type Header struct{ Name, Value []byte }

// Is reports whether the header has the name, in any letter case.
func (h Header) Is(name string) bool { return sameName(h.Name, name) }

func sameName(a []byte, b string) bool {
	return len(a) == len(b) && (string(a) == b || bytes.EqualFold(a, []byte(b)))
}

// Header returns the first value of a header, named in any letter case.
func (r *Record) Header(name string) ([]byte, bool) {
	for i := range r.Headers {
		// Is would copy the header, and stall on its fresh fields.
		if h := &r.Headers[i]; sameName(h.Name, name) {
			return h.Value, true
		}
	}
	return nil, false
}

// Envelope returns a copy of the message. Of a repeated header it has the first value.
func (r *Record) Envelope() transport.Envelope {
	e := transport.Envelope{ID: string(r.ID), Subject: string(r.Subject), Payload: bytes.Clone(r.Payload)}
	if len(r.Headers) > 0 {
		e.Headers = make(map[string]string, len(r.Headers))
	}
	for _, h := range r.Headers {
		if _, repeated := e.Headers[string(h.Name)]; !repeated {
			e.Headers[string(h.Name)] = string(h.Value)
		}
	}
	return e
}

// A Location finds a record again, for [Decoder.At].
type Location struct {
	offset int64
	size   uint32
	nth    uint32 // among the records of that text
}
