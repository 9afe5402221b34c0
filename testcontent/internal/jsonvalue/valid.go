package jsonvalue

import (
	"errors"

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
// If the value is a string, its text is appended to decoded in the same pass.
func (p Path) Lookup(text []byte, decoded *[]byte) (value []byte, err error) {
	for _, step := range p {
		if text, err = step.lookup(text, decoded); err != nil {
			return nil, err
		}
	}
	return text, nil
}

func (s Step) lookup(text []byte, decoded *[]byte) (value []byte, err error) {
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
				key, _ = AppendText(nil, text[at:end])
			}
			wanted = s.leadsTo(key, -1)
			at = skipSpace(text, skipSpace(text, end)+len(":"))
		}
		var end int
		switch {
		case wanted && value != nil:
			return nil, ErrRepeatedField
		case wanted && text[at] == '"':
			*decoded, end = AppendText(*decoded, text[at:])
			end += at
		default:
			end = skipValue(text, at)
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
	end = plainEnd(text, at+1)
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

// AppendText appends the text of the valid JSON string that from starts with, and returns the string's size.
func AppendText(dst, from []byte) (with []byte, size int) {
	if with, size = AppendSimpleText(dst, from[1:]); size > 0 || from[1] == '"' {
		return with, size + len(`""`)
	}
	size, _ = skipString(from, 0)
	with, _ = jx.DecodeBytes(from).StrAppend(dst) // it is valid
	return with, size
}
