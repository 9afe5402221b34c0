package transport

import (
	"bytes"
	"maps"
)

// CorrelationHeader holds what a protocol calls correlation data, or a correlation ID.
const CorrelationHeader = "x-bridge.correlation-id"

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
