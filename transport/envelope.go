package transport

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"maps"
	"slices"
	"strings"
)

// CorrelationHeader holds what a protocol calls correlation data, or a correlation ID.
const CorrelationHeader = "x-bridge.correlation-id"

// IDHeader carries an envelope's ID where a protocol has no place for it, or too small a one.
const IDHeader = "x-bridge.message-id"

// The headers that say what a payload is. Each transport maps them to its protocol's own fields.
const (
	ContentTypeHeader     = "content-type"
	ContentEncodingHeader = "content-encoding"
)

// ViaHeader holds the routes that a message has passed, so that none sends it back.
const ViaHeader = "x-bridge.via"

// SubjectHeader holds the subject that a message had before a target replaced it.
const SubjectHeader = "x-bridge.subject"

// TIDHeader carries the ID of a test message. A transport with room for only some headers keeps it.
const TIDHeader = "x-bridge.test-msg-id"

// An Envelope is one message, in a form that no protocol owns.
type Envelope struct {
	// ID identifies the message from hop to hop.
	ID string
	// Subject is its topic, routing key or path.
	Subject string
	Headers map[string]string
	Payload []byte
}

// Clone returns a copy that shares no memory with e.
func (e Envelope) Clone() Envelope {
	e.Headers, e.Payload = maps.Clone(e.Headers), bytes.Clone(e.Payload)
	return e
}

// UnderSubject returns e for a target that sends it under a subject of its own.
// The old subject goes to [SubjectHeader], unless an earlier hop has put one there.
func (e Envelope) UnderSubject(subject string) Envelope {
	if e.LosesSubject(subject) {
		headers := make(map[string]string, len(e.Headers)+1)
		maps.Copy(headers, e.Headers)
		headers[SubjectHeader] = e.Subject
		e.Headers = headers
	}
	e.Subject = subject
	return e
}

// LosesSubject reports whether [Envelope.UnderSubject] would add a header, for a
// target that can add it without a copy of the others.
func (e Envelope) LosesSubject(subject string) bool {
	return e.Subject != "" && e.Subject != subject && e.Headers[SubjectHeader] == ""
}

// Fingerprint returns what a message has in common with its redeliveries alone: a
// digest of all its parts. A producer may also mean to say the same again after
// something else, so compare it only with that of the latest message with the ID.
// A message has none if its ID is only its correlation data, which many may share.
//
// An ID that the producer did not stamp is made anew at each delivery, and so equals none.
func (e Envelope) Fingerprint() (_ [16]byte, ok bool) {
	if e.ID == "" {
		return [16]byte{}, false
	}
	names := make([]string, 0, 16)
	for name, value := range e.Headers {
		if value == e.ID && strings.EqualFold(name, CorrelationHeader) {
			return [16]byte{}, false
		}
		names = append(names, name)
	}
	slices.Sort(names)
	head := binary.AppendUvarint(make([]byte, 0, 256), uint64(len(names)))
	add := func(part string) { head = append(binary.AppendUvarint(head, uint64(len(part))), part...) }
	add(e.ID)
	add(e.Subject)
	for _, name := range names {
		add(name)
		add(e.Headers[name])
	}
	digest := sha256.New()
	digest.Write(head)
	digest.Write(e.Payload)
	return [16]byte(digest.Sum(head[:0])), true
}
