package jsonvalue

import (
	"errors"
	"slices"

	"github.com/go-faster/jx"
)

// This file reads text that is known to be valid JSON, which takes half the time of parsing it.

// The reasons for which a path leads to no one value.
var (
	ErrNoField       = errors.New("it has no such field")
	ErrRepeatedField = errors.New("it has that field twice")
)

// Lookup returns the value at the path in a valid JSON text. Since parsers
// disagree on which of two members with one key counts, that is an error.
func (p Path) Lookup(text []byte) (value []byte, err error) {
	for _, step := range p {
		if text, err = step.lookup(text); err != nil {
			return nil, err
		}
	}
	return text, nil
}

func (s Step) lookup(text []byte) (value []byte, err error) {
	at := skipSpace(text, 0)
	isObject := text[at] == '{'
	if !isObject && text[at] != '[' {
		return nil, ErrNoField
	}
	for n := 0; text[at] != '}' && text[at] != ']'; n++ {
		if at = skipSpace(text, at+1); text[at] == '}' || text[at] == ']' {
			break
		}
		wanted := !isObject && s.leadsTo(nil, n)
		if isObject {
			end, escaped := skipString(text, at)
			key := text[at+1 : end-1]
			if escaped {
				key = AppendText(nil, text[at:end])
			}
			wanted = s.leadsTo(key, -1)
			at = skipSpace(text, skipSpace(text, end)+len(":"))
		}
		end := skipValue(text, at)
		if wanted && value != nil {
			return nil, ErrRepeatedField
		}
		if wanted {
			value = text[at:end]
		}
		at = skipSpace(text, end)
	}
	if value == nil {
		return nil, ErrNoField
	}
	return value, nil
}

func skipSpace(text []byte, at int) int {
	for text[at] <= ' ' {
		at++
	}
	return at
}

// skipString returns the end of the string that starts at an offset.
func skipString(text []byte, at int) (end int, escaped bool) {
	end = at + 1 + len(PlainString(text[at+1:]))
	if text[end] == '"' {
		return end + 1, false
	}
	var d jx.Decoder
	d.ResetBytes(text[at:])
	quoted, _ := d.Raw() // it is valid
	return at + len(quoted), true
}

// skipValue returns the end of the value that starts at an offset, within an object or an array.
func skipValue(text []byte, at int) int {
	for depth := 0; ; at++ {
		switch c := text[at]; {
		case c == '"':
			end, _ := skipString(text, at)
			at = end - 1
		case c == '{' || c == '[':
			depth++
		case depth == 0 && (c == ',' || c == '}' || c == ']' || c <= ' '):
			return at
		case c == '}' || c == ']':
			depth--
		}
	}
}

var unescaped = [256]byte{'"': '"', '\\': '\\', '/': '/', 'b': '\b', 'f': '\f', 'n': '\n', 'r': '\r', 't': '\t'}

// AppendText appends the text of a valid JSON string.
func AppendText(dst, quoted []byte) []byte {
	dst = slices.Grow(dst, len(quoted))
	text, n := dst[len(dst):len(dst)+len(quoted)], 0
	for i := 1; i < len(quoted)-1; i++ {
		c := quoted[i]
		if c == '\\' {
			i++
			c = unescaped[quoted[i]]
		}
		if c == 0 { // a \u, which the parser knows
			text, _ = jx.DecodeBytes(quoted).StrAppend(dst) // it is valid
			return text
		}
		text[n] = c
		n++
	}
	return dst[:len(dst)+n]
}
