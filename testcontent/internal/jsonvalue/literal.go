package jsonvalue

import (
	"bytes"
	"encoding/binary"
)

// A Literal is text that is expected again and again, such as a key with its
// punctuation. Most are so short that two words compare them, without a call.
type Literal struct {
	text       []byte
	word, mask [2]uint64
}

const shortLiteral = 16

// NewLiteral keeps the text, which must not change.
func NewLiteral(text []byte) Literal {
	l := Literal{text: text}
	for i, c := range text[:min(len(text), shortLiteral)] {
		l.word[i/8] |= uint64(c) << (i % 8 * 8)
		l.mask[i/8] |= 0xff << (i % 8 * 8)
	}
	return l
}

// Len is the length of the text.
func (l *Literal) Len() int { return len(l.text) }

// Starts reports whether text starts with the literal.
func (l *Literal) Starts(text []byte) bool {
	if len(l.text) > shortLiteral || len(text) < shortLiteral {
		return bytes.HasPrefix(text, l.text)
	}
	return binary.LittleEndian.Uint64(text)&l.mask[0] == l.word[0] && binary.LittleEndian.Uint64(text[8:])&l.mask[1] == l.word[1]
}
