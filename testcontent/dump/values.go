package dump

import (
	"encoding/base64"
	"fmt"
	"slices"

	"github.com/go-faster/jx"

	"github.com/bridgectl/bridgectl/internal/jsonl"
)

// text reads a string. It reads null as nothing, and any other value as it is written.
func (d *Decoder) text(j *jx.Decoder) (text []byte, err error) {
	switch j.Next() {
	case jx.Null:
		return nil, j.Null()
	case jx.String:
		start := len(d.strings)
		d.strings, err = j.StrAppend(d.strings)
		return slices.Clip(d.strings[start:]), err
	}
	return j.Raw()
}

// short is text for values that seldom have an escape, and so need no copy.
func (d *Decoder) short(j *jx.Decoder) ([]byte, error) {
	if j.Next() == jx.String {
		return j.StrBytes()
	}
	return d.text(j)
}

// unbase64 decodes text, which is named for the error.
func (d *Decoder) unbase64(name string, text []byte) (decoded []byte, err error) {
	start := len(d.strings)
	if d.strings, err = base64.StdEncoding.AppendDecode(d.strings, text); err != nil {
		return nil, invalid(name + " is not base64")
	}
	return slices.Clip(d.strings[start:]), nil
}

// headers reads an object of headers, or an array of such objects.
func (d *Decoder) headers(j *jx.Decoder, r *Record) error {
	return jsonl.Members(j, func(j *jx.Decoder, name []byte) error { return d.read(j, r, headerField, name) })
}

// lacks is the error for a record without a key that its tool always writes.
func (d *Decoder) lacks(key string) error {
	return invalid(fmt.Sprintf("no %q, which every record of the format %s has", key, d.codec.format))
}
