package steps

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"strconv"
	"strings"
	"unicode/utf8"
)

// numbers remembers how a payload spelled the numbers that an expression sees
// as floats, so that one which is only passed on keeps every digit.
// It is nil where nothing will be encoded.
type numbers map[float64]json.Number

// decode parses JSON. Integers that fit in 64 bits stay integers.
func (n numbers) decode(text []byte) (v value, err error) {
	if !utf8.Valid(text) {
		return nil, errors.New("it is not UTF-8")
	}
	d := json.NewDecoder(bytes.NewReader(text))
	d.UseNumber()
	if err := d.Decode(&v); err != nil {
		return nil, err
	}
	if _, err := d.Token(); !errors.Is(err, io.EOF) {
		return nil, errors.New("more follows its first value")
	}
	return mapLeaves(v, n.fromJSON), nil
}

func (n numbers) fromJSON(v value) value {
	number, ok := v.(json.Number)
	if !ok {
		return v
	}
	if i, err := strconv.Atoi(number.String()); err == nil {
		return i
	}
	f, err := number.Float64()
	if err != nil {
		return number
	}
	if earlier, seen := n[f]; seen && earlier != number && max(len(earlier), len(number)) > exactDigits {
		return number // as floats the two could not be told apart again
	}
	if n != nil {
		n[f] = number
	}
	return f
}

// exactDigits is how many digits a float64 always keeps.
const exactDigits = 15

func (n numbers) encode(v value) (string, error) {
	var text strings.Builder
	enc := json.NewEncoder(&text)
	enc.SetEscapeHTML(false)
	err := enc.Encode(mapLeaves(v, func(v value) value {
		if f, ok := v.(float64); ok && n[f] != "" {
			return n[f]
		}
		return v
	}))
	return strings.TrimSuffix(text.String(), "\n"), err
}

// mapLeaves returns a copy of v with f applied to all that is no object or array.
func mapLeaves(v value, f func(value) value) value {
	switch v := v.(type) {
	case map[string]value:
		members := make(map[string]value, len(v))
		for key, member := range v {
			members[key] = mapLeaves(member, f)
		}
		return members
	case []value:
		elements := make([]value, len(v))
		for i, element := range v {
			elements[i] = mapLeaves(element, f)
		}
		return elements
	}
	return f(v)
}
