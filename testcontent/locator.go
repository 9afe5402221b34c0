package testcontent

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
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

var usualTID = locator{header: TIDHeader, fields: []jsonvalue.Path{{{Key: TIDField, Index: -1}}}, fieldName: TIDField}

// A locator finds a short value in a message: in the first of its places that has one.
type locator struct {
	subject   bool
	key       bool // Kafka's
	header    string
	fields    []jsonvalue.Path // which make one value; an empty path is the whole payload
	fieldName string
}

// wholePayload is the path of a payload that is nothing but an ID.
const wholePayload = "."

// newLocator reads a list of paths with commas between them, which may be empty.
func newLocator(header, fields string) (locator, error) {
	l := locator{header: header, fieldName: fields}
	switch fields {
	case "":
		return l, nil
	case wholePayload:
		l.fields = []jsonvalue.Path{nil}
		return l, nil
	}
	for _, text := range jsonvalue.SplitPaths(fields) {
		path, err := jsonvalue.ParsePath(text)
		if err != nil {
			return l, err
		}
		l.fields = append(l.fields, path)
	}
	return l, nil
}

// tidLocators returns where the TID is in a sent message, and in a received one.
func (o Options) tidLocators() (sent, received locator, err error) {
	side := func(fields string) (locator, error) {
		if o.TIDHeader == "" && fields == "" {
			return usualTID, nil
		}
		return newLocator(o.TIDHeader, fields)
	}
	if sent, err = side(cmp.Or(o.SentTIDField, o.TIDField)); err != nil {
		return sent, received, err
	}
	if received, err = side(cmp.Or(o.ReceivedTIDField, o.TIDField)); err != nil {
		return sent, received, err
	}
	if len(sent.fields) != len(received.fields) && min(len(sent.fields), len(received.fields)) > 0 {
		err = fmt.Errorf("a TID must be made of as many fields on each side, but it is %s when sent and %s when received", sent.fieldName, received.fieldName)
	}
	return sent, received, err
}

// fieldsNotIn returns the paths at which only l looks.
func (l *locator) fieldsNotIn(other *locator) []jsonvalue.Path {
	return slices.DeleteFunc(slices.Clone(l.fields), func(p jsonvalue.Path) bool {
		return slices.ContainsFunc(other.fields, func(q jsonvalue.Path) bool { return slices.Equal(p, q) })
	})
}

// find returns the value, or nothing. The number 1.0 is the same as "1".
func (l *locator) find(r *dump.Record) []byte {
	if l.subject {
		return r.Subject
	}
	if l.key {
		return r.Key
	}
	if value, _ := r.Header(l.header); len(value) > 0 && l.header != "" {
		return value
	}
	return l.inPayload(r)
}

// inPayload returns the value of the field, or nothing. The values of several
// are joined with commas, and those that they hold are escaped.
func (l *locator) inPayload(r *dump.Record) (joined []byte) {
	if len(l.fields) == 1 {
		return valueAt(l.fields[0], r)
	}
	for i, path := range l.fields {
		value := valueAt(path, r)
		if len(value) == 0 {
			return nil
		}
		if i == 0 {
			joined = make([]byte, 0, len(value)+32)
		} else {
			joined = append(joined, ',')
		}
		for _, c := range value {
			if c == ',' || c == '\\' {
				joined = append(joined, '\\')
			}
			joined = append(joined, c)
		}
	}
	return joined
}

// valueAt returns the string or the number at a path, or nothing.
func valueAt(path jsonvalue.Path, r *dump.Record) []byte {
	if len(path) == 0 {
		return wholeValue(r)
	}
	raw, ok := path.Find(r.Payload)
	if !ok {
		return nil
	}
	return scalar(raw, r)
}

// wholeValue returns the text of a payload that is no JSON object or array.
func wholeValue(r *dump.Record) []byte {
	text := bytes.TrimSpace(r.Payload)
	switch {
	case len(text) == 0, text[0] == '{', text[0] == '[', r.Damage == dump.Cut:
		return nil
	case jsonvalue.IsPlainNumber(text), text[0] == '"' && jx.Valid(text):
		return scalar(text, r)
	}
	return text
}

func scalar(raw jx.Raw, r *dump.Record) []byte {
	switch first := raw[0]; {
	case first == '"':
		if text := raw[1 : len(raw)-1]; bytes.IndexByte(text, '\\') < 0 {
			return text
		}
		if text, err := jx.DecodeBytes(raw).StrBytes(); err == nil && !jsonvalue.Lossy(raw, text) {
			return text
		}
		return raw
	case first == '-' || '0' <= first && first <= '9':
		// The dump tool may have rounded it, or cut it short.
		atCut := r.Damage == dump.Cut && bytes.HasSuffix(r.Payload, raw)
		if atCut || r.Damage == dump.Rewritten && jsonvalue.Inexact(raw) {
			return nil
		}
		if first != '-' && bytes.IndexByte(raw, '.') < 0 && jsonvalue.IsPlainNumber(raw) {
			return raw
		}
		return jsonvalue.AppendNumber(nil, raw)
	}
	return nil
}

// lost reports whether a record in which find found nothing may have had a
// value before the dump tool damaged it.
func (l *locator) lost(r *dump.Record) bool {
	if l.fields == nil || r.Damage == dump.Intact {
		return false
	}
	if r.Damage == dump.Rewritten {
		return slices.ContainsFunc(l.fields, func(path jsonvalue.Path) bool {
			raw, ok := path.Find(r.Payload)
			return ok && raw.Type() == jx.Number
		})
	}
	head := bytes.TrimSpace(r.Payload)
	return len(head) == 0 || head[0] == '{' || head[0] == '[' || l.fieldName == wholePayload
}

// names returns the header's name and each field's last key, of those that it has.
func (l *locator) names() (names []string) {
	if l.header != "" {
		names = append(names, l.header)
	}
	for _, path := range l.fields {
		if n := len(path); n > 0 && path[n-1].Key != "" {
			names = append(names, path[n-1].Key)
		}
	}
	return names
}

func (l *locator) String() string {
	var places []string
	if l.subject {
		places = append(places, "subject")
	}
	if l.key {
		places = append(places, "Kafka key")
	}
	if l.header != "" {
		places = append(places, "header "+l.header)
	}
	switch {
	case l.fieldName == wholePayload:
		places = append(places, "payload")
	case len(l.fields) > 1:
		places = append(places, "fields "+l.fieldName)
	case len(l.fields) == 1:
		places = append(places, "field "+l.fieldName)
	}
	return strings.Join(places, " or ")
}
