package http

import (
	"fmt"
	"net/http"
	"strings"

	"github.com/google/uuid"
	"golang.org/x/net/http/httpguts"

	"github.com/bridgectl/bridgectl/transport"
	"github.com/bridgectl/bridgectl/transport/internal/web"
	"github.com/bridgectl/bridgectl/transport/internal/wiretext"
)

// The headers that carry an envelope's ID and subject, escaped as a URL's path is.
const (
	IDHeader      = "Bridge-Message-Id"
	SubjectHeader = "Bridge-Subject"
)

// QueryHeader is the header of a message that holds its request's query, less credentials.
const QueryHeader = "x-bridge.query"

// ofTheHop reports whether a header, named in lower case, describes one request
// and not the message in it.
func ofTheHop(name string) bool {
	switch name {
	case "connection", "keep-alive", "proxy-connection", "te", "trailer", "transfer-encoding", "upgrade", "http2-settings",
		"host", "content-length", "expect", "accept-encoding", "bridge-message-id", "bridge-subject":
		return true
	}
	return false
}

// envelopeOf makes the message of a request. Its headers are named in lower case.
func envelopeOf(r *http.Request, body []byte) transport.Envelope {
	e := transport.Envelope{
		ID: wiretext.Unescape(r.Header.Get(IDHeader)), Subject: r.URL.Path,
		Headers: make(map[string]string, len(r.Header)), Payload: body,
	}
	if e.ID == "" {
		e.ID = uuid.NewString()
	}
	if subject := r.Header[SubjectHeader]; subject != nil {
		e.Subject = wiretext.Unescape(subject[0])
	}
	for name, values := range r.Header {
		name = strings.ToLower(name)
		if !ofTheHop(name) && !web.IsCredential(name) && !httpguts.HeaderValuesContainsToken(r.Header["Connection"], name) {
			e.Headers[name] = strings.Join(values, ", ")
		}
	}
	if r.URL.RawQuery != "" {
		// That of an earlier hop comes first.
		if query := web.WithoutCredentials(e.Headers[QueryHeader] + "&" + r.URL.RawQuery); query != "" {
			e.Headers[QueryHeader] = query
		}
	}
	return e
}

// headerOf makes the header of the request for a message.
func headerOf(e transport.Envelope) (http.Header, error) {
	h := make(http.Header, len(e.Headers)+4)
	for name, value := range e.Headers {
		if !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value) {
			return nil, transport.Permanent(fmt.Errorf("HTTP cannot carry the name or the value of the header %.80q", name))
		}
		if !ofTheHop(strings.ToLower(name)) {
			h.Add(name, value)
		}
	}
	if e.ID != "" {
		h[IDHeader] = []string{wiretext.Escape(e.ID)}
	}
	h[SubjectHeader] = []string{wiretext.Escape(e.Subject)}
	if h["User-Agent"] == nil {
		h["User-Agent"] = nil // or Go would add its own to the message
	}
	return h, nil
}
