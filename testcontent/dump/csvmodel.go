package dump

import (
	"bytes"
	"slices"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/go-faster/jx"

	"github.com/bridgectl/bridgectl/testcontent/internal/jsonvalue"
)

// A model writes a row the way that a sample payload is written: with its order
// of keys, its spacing and its types. That mostly gives the very bytes of the
// payload that the row was made from, which takes a fraction of the time of
// comparing values. Every value that it writes equals its cell.
type model struct {
	members []member
	kinds   []jx.Type // for each member
	ascii   bool      // other characters are escaped
}

// newModel returns nil unless the sample is an object, and each of the table's
// columns is in it or is ignored.
func newModel(t *table, sample []byte, ignored []string) *model {
	m := new(model)
	d := jx.DecodeBytes(sample)
	err := d.Obj(func(d *jx.Decoder, key string) error {
		i := slices.IndexFunc(t.members, func(column member) bool { return column.name == key })
		if i < 0 {
			return invalid("no such column")
		}
		m.members = append(m.members, t.members[i])
		m.kinds = append(m.kinds, d.Next())
		return d.Skip()
	})
	leftOut := func(column member) bool {
		inSample := slices.ContainsFunc(m.members, func(m member) bool { return m.column == column.column })
		return !inSample && !slices.Contains(ignored, column.name)
	}
	if err != nil || len(m.members) == 0 || slices.ContainsFunc(t.members, leftOut) {
		return nil
	}
	// Python, which writes spaces, also escapes all but ASCII.
	_, value, _ := bytes.Cut(sample, []byte(`":`))
	spaced := bytes.HasPrefix(value, []byte(" "))
	m.ascii = utf8.RuneCount(sample) == len(sample) && (spaced || bytes.Contains(sample, []byte(`\u`)))
	if spaced {
		writeKeys(m.members, ", ", ": ")
	} else {
		writeKeys(m.members, ",", ":")
	}
	return m
}

// retryModelAfter is how many rows share the cost of a model that keeps missing.
const retryModelAfter = 16

// byModel reads the current row as a payload that is [Decoder.Known], and reports whether it could.
func (d *Decoder) byModel(m *model, r *Record) bool {
	d.misses++
	if m == nil || d.Known == nil || d.misses > retryModelAfter && d.misses%retryModelAfter != 0 {
		return false
	}
	object := d.strings
	for i := range m.members {
		column := &m.members[i]
		object = m.appendValue(append(object, column.before...), d.cells[column.column], m.kinds[i], &d.shape)
	}
	object = append(object, '}')
	d.strings, r.Payload = object[:0], object
	if d.Known(r) != len(object) {
		return false
	}
	d.misses = 0
	return true
}

// appendValue appends a cell as a value of a kind, if it equals one.
func (m *model) appendValue(dst []byte, c cell, kind jx.Type, shape *jsonvalue.Shape) []byte {
	switch {
	case kind == jx.String:
		return m.appendString(dst, c)
	case len(c.text) == 0:
		return append(dst, "null"...)
	case kind == jx.Number && jsonvalue.IsPlainNumber(c.text):
		return append(dst, trimZeros(c.text)...)
	case kind == jx.Bool && jsonvalue.SpellsBool(c.text, true):
		return append(dst, "true"...)
	case kind == jx.Bool && jsonvalue.SpellsBool(c.text, false):
		return append(dst, "false"...)
	case c.text[0] == '{' || c.text[0] == '[':
		with := c.appendText(dst)
		if value := with[len(dst):]; len(shape.Cut(value)) == len(value) {
			return with
		}
	}
	return m.appendString(dst, c)
}

// trimZeros takes the zeros off the end of a fraction, but for its first digit.
func trimZeros(number []byte) []byte {
	if number[len(number)-1] != '0' || bytes.IndexByte(number, '.') < 0 {
		return number
	}
	for number[len(number)-1] == '0' && number[len(number)-2] != '.' {
		number = number[:len(number)-1]
	}
	return number
}

func (m *model) appendString(dst []byte, c cell) []byte {
	if !m.ascii {
		return c.appendString(dst)
	}
	dst = append(dst, '"')
	for {
		end := 0
		for end < len(c.text) && c.text[end] < utf8.RuneSelf {
			end++
		}
		dst = cell{c.text[:end], c.quoted}.appendEscaped(dst)
		if end == len(c.text) {
			return append(dst, '"')
		}
		r, size := utf8.DecodeRune(c.text[end:])
		var units [2]uint16
		for _, unit := range utf16.AppendRune(units[:0], r) {
			dst = appendUnit(dst, unit)
		}
		c.text = c.text[end+size:]
	}
}
