package jsonvalue

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"slices"
)

// PlainString returns the start of text that needs no escape in a JSON string.
func PlainString(text []byte) []byte { return text[:plainEnd(text, 0)] }

// plainEnd returns the index, from a given one on, of the first byte that needs an escape.
func plainEnd(text []byte, i int) int {
	const ones = 0x0101010101010101
	for ; i+8 <= len(text); i += 8 {
		// Eight bytes at once: a subtraction borrows at the first one that is special.
		// With one bit flipped, the quote is next to the control characters.
		w := binary.LittleEndian.Uint64(text[i : i+8])
		if stop := (((w ^ 2*ones) - '!'*ones) | ((w ^ '\\'*ones) - ones)) &^ w & (0x80 * ones); stop != 0 {
			return i + bits.TrailingZeros64(stop)/8
		}
	}
	for i < len(text) && text[i] >= ' ' && text[i] != '"' && text[i] != '\\' {
		i++
	}
	return i
}

var unescaped = [256]byte{'"': '"', '\\': '\\', '/': '/', 'b': '\b', 'f': '\f', 'n': '\n', 'r': '\r', 't': '\t'}

// AppendSimpleText reads the inside of a JSON string up to its closing quote. It
// appends the text, and returns the quote's index. For a string that is not valid,
// or has a \u, it returns dst and 0.
func AppendSimpleText(dst, inside []byte) (with []byte, size int) {
	dst = slices.Grow(dst, len(inside))
	text, n := dst[len(dst):len(dst)+len(inside)], 0
	for i := 0; i < len(inside); i++ {
		c := inside[i]
		if c == '"' {
			return dst[:len(dst)+n], i
		}
		if c == '\\' && i+1 < len(inside) {
			i++
			if c = unescaped[inside[i]]; c == 0 {
				break
			}
		} else if c < ' ' {
			break
		}
		text[n] = c
		n++
	}
	return dst, 0
}

// Digits returns the whole number, with no sign, that text starts with.
func Digits(text []byte) []byte {
	if len(text) > 0 && text[0] == '0' {
		return text[:1] // JSON lets no digit follow
	}
	return text[:skipDigits(text, 0)]
}

// plainMember returns the value of a key in an object, if that and all before
// it are scalars in their plainest spellings. Else it returns nil.
func plainMember(text []byte, key string) []byte {
	for opening := byte('{'); len(text) > 0 && text[0] == opening; opening = ',' {
		text = afterSpace(text[1:])
		end := plainScalar(text)
		if end == 0 || text[0] != '"' || end == len(text) || text[end] != ':' {
			return nil
		}
		name := text[1 : end-1]
		text = afterSpace(text[end+1:])
		if end = plainScalar(text); end == 0 {
			return nil
		}
		if string(name) == key {
			return text[:end]
		}
		text = text[end:]
	}
	return nil
}

func afterSpace(text []byte) []byte {
	if len(text) > 0 && text[0] == ' ' {
		return text[1:]
	}
	return text
}

// plainScalar measures the scalar that text starts with, if it has no escape
// and no exponent. Else it returns 0.
func plainScalar(text []byte) int {
	if len(text) == 0 {
		return 0
	}
	switch text[0] {
	case '"':
		return plainQuoted(text)
	case 't', 'f', 'n':
		return word(text)
	}
	return plainNumber(text)
}

// plainQuoted measures the string that text starts with, or returns 0 if it has an escape.
func plainQuoted(text []byte) int {
	if end := plainEnd(text, 1); end < len(text) && text[end] == '"' {
		return end + 1
	}
	return 0
}

// plainNumber measures the number that text starts with, if that has no
// exponent and is followed by a comma or a closing bracket. Else it returns 0.
func plainNumber(text []byte) int {
	start := 0
	if text[0] == '-' {
		start++
	}
	end := skipDigits(text, start)
	if end == start || text[start] == '0' && end > start+1 {
		return 0
	}
	if end < len(text) && text[end] == '.' {
		start, end = end+1, skipDigits(text, end+1)
	}
	if end == start || end == len(text) || text[end] != ',' && text[end] != '}' && text[end] != ']' {
		return 0
	}
	return end
}

// IsPlainNumber reports whether text is a JSON number without an exponent.
func IsPlainNumber(text []byte) bool {
	if len(text) > 0 && text[0] == '-' {
		text = text[1:]
	}
	end := skipDigits(text, 0)
	if end == 0 || text[0] == '0' && end > 1 {
		return false
	}
	return end == len(text) || text[end] == '.' && end+1 < len(text) && skipDigits(text, end+1) == len(text)
}

func skipDigits(text []byte, i int) int {
	for i < len(text) && text[i]-'0' <= 9 {
		i++
	}
	return i
}

// word measures the true, false or null that text starts with, or returns 0.
func word(text []byte) int {
	switch {
	case bytes.HasPrefix(text, []byte("true")), bytes.HasPrefix(text, []byte("null")):
		return len("true")
	case bytes.HasPrefix(text, []byte("false")):
		return len("false")
	}
	return 0
}
