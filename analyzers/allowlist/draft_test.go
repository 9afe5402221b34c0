package allowlist

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

var (
	why  = Justification{"NEW", "why"}
	site = Site{Line: 9, Code: "f(1)", FirstLine: "f("}
)

func TestDraft(t *testing.T) {
	add := func(d *Draft, _ *Entry) { d.Add("b.go", site, why) }
	addUnder := func(d *Draft, _ *Entry) { d.AddUnder("b.go", site, why) }
	addBare := func(d *Draft, _ *Entry) { d.Add("b.go", site, Justification{}) }
	complete := func(d *Draft, e *Entry) { d.Complete(e, site) }
	move := func(d *Draft, e *Entry) { d.Move(e, "#b.go", site) }
	justify := func(d *Draft, e *Entry) { d.Justify(e, why) }
	for _, tt := range []struct {
		edit       func(*Draft, *Entry)
		text, want string
	}{
		{add, "# OLD: x\r\na.go:1:g()", "# OLD: x\r\na.go:1:g()\r\n\r\nb.go:9:f(1) // NEW: why\r\n"},
		{add, "a.go:1:g() // OLD: x\n", "a.go:1:g() // OLD: x\nb.go:9:f(1) // NEW: why\n"},
		{addUnder, "\uFEFF# OLD: x\na.go:1:g()\n", "\uFEFF# OLD: x\na.go:1:g()\n\n# NEW: why\nb.go:9:f(1)\n\n"},
		{addUnder, "# NEW: why\na.go:1:g()\n\nc.go:1:g()", "# NEW: why\na.go:1:g()\nb.go:9:f(1)\n\nc.go:1:g()"},
		{addBare, "# OLD: x\na.go:1:g() // OWN: y\n", "# OLD: x\na.go:1:g() // OWN: y\n\nb.go:9:f(1)\n"},
		{complete, " .\\a.go:1:\tf( 1 )  // OLD: x \r", " .\\a.go:1:\tf( 1 )  // OLD: x \r"},
		{complete, "a.go:1:\tf( // note\n", "a.go:1:\tf(1) // note\n"},
		{move, "# OLD: x\n a.go:1:\tf( // note\r\n", "# OLD: x\n ./#b.go:9:\tf(1) // note\r\n"},
		{justify, "a.go:1:f() // OLD: x\n", "a.go:1:f() // NEW: why\n"},
		{justify, "a.go:1:f() // note // OLD: x\n", "a.go:1:f() // note // NEW: why\n"},
		{justify, "a.go:1:f(`open\n", "a.go:1:f(`` // NEW: why\n"},
		{(*Draft).Remove, "# OLD: x\na.go:1:f()\na.go:2:g()", "# OLD: x\na.go:2:g()"},
		{(*Draft).Remove, "# OLD: x\ra.go:1:f()\n\na.go:2:g()", "# OLD: x\r\r\na.go:2:g()"},
	} {
		for _, order := range []string{"UTF-8", "UTF-16LE", "UTF-16BE"} {
			text, want := encode(t, order, tt.text), encode(t, order, tt.want)
			l := parse(t, text)
			d := l.Edit("")
			tt.edit(d, l.Entries[0])
			if got, err := d.Bytes(); err != nil || string(got) != want {
				t.Errorf("%q in %s became %q, %v; want %q", tt.text, order, got, err, want)
			}
		}
	}
}

func encode(t *testing.T, name, text string) string {
	t.Helper()
	order, wide := map[string]unicode.Endianness{"UTF-16LE": unicode.LittleEndian, "UTF-16BE": unicode.BigEndian}[name]
	if !wide {
		return text
	}
	text, err := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(strings.TrimPrefix(text, byteOrderMark))
	if err != nil {
		t.Fatal(err)
	}
	return text
}

func TestOddPathsReadBackOrAreRefused(t *testing.T) {
	for file, ok := range map[string]bool{
		"#a.go": true, " a.go": true, "\uFEFFa.go": true, "a:b.go": true, "a // b.go": true,
		"a:12:b.go": false, "a\nb.go": false, "a\rb.go": false, "c:/a.go": false,
	} {
		d := parse(t, "").Edit("")
		d.AddUnder(file, site, why)
		data, err := d.Bytes()
		if (err == nil) != ok || ok && parse(t, string(data)).Match(file, []Site{site})[0] == nil {
			t.Errorf("%q: wrote %q, %v; want it allowed: %t", file, data, err, ok)
		}
	}
}

// Whatever parses is written back as it was, and can have entries taken out
// and put in with no effect on the others.
func FuzzParse(f *testing.F) {
	f.Add([]byte("# A: b\r\n./a.go:1:\tf(`x // B: c\r\n\r\na.go:2:g() // C: d"))
	f.Add([]byte("\uFEFFa.go:1:// f()\r# A: b\ra.go:3:f(\n\n\uFEFFb.go:4:g()\n"))
	f.Add([]byte("\xFF\xFEa\x00:\x001\x00:\x00f\x00"))
	f.Add([]byte("a.go:7\n../a.go:1:f()"))
	f.Fuzz(func(t *testing.T, data []byte) {
		l, err := Parse("list", data)
		if err != nil {
			return
		}
		d := l.Edit("")
		same, err := d.Bytes()
		// A broken UTF-16 sequence is read as U+FFFD.
		if err != nil || !bytes.Equal(same, data) && !strings.ContainsRune(strings.Join(l.lines, ""), '\uFFFD') {
			t.Fatalf("written back as %q, %v", same, err)
		}
		var want []*Entry
		for i, e := range l.Entries {
			if i%2 == 0 {
				d.Remove(e)
			} else {
				want = append(want, e)
			}
		}
		d.AddUnder("new.go", site, Justification{"FUZZ", fmt.Sprintf("%x.", data)})
		edited, err := d.Bytes()
		if err != nil {
			t.Fatal(err)
		}
		got := parse(t, string(edited)).Entries
		if len(got) != len(want)+1 || !slices.EqualFunc(got[:len(want)], want, (*Entry).says) {
			t.Fatalf("edited to %q", edited)
		}
	})
}

func BenchmarkParseAndMatch10000(b *testing.B) {
	var text []byte
	sites := make([]Site, 10_000)
	for i := range sites {
		sites[i] = Site{Line: i + 1, Code: fmt.Sprintf("time.Sleep(%d * time.Millisecond)", i)}
		text = fmt.Appendf(text, "a/b.go:%d:%s\n", i+1, sites[i].Code)
	}
	for b.Loop() {
		l, err := Parse("list", text)
		if err != nil || slices.Contains(l.Match("a/b.go", sites), nil) {
			b.Fatal("not all matched:", err)
		}
	}
}
