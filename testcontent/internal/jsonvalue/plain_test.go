package jsonvalue

import (
	"bytes"
	"strings"
	"testing"

	"github.com/go-faster/jx"
)

func TestPlainStringStopsAtEachSpecialByte(t *testing.T) {
	for c := range 256 {
		for at := range 20 {
			text := []byte(strings.Repeat("!", 20))
			text[at] = byte(c)
			want := len(text)
			if c < ' ' || c == '"' || c == '\\' {
				want = at
			}
			if got := len(PlainString(text)); got != want {
				t.Fatalf("%q: got %d bytes, want %d", text, got, want)
			}
		}
	}
}

func TestLiteralSeesEachByte(t *testing.T) {
	const text = "0123456789abcdefghijklmn"
	for size := range len(text) {
		l := NewLiteral([]byte(text[:size]))
		for at := range len(text) {
			changed := []byte(text)
			changed[at] ^= 0x80
			if want := at >= size; l.Starts(changed) != want || l.Starts(changed[:at]) != want {
				t.Errorf("%q against %q, whole or cut at %d: want %v", text[:size], changed, at, want)
			}
		}
	}
}

// FuzzSimpleText checks that the parser agrees with each string that AppendSimpleText takes.
func FuzzSimpleText(f *testing.F) {
	for _, inside := range []string{`a"`, `a\"\\\/\b\f\n\r\tå" "`, `a\u0041"`, `a\x"`, "a\t\"", `a\"`, `a\`, `a`, `"`} {
		f.Add([]byte(inside))
	}
	f.Fuzz(func(t *testing.T, inside []byte) {
		got, size := AppendSimpleText([]byte("before"), inside)
		want := []byte("before")
		var err error
		if size > 0 {
			want, err = jx.DecodeBytes(append([]byte(`"`), inside[:size+1]...)).StrAppend(want)
		}
		if err != nil || !bytes.Equal(got, want) {
			t.Errorf("%q gives %q, and the parser %q with the error %v", inside, got, want, err)
		}
	})
}
