package servicebus

import (
	"bytes"
	"cmp"
	"encoding/hex"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/Azure/azure-sdk-for-go/sdk/messaging/azservicebus"
	"github.com/google/uuid"

	"github.com/bridgectl/bridgectl/transport"
	"github.com/bridgectl/bridgectl/transport/internal/session"
	"github.com/bridgectl/bridgectl/transport/internal/wiretext"
)

// The headers that stand for a message's own properties.
const (
	// ContentTypeHeader is a second name for [transport.ContentTypeHeader]. It wins if they differ.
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

// shortTexts returns the properties that headers stand for, with their places in p.
func shortTexts(p *azservicebus.AMQPAnnotatedMessageProperties, correlationID **string) map[wiretext.Property]**string {
	return map[wiretext.Property]**string{
		{Header: transport.CorrelationHeader}:                                              correlationID,
		{Header: ContentTypeHeader, Common: transport.ContentTypeHeader}:                   &p.ContentType,
		{Header: transport.ContentEncodingHeader, Common: transport.ContentEncodingHeader}: &p.ContentEncoding,
		{Header: ReplyToHeader}: &p.ReplyTo,
		{Header: SessionHeader}: &p.GroupID,
	}
}

func envelopeOf(m *azservicebus.AMQPAnnotatedMessage, entity string) transport.Envelope {
	p := cmp.Or(m.Properties, new(azservicebus.AMQPAnnotatedMessageProperties))
	e := transport.Envelope{ID: idOf(p.MessageID), Subject: *cmp.Or(p.Subject, &entity), Headers: map[string]string{}, Payload: payloadOf(m.Body)}
	for name, value := range m.ApplicationProperties {
		if name == transport.IDHeader {
			e.ID = cmp.Or(idOf(value), e.ID)
		} else {
			e.Headers[strings.TrimPrefix(name, hidden)] = wiretext.Of(value)
		}
	}
	correlationID := new(idOf(p.CorrelationID))
	for property, field := range shortTexts(p, &correlationID) {
		if *field != nil {
			property.Read(e.Headers, **field)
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

func messageOf(e transport.Envelope, sent *session.History) (*azservicebus.AMQPAnnotatedMessage, error) {
	p := &azservicebus.AMQPAnnotatedMessageProperties{MessageID: e.ID}
	m := &azservicebus.AMQPAnnotatedMessage{Properties: p, ApplicationProperties: make(map[string]any, len(e.Headers))}
	m.Body.Data = [][]byte{e.Payload}
	if e.Subject != "" {
		p.Subject = &e.Subject
	}
	size := len(e.ID) + len(e.Subject)
	for name, value := range e.Headers {
		size += len(name) + len(value) + 10
		if len(name)+len(value) > maxProperty || !utf8.ValidString(name) || !utf8.ValidString(value) {
			return nil, fmt.Errorf("the header %.80q is over %d bytes, or not UTF-8", name, maxProperty)
		}
		m.ApplicationProperties[name] = value
	}
	if size > maxHeaders || !utf8.ValidString(e.ID) || !utf8.ValidString(e.Subject) {
		return nil, errors.New("the headers, the subject and the ID are over 60 KiB together, or not UTF-8")
	}
	var correlationID *string
	for property, field := range shortTexts(p, &correlationID) {
		value := property.Value(e.Headers)
		mustBeASCII := property.Common != "" // the content type and encoding
		if value == "" || len(value) > maxID || mustBeASCII && utf8.RuneCountInString(value) != len(value) {
			continue
		}
		*field = &value
		maps.DeleteFunc(m.ApplicationProperties, func(name string, other any) bool { return property.Is(name) && other == value })
	}
	if correlationID != nil {
		p.CorrelationID = *correlationID
	}
	delete(m.ApplicationProperties, transport.IDHeader)
	// A queue that detects duplicates drops a message whose ID it has seen.
	var id string
	if _, own := e.Fingerprint(); own && len(e.ID) <= maxID {
		id = sent.DeduplicationID(e)
	} else {
		id = uuid.NewString()
	}
	if id != e.ID {
		p.MessageID, m.ApplicationProperties[transport.IDHeader] = id, cmp.Or(e.ID, id)
	}
	return m, nil
}
