package dump

import (
	"bytes"

	"github.com/bridgectl/bridgectl/internal/jsonl"
	"github.com/bridgectl/bridgectl/testcontent/internal/jsonvalue"
)

// A layout is the text that surrounds the values of a record. The records of a
// dump mostly share theirs, and comparing it takes a fraction of the time of
// parsing it. A record that departs from it in any way goes to the parser.
type layout struct {
	text   []byte // of the record that it was learned from
	holes  []hole
	usable bool
}

// A hole is where a value stands: a string without escapes, or the payload.
type hole struct {
	field      jsonl.Field
	name       []byte // of a header
	start, end int
}

// forget prepares for the values of a record that is being parsed.
func (l *layout) forget(text []byte) {
	l.text, l.holes, l.usable = append(l.text[:0], text[:min(len(text), maxLayout)]...), l.holes[:0], len(text) <= maxLayout
}

// maxLayout is the size past which the text around the values no longer matters.
const maxLayout = 4 << 10

// note records where the parser found a value in text.
func (l *layout) note(text []byte, f jsonl.Field, name, value []byte) {
	start, ok := offsetIn(text, value)
	h := hole{field: f, start: start, end: start + len(value)}
	l.usable = l.usable && ok && (f == jsonl.ObjectPayload || text[start-1] == '"')
	if l.usable && f == jsonl.Header {
		start, l.usable = offsetIn(text, name)
		if l.usable {
			h.name = l.text[start : start+len(name)]
		}
	}
	l.holes = append(l.holes, h)
}

// byLayout reads a record that has the last one's layout, and reports whether it could.
func (d *Decoder) byLayout(r *Record, text []byte) bool {
	l, done := &d.layout, 0
	// Only the parser counts the record itself towards the depth of its payload.
	if !l.usable || len(text) >= 2*jsonvalue.MaxDepth {
		return false
	}
	for i := range l.holes {
		h := &l.holes[i]
		rest, ok := bytes.CutPrefix(text, l.text[done:h.start])
		if !ok {
			return false
		}
		var value []byte
		if h.field != jsonl.ObjectPayload {
			value = jsonvalue.PlainString(rest)
		} else if value = d.object(r, rest); value == nil {
			return false
		}
		if d.set(r, h.field, h.name, value) != nil {
			return false
		}
		text, done = rest[len(value):], h.end
	}
	return bytes.Equal(text, l.text[done:])
}

// object returns the JSON object that text starts with as the payload of r, or nil.
func (d *Decoder) object(r *Record, text []byte) []byte {
	if len(text) == 0 || text[0] != '{' {
		return nil
	}
	if d.Known != nil {
		r.Payload = text
		if n := d.Known(r); n > 0 {
			return text[:n]
		}
	}
	return d.shape.Cut(text) // the parser will meet any error again, and report it
}

// offsetIn returns where part begins in text, if it is a slice of it.
func offsetIn(text, part []byte) (int, bool) {
	offset := cap(text) - cap(part)
	return offset, len(part) > 0 && 0 <= offset && offset < len(text) && &text[offset] == &part[0]
}
