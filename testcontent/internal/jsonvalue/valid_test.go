package jsonvalue

import (
	"bytes"
	"errors"
	"testing"

	"github.com/go-faster/jx"
)

// FuzzLookup holds the reader of valid text to the parser.
func FuzzLookup(f *testing.F) {
	for _, text := range []string{
		`{"a":1}`, ` { "b" : [ "]\\", {"a":0} ] , "\u0061" : { "a" : "x\"\\\/\b\f\n\r\t" } } `, `[ [],{} ,-1e3 ]`,
		`{}`, `[ ]`, `7`, `"a"`, `{"a":"\ud83d\ude00 \ud800\n"}`, `{"a":[true,null],"b":"\\u"}`,
	} {
		f.Add([]byte(text))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		if !jx.Valid(text) {
			return
		}
		for _, name := range []string{"a", "b", "a.a", "[0]", "[2]", "a[1]"} {
			path, _ := ParsePath(name)
			want, found := path.Find(text)
			decoded := []byte("x")
			got, err := path.Lookup(text, &decoded)
			if errors.Is(err, ErrRepeatedField) {
				continue
			}
			if found != (err == nil) || !bytes.Equal(got, want) {
				t.Fatalf("%s in %s is %s, %v; want %s", name, text, got, err, want)
			}
			if want.Type() != jx.String {
				continue
			}
			if s, err := jx.DecodeBytes(want).Str(); err != nil || string(decoded) != "x"+s {
				t.Fatalf("the text of %s is %q; want %q, %v", got, decoded[1:], s, err)
			}
		}
	})
}
