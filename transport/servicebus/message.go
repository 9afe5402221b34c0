package servicebus

import (
	"bytes"
	"cmp"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"unicode/utf8"

	"github.com/Azure/azure-sdk-for-go/sdk/messaging/azservicebus"
	"github.com/google/uuid"

	"github.com/bridgectl/bridgectl/transport"
	"github.com/bridgectl/bridgectl/transport/internal/wiretext"
)

// The headers that stand for a message's own properties.
const (
	ContentTypeHeader = "servicebus.content-type"
	ReplyToHeader     = "servicebus.reply-to"
	SessionHeader     = "servicebus.session-id"
)

// The service's limits.
const (
	maxID       = 128
	maxProperty = 32 << 10
	maxHeaders  = 60 << 10 // of 64, with room for its own
)

func envelopeOf(m *azservicebus.ReceivedMessage, entity string) transport.Envelope {
	e := transport.Envelope{Subject: entity, Headers: map[string]string{}, Payload: payloadOf(m.RawAMQPMessage.Body)}
	var correlationID string
	if p := m.RawAMQPMessage.Properties; p != nil { // the SDK keeps only IDs that are strings
		e.ID, correlationID = idOf(p.MessageID), idOf(p.CorrelationID)
	}
	if m.Subject != nil {
		e.Subject = *m.Subject
	}
	for name, value := range m.ApplicationProperties {
		if name == transport.IDHeader {
			e.ID = cmp.Or(idOf(value), e.ID)
		} else {
			e.Headers[name] = wiretext.Of(value)
		}
	}
	for name, value := range map[string]*string{
		transport.CorrelationHeader: &correlationID, ContentTypeHeader: m.ContentType, ReplyToHeader: m.ReplyTo, SessionHeader: m.SessionID,
	} {
		if value != nil && *value != "" {
			e.Headers[name] = *value
		}
	}
	if e.ID == "" {
		e.ID = uuid.NewString()
	}
	return e
}

// idOf returns an ID as a text, which is in hexadecimal if it would not be UTF-8.
func idOf(v any) string {
	id := wiretext.Of(v)
	if !utf8.ValidString(id) {
		return hex.EncodeToString([]byte(id))
	}
	return id
}

// payloadOf also reads the kinds of body for which the SDK's Body is empty.
func payloadOf(body azservicebus.AMQPAnnotatedMessageBody) []byte {
	switch {
	case body.Value != nil:
		return []byte(wiretext.Of(body.Value))
	case body.Sequence != nil:
		return []byte(wiretext.Of(slices.Concat(body.Sequence...)))
	}
	return bytes.Join(body.Data, nil)
}

func messageOf(e transport.Envelope) (*azservicebus.Message, error) {
	m := &azservicebus.Message{Body: e.Payload, MessageID: &e.ID, ApplicationProperties: make(map[string]any, len(e.Headers))}
	if e.Subject != "" {
		m.Subject = &e.Subject
	}
	size := len(e.ID) + len(e.Subject)
	for name, value := range e.Headers {
		size += len(name) + len(value) + 10
		if len(name)+len(value) > maxProperty || !utf8.ValidString(name) || !utf8.ValidString(value) {
			return nil, fmt.Errorf("the header %.80q is over %d bytes, or not UTF-8", name, maxProperty)
		}
		switch short := value != "" && len(value) <= maxID; {
		case short && name == transport.CorrelationHeader:
			m.CorrelationID = &value
		case short && name == ContentTypeHeader && utf8.RuneCountInString(value) == len(value): // which must be ASCII
			m.ContentType = &value
		case short && name == ReplyToHeader:
			m.ReplyTo = &value
		case short && name == SessionHeader:
			m.SessionID = &value
		case name != transport.IDHeader:
			m.ApplicationProperties[name] = value
		}
	}
	if size > maxHeaders || !utf8.ValidString(e.ID) || !utf8.ValidString(e.Subject) {
		return nil, errors.New("the headers, the subject and the ID are over 60 KiB together, or not UTF-8")
	}
	// A queue that detects duplicates drops a message whose ID it has seen.
	if _, own := e.Fingerprint(); !own || len(e.ID) > maxID {
		m.MessageID = new(uuid.NewString())
		m.ApplicationProperties[transport.IDHeader] = cmp.Or(e.ID, *m.MessageID)
	}
	return m, nil
}
