// Package jsonvalue compares JSON texts by value, with exact numbers, and
// finds fields in them.
package jsonvalue

import (
	"bytes"
	"errors"
	"io"
	"regexp"

	"github.com/go-faster/jx"
)

// MaxDepth is how deep the parser lets values nest.
const MaxDepth = 10000

// ErrTooDeep says that a text nests deeper than [MaxDepth].
var ErrTooDeep = errors.New("nested more than 10,000 deep")

// Cause strips from one of the parser's errors the trail of where it arose,
// which is as long as the value is deep.
func Cause(err error) error {
	for errors.Unwrap(err) != nil {
		err = errors.Unwrap(err)
	}
	switch {
	case errors.Is(err, io.EOF):
		return io.ErrUnexpectedEOF
	case err != nil && err.Error() == "depth: maximum": // jx does not export it
		return ErrTooDeep
	}
	return err
}

// AtEnd reports whether d has nothing left but space.
func AtEnd(d *jx.Decoder) bool {
	return d.Next() == jx.Invalid && d.Skip() == io.EOF //nolint:errorlint // only the bare one means that nothing was left
}

// escape matches a surrogate pair, half of one, or any other escape.
var escape = regexp.MustCompile(`(?i)\\ud[89ab]..\\ud[c-f]..|\\ud[89a-f]..|\\.`)

// Lossy reports whether decoded, which holds strings of the JSON text raw, has
// lost half of a surrogate pair: all such halves decode to U+FFFD.
func Lossy(raw, decoded []byte) bool {
	if !bytes.Contains(decoded, []byte("\uFFFD")) {
		return false
	}
	for {
		m := escape.FindIndex(raw)
		if m == nil || m[1]-m[0] == len(`\ud800`) {
			return m != nil
		}
		raw = raw[m[1]:]
	}
}
