package jsonvalue

import (
	"bytes"
	"errors"
	"strings"
	"testing"

	"github.com/go-faster/jx"
)

const specimen = `{"b":"0123456789","a":[1.5,true,{"":null}],"c":"x" , "d":-7}`

func TestShapeTakesOtherScalars(t *testing.T) {
	var s Shape
	s.Cut([]byte(specimen))
	const other = `{"b":"\n","a":[1e9,"x",{"":false}],"c":0 , "d":-0.25}`
	if size := s.match([]byte(other + `,"more":1}`)); size != len(other) {
		t.Errorf("matched %d bytes, want %d", size, len(other))
	}
}

// FuzzShape checks that what came before changes neither what is valid nor what it means.
func FuzzShape(f *testing.F) {
	for _, old := range []string{`"0123456789"`, "1.5", "true", `"x"`, "-7", `"c"`} {
		for _, scalar := range []string{
			"", "0", "-0", "01", "-", "-.5", "1.", "1.2.3", ".5", "+1", "1e5", "1e", "1 ", " 1", "1x", "tru", "truex", "false", "null", "[]", "{}",
			`""`, `"a"`, `"`, `"\"`, `"\""`, `"\x"`, `"\u00e9"`, `"\ud800"`, "\"\t\"", "\"\xff\"", `"a","a":"b"`,
		} {
			edited := []byte(strings.Replace(specimen, old, scalar, 1))
			f.Add([]byte(specimen), edited)
			f.Add(edited, []byte(specimen))
		}
	}
	f.Add([]byte(specimen), []byte(specimen+"x"))
	f.Add([]byte("[] "), []byte("[] "))
	f.Add([]byte("1"), []byte("12"))
	f.Fuzz(func(t *testing.T, first, second []byte) {
		var s Shape
		s.Cut(first)
		if want, _ := jx.DecodeBytes(second).Raw(); !bytes.Equal(s.Cut(second), want) {
			t.Errorf("the shape cuts %q, and the parser %q", s.Cut(second), want)
		}

		var d Differ
		_ = d.A.Parse(first)
		got, want := d.A.Parse(second), d.B.Parse(second)
		if (got == nil) != (want == nil) || errors.Is(got, ErrTooDeep) != errors.Is(want, ErrTooDeep) {
			t.Fatalf("the shape gives %v, and the parser %v", got, want)
		}
		if got == nil && d.Diff() != nil {
			t.Errorf("the trees differ: %+v", d.Diff())
		}
	})
}
