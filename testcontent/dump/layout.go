package dump

import (
	"bytes"
	"slices"

	"github.com/go-faster/jx"

	"github.com/bridgectl/bridgectl/testcontent/internal/jsonvalue"
)

// A layout is the text that surrounds the values of a record. The records of a
// dump mostly share theirs, and comparing it takes a fraction of the time of
// parsing it. A record that departs from it in any way goes to the parser.
//
// A parser that is wrapped in [laidOut] must pass each value that it stores to
// [Decoder.set], or else call [layout.discard].
type layout struct {
	text   []byte // of the record that it was learned from
	source []byte // the same text, where the parser reads it
	holes  []hole
	end    int // of the last hole
	usable bool
	misses int // in a row
}

// A hole is where a value stands. No value that fills it is empty.
type hole struct {
	field
	before jsonvalue.Literal // the text since the last hole
	name   []byte            // of a header
}

// A field is a kind of value in a record.
type field struct {
	spelling spelling
	store    func(d *Decoder, r *Record, name, value []byte) error
}

// A spelling is how a value must be written to fill a hole.
type spelling uint8

const (
	asPlainString spelling = iota // which has no escapes
	asString
	asDigits
	asObject
)

func (s spelling) quoted() bool { return s == asPlainString || s == asString }

const (
	// maxLayout is the size past which the text around the values no longer matters.
	maxLayout = 4 << 10
	// relearnAfter is how many records share the cost of learning a layout, once that many have missed.
	relearnAfter = 16
)

// laidOut makes a codec's decode that tries the last record's layout before the parser.
func laidOut(parse func(*Decoder, []byte) error) func(*Decoder, []byte) error {
	return func(d *Decoder, text []byte) error {
		l := &d.layout
		if d.byLayout(d.add(), text) {
			l.misses = 0
			return nil
		}
		d.records, d.strings = d.records[:0], d.strings[:0]
		l.misses++
		l.usable = len(text) <= maxLayout && (l.misses < relearnAfter || l.misses%relearnAfter == 0)
		if l.usable {
			l.text, l.source, l.holes, l.end = append(l.text[:0], text...), text, l.holes[:0], 0
		}
		err := parse(d, text)
		l.usable = l.usable && err == nil && len(d.records) == 1
		return err
	}
}

// discard says that the record that is being parsed has more to it than its holes.
func (l *layout) discard() { l.usable = false }

// note records where the parser found a value.
func (l *layout) note(f field, name, value []byte) {
	if !l.usable {
		return
	}
	start, ok := offsetIn(l.source, value)
	if !ok || f.spelling.quoted() && l.source[start-1] != '"' {
		l.discard()
		return
	}
	h := hole{field: f, before: jsonvalue.NewLiteral(l.text[l.end:start])}
	if start, ok := offsetIn(l.source, name); ok {
		h.name = l.text[start : start+len(name)]
	} else if name != nil {
		h.name = bytes.Clone(name)
	}
	l.holes, l.end = append(l.holes, h), start+len(value)
}

// set stores a value that the parser found, and notes its place.
func (d *Decoder) set(r *Record, f field, name, value []byte) error {
	d.layout.note(f, name, value)
	return f.store(d, r, name, value)
}

// read sets a field to the value that is next.
func (d *Decoder) read(j *jx.Decoder, r *Record, f field, name []byte) error {
	value, err := d.short(j)
	if err != nil {
		return err
	}
	return d.set(r, f, name, value)
}

// readPayload reads the value of a key as a payload that is written as a string.
func (d *Decoder) readPayload(j *jx.Decoder, r *Record, key []byte) (err error) {
	l := &d.layout
	at, ok := offsetIn(l.source, key)
	l.usable = l.usable && ok && j.Next() == jx.String
	if r.Payload, err = d.text(j); err != nil || !l.usable {
		return err
	}
	// The parser gave a copy, so only the key tells where the string stands.
	_, inside, _ := bytes.Cut(l.source[at+len(key)+1:], []byte(`"`))
	_, size := jsonvalue.AppendSimpleText(d.strings, inside) // into spare room
	l.note(textPayloadField, nil, inside[:size])
	return nil
}

// skip passes a value that is not stored, and so may differ from record to record.
func (d *Decoder) skip(j *jx.Decoder) error {
	j.Next() // pass the space before the value
	raw, err := j.Raw()
	switch {
	case err != nil || !d.layout.usable:
	case len(jsonvalue.Digits(raw)) == len(raw):
		d.layout.note(field{asDigits, storeNothing}, nil, raw)
	case len(raw) > len(`""`) && raw[0] == '"':
		d.layout.note(field{asPlainString, storeNothing}, nil, raw[1:len(raw)-1])
	}
	return err
}

// byLayout reads a record that has the last one's layout, and reports whether it could.
func (d *Decoder) byLayout(r *Record, text []byte) bool {
	l, at := &d.layout, 0
	// Only the parser counts the record itself towards the depth of its payload.
	if !l.usable || len(text) >= 2*jsonvalue.MaxDepth {
		return false
	}
	for i := range l.holes {
		h := &l.holes[i]
		if !h.before.Starts(text[at:]) {
			return false
		}
		at += h.before.Len()
		rest := text[at:]
		var value []byte
		var size int
		switch h.spelling {
		case asPlainString:
			value = jsonvalue.PlainString(rest)
			size = len(value)
		case asDigits:
			value = jsonvalue.Digits(rest)
			size = len(value)
		case asObject:
			value = d.object(r, rest)
			size = len(value)
		case asString:
			start := len(d.strings)
			d.strings, size = jsonvalue.AppendSimpleText(d.strings, rest)
			value = slices.Clip(d.strings[start:])
		}
		if size == 0 || h.store(d, r, h.name, value) != nil {
			return false
		}
		at += size
	}
	return bytes.Equal(text[at:], l.text[l.end:])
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
