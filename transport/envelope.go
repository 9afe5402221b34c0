// Package transport defines the message that bridges carry.
package transport

// An Envelope is one message, in a form that no protocol owns.
type Envelope struct {
	// ID identifies the message from hop to hop.
	ID string
	// Subject is its topic, routing key or path.
	Subject string
	Headers map[string]string
	Payload []byte
}
