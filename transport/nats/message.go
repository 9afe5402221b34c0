package nats

import (
	"cmp"
	"errors"
	"net/url"
	"strings"

	"github.com/google/uuid"
	"github.com/nats-io/nats.go"
	"golang.org/x/net/http/httpguts"

	"github.com/bridgectl/bridgectl/transport"
)

// PackedHeader holds, in the form of a URL's query, the headers that NATS cannot
// carry or would obey. A receiver unpacks them.
const PackedHeader = "x-bridge.packed"

var errBadHeaders = errors.New("the message's headers are malformed, and could not be read")

// deliveryOf gives a message the ID that its producer stamped, or else fallback, or else a new one.
func deliveryOf(m *nats.Msg, fallback string) transport.Delivery {
	headers := make(map[string]string, len(m.Header))
	for name, values := range m.Header {
		headers[name] = strings.Join(values, ", ")
	}
	if text, ok := headers[PackedHeader]; ok {
		unpack(headers, text)
	}
	id := cmp.Or(headers[transport.IDHeader], headers[nats.MsgIdHdr], fallback)
	if id == "" {
		id = uuid.NewString()
	}
	delete(headers, transport.IDHeader)

	d := transport.Delivery{Envelope: transport.Envelope{ID: id, Subject: m.Subject, Headers: headers, Payload: m.Data}}
	if m.Header == nil && m.Size() > len(m.Subject)+len(m.Reply)+len(m.Data) {
		d.Err = errBadHeaders
	}
	return d
}

// unpack leaves a text that is no query as the header that it is.
func unpack(headers map[string]string, text string) {
	packed, err := url.ParseQuery(text)
	if err != nil {
		return
	}
	delete(headers, PackedHeader)
	for name := range packed {
		headers[name] = packed.Get(name)
	}
}

// messageOf returns the message to publish under a subject or, if that is "", under its own.
func messageOf(e transport.Envelope, subject string) (*nats.Msg, error) {
	if subject == "" {
		if err := checkOwnSubject(e.Subject); err != nil {
			return nil, err
		}
		subject = e.Subject
	}
	m := &nats.Msg{Subject: subject, Data: e.Payload, Header: make(nats.Header, len(e.Headers)+2)}
	values := make([]string, 0, len(e.Headers)+2) // one allocation for all
	var packed url.Values
	set := func(name, value string) {
		// Clients take an empty message with a Status for a notice from the server.
		if travelsAsIs(name, value) && (name != "Status" || len(e.Payload) > 0) {
			values = append(values, value)
			m.Header[name] = values[len(values)-1:]
			return
		}
		if packed == nil {
			packed = url.Values{}
		}
		packed.Set(name, value)
	}
	for name, value := range e.Headers {
		if name != transport.IDHeader || e.ID == "" {
			set(name, value)
		}
	}
	if e.LosesSubject(subject) {
		set(transport.SubjectHeader, e.Subject)
	}
	if e.ID != "" {
		set(transport.IDHeader, e.ID)
	}
	if packed != nil {
		m.Header.Set(PackedHeader, packed.Encode())
	}
	return m, nil
}

// serverPrefix begins the headers that a server obeys. By Nats-Msg-Id it drops a message,
// by Nats-Expected-Stream it refuses one, and by Nats-Rollup it deletes others.
// Older servers look for these anywhere among the headers, in a value too.
const serverPrefix = "Nats-"

func travelsAsIs(name, value string) bool {
	return httpguts.ValidHeaderFieldName(name) && name != PackedHeader &&
		httpguts.ValidHeaderFieldValue(value) && strings.Trim(value, " \t") == value &&
		!strings.Contains(name, serverPrefix) && !strings.Contains(value, serverPrefix)
}
