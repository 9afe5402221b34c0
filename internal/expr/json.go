package expr

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"strings"
	"unicode/utf8"
)

// decode parses JSON, with each number as [narrow] makes it.
func decode(text []byte) (v value, err error) {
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
	return narrowAll(v), nil
}

// narrowAll works in place.
func narrowAll(v value) value {
	switch v := v.(type) {
	case json.Number:
		return narrow(v)
	case map[string]value:
		for key, member := range v {
			v[key] = narrowAll(member)
		}
	case []value:
		for i, element := range v {
			v[i] = narrowAll(element)
		}
	}
	return v
}

func encode(v value) (string, error) {
	var text strings.Builder
	enc := json.NewEncoder(&text)
	enc.SetEscapeHTML(false)
	err := enc.Encode(v)
	return strings.TrimSuffix(text.String(), "\n"), err
}
