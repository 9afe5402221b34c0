package jsonvalue

import (
	"bytes"

	"github.com/go-faster/jx"
)

// A Shape is a JSON object or array with its scalars cut out. The messages of a
// run mostly share one, and comparing it takes a fraction of the time of parsing
// it. Valid scalars in the holes of a valid text make a valid text.
type Shape struct {
	holes  []hole
	end    []byte // what follows the last hole; empty until a shape is learned
	text   []byte // holds the rest
	misses int
	streak int // misses since the last match or lesson
	dec    jx.Decoder
}

// A hole is the place of a scalar.
type hole struct {
	before Literal // the text since the last hole
	scalar span    // in the text that was last matched
}

const (
	// maxShape bounds the memory of a shape.
	maxShape = 64 << 10
	// relearnAfter is how many misses share the cost of learning a shape, so
	// that texts that have none in common are not slowed down.
	relearnAfter = 64
	// giveUpAfter is how many misses in a row leave a shape untried until the next is learned.
	giveUpAfter = 4
)

// Cut returns the valid JSON value that text starts with, or nil.
func (s *Shape) Cut(text []byte) []byte {
	if size := s.match(text); size > 0 {
		return text[:size]
	}
	s.dec.ResetBytes(text)
	value, err := s.dec.Raw()
	if err != nil {
		return nil
	}
	s.miss(value)
	return value
}

// match returns the size of the value that text starts with, or 0 if that does
// not have the shape.
func (s *Shape) match(text []byte) int {
	if s.streak >= giveUpAfter {
		return 0
	}
	at := 0
	for i := range s.holes {
		h := &s.holes[i]
		if !h.before.Starts(text[at:]) {
			return 0
		}
		start := at + h.before.Len()
		if at = start + s.scalarSize(text[start:]); at == start {
			return 0
		}
		h.scalar = span{int32(start), int32(at)}
	}
	if !bytes.HasPrefix(text[at:], s.end) {
		return 0
	}
	s.streak = 0
	return at + len(s.end)
}

// miss notes a valid text that did not match, and reports whether it took its shape.
func (s *Shape) miss(valid []byte) bool {
	s.misses, s.streak = s.misses+1, s.streak+1
	if s.misses%relearnAfter != 1 || len(valid) > maxShape || valid[0] != '{' && valid[0] != '[' {
		return false
	}
	s.text, s.holes, s.streak = append(s.text[:0], valid...), s.holes[:0], 0
	rest := s.text
	for i := 0; i < len(rest); {
		if bytes.IndexByte([]byte(space+"{}[],:"), rest[i]) >= 0 {
			i++
			continue
		}
		end := i + s.scalarSize(rest[i:])
		if isKey := bytes.TrimLeft(rest[end:], space)[0] == ':'; isKey {
			i = end
			continue
		}
		s.holes, rest, i = append(s.holes, hole{before: NewLiteral(rest[:i])}), rest[end:], 0
	}
	s.end = rest
	return true
}

const space = " \t\r\n"

// scalarSize measures the scalar that text starts with, or returns 0. It knows
// the plainest spellings, and leaves all others to the parser.
func (s *Shape) scalarSize(text []byte) int {
	if len(text) == 0 {
		return 0
	}
	switch text[0] {
	case '"':
		if size := plainQuoted(text); size > 0 {
			return size
		}
	case '-', '0', '1', '2', '3', '4', '5', '6', '7', '8', '9':
		if size := plainNumber(text); size > 0 {
			return size
		}
	case 't', 'f', 'n':
		return word(text)
	default:
		return 0
	}
	s.dec.ResetBytes(text)
	scalar, _ := s.dec.Raw() // empty after an error
	return len(scalar)
}
