package sse

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/base64"
	"fmt"
	"io"
	"iter"
	"maps"
	"net/url"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/google/uuid"

	"github.com/bridgectl/bridgectl/transport"
	"github.com/bridgectl/bridgectl/transport/internal/wiretext"
)

// appendEvent appends a message as one event. A browser reads its id and data,
// and ignores the other fields. Each line of the payload is a field of its own,
// and all else is escaped, so no message can forge an event.
func appendEvent(dst []byte, e transport.Envelope) []byte {
	if e.ID != "" {
		dst = fmt.Appendf(dst, "id: %s\n", wiretext.Escape(e.ID))
	}
	if e.Subject != "" {
		dst = fmt.Appendf(dst, "subject: %s\n", wiretext.Escape(e.Subject))
	}
	for _, name := range slices.Sorted(maps.Keys(e.Headers)) {
		dst = fmt.Appendf(dst, "header: %s %s\n", url.PathEscape(name), wiretext.Escape(e.Headers[name]))
	}
	if !utf8.Valid(e.Payload) || bytes.ContainsRune(e.Payload, '\r') {
		return append(base64.StdEncoding.AppendEncode(append(dst, "encoding: base64\ndata: "...), e.Payload), "\n\n"...)
	}
	for line := range bytes.SplitSeq(e.Payload, []byte("\n")) {
		dst = append(append(append(dst, "data: "...), line...), '\n')
	}
	return append(dst, '\n')
}

// An event gathers the fields up to a blank line.
type event struct {
	transport.Envelope
	rawID, name   string
	hasID, base64 bool
	size          int
}

func (e *event) add(line []byte) {
	e.size += len(line) + 1
	field, value, _ := bytes.Cut(line, []byte(":"))
	switch value = bytes.TrimPrefix(value, []byte(" ")); string(field) {
	case "data":
		e.Payload = append(append(e.Payload, value...), '\n')
	case "id":
		e.rawID, e.hasID = string(value), true
	case "event":
		e.name = string(value)
	case "subject":
		e.Subject = wiretext.Unescape(string(value))
	case "header":
		if e.Headers == nil {
			e.Headers = map[string]string{}
		}
		name, value, _ := strings.Cut(string(value), " ")
		e.Headers[wiretext.Unescape(name)] = wiretext.Unescape(value)
	case "encoding":
		e.base64 = string(value) == "base64"
	default: // a comment, which may be all that a quiet stream ever has
		e.size -= len(line) + 1
	}
}

func (e *event) delivery() transport.Delivery {
	d := transport.Delivery{Envelope: e.Envelope, Ack: func() {}}
	d.Subject, d.Payload = cmp.Or(e.Subject, e.name), e.Payload[:len(e.Payload)-1]
	if d.ID = wiretext.Unescape(e.rawID); d.ID == "" {
		d.ID = uuid.NewString()
	}
	if e.base64 {
		var decoded []byte
		if decoded, d.Err = base64.StdEncoding.AppendDecode(nil, d.Payload); d.Err == nil {
			d.Payload = decoded
		}
	}
	return d
}

// events yields the events that have data or an ID, and then why the stream ended.
func events(stream io.Reader, maxSize int) iter.Seq2[*event, error] {
	return func(yield func(*event, error) bool) {
		lines := bufio.NewScanner(stream)
		lines.Buffer(nil, maxSize)
		lines.Split(splitLines())
		e := new(event)
		for first := true; e.size <= maxSize && lines.Scan(); first = false {
			line := lines.Bytes()
			if first {
				line = bytes.TrimPrefix(line, []byte("\uFEFF"))
			}
			if len(line) > 0 {
				e.add(line)
				continue
			}
			if (e.Payload != nil || e.hasID) && !yield(e, nil) {
				return
			}
			e = new(event)
		}
		err := cmp.Or(lines.Err(), io.EOF)
		if e.size > maxSize || err == bufio.ErrTooLong { //nolint:errorlint // the scanner does not wrap it
			err = fmt.Errorf("an event is over %d bytes; raise max_body", maxSize)
		}
		yield(nil, fmt.Errorf("the stream ended: %w", err))
	}
}

// splitLines ends a line at CR, LF or both, without waiting to see which.
func splitLines() bufio.SplitFunc {
	afterCR := false
	return func(data []byte, _ bool) (advance int, line []byte, _ error) {
		if afterCR && len(data) > 0 && data[0] == '\n' {
			advance, data = 1, data[1:]
		}
		end := bytes.IndexAny(data, "\r\n")
		if end < 0 {
			return 0, nil, nil
		}
		afterCR = data[end] == '\r'
		return advance + end + 1, data[:end], nil
	}
}
