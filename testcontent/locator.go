package testcontent

import (
	"bytes"
	"strings"

	"github.com/go-faster/jx"

	"github.com/bridgectl/bridgectl/testcontent/dump"
	"github.com/bridgectl/bridgectl/testcontent/internal/jsonvalue"
	"github.com/bridgectl/bridgectl/transport"
)

// Where a test message carries its TID.
const (
	TIDHeader = transport.TIDHeader
	TIDField  = "_tid"
)

var usualTID = locator{header: TIDHeader, field: jsonvalue.Path{{Key: TIDField, Index: -1}}, fieldName: TIDField}

// A locator finds a short value in a message: in the first of its places that has one.
type locator struct {
	subject   bool
	header    string
	field     jsonvalue.Path
	fieldName string
}

// find returns the value, or nothing. The number 1.0 is the same as "1".
func (l *locator) find(r *dump.Record) []byte {
	if l.subject {
		return r.Subject
	}
	if value, _ := r.Header(l.header); len(value) > 0 && l.header != "" {
		return value
	}
	return l.inPayload(r)
}

// inPayload returns the value of the field, or nothing.
func (l *locator) inPayload(r *dump.Record) []byte {
	if l.field == nil {
		return nil
	}
	raw, ok := l.field.Find(r.Payload)
	if !ok {
		return nil
	}
	switch raw.Type() {
	case jx.String:
		if text := raw[1 : len(raw)-1]; bytes.IndexByte(text, '\\') < 0 {
			return text
		}
		if text, err := jx.DecodeBytes(raw).StrBytes(); err == nil && !jsonvalue.Lossy(raw, text) {
			return text
		}
		return raw
	case jx.Number:
		// The dump tool may have rounded it, or cut it short.
		atCut := r.Damage == dump.Cut && bytes.HasSuffix(r.Payload, raw)
		if atCut || r.Damage == dump.Rewritten && jsonvalue.Inexact(raw) {
			return nil
		}
		return jsonvalue.AppendNumber(nil, raw)
	}
	return nil
}

// lost reports whether a record in which find found nothing may have had a
// value before the dump tool damaged it.
func (l *locator) lost(r *dump.Record) bool {
	if l.field == nil || r.Damage == dump.Intact {
		return false
	}
	if r.Damage == dump.Rewritten {
		raw, ok := l.field.Find(r.Payload)
		return ok && raw.Type() == jx.Number
	}
	head := bytes.TrimSpace(r.Payload)
	return len(head) == 0 || head[0] == '{' || head[0] == '['
}

// names returns the header's name and the field's last key, of those that it has.
func (l *locator) names() (names []string) {
	if l.header != "" {
		names = append(names, l.header)
	}
	if n := len(l.field); n > 0 && l.field[n-1].Key != "" {
		names = append(names, l.field[n-1].Key)
	}
	return names
}

func (l *locator) String() string {
	var places []string
	if l.subject {
		places = append(places, "subject")
	}
	if l.header != "" {
		places = append(places, "header "+l.header)
	}
	if l.field != nil {
		places = append(places, "field "+l.fieldName)
	}
	return strings.Join(places, " or ")
}
