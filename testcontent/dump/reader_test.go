package dump

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"
	"unicode/utf8"

	"github.com/go-faster/jx"

	"github.com/bridgectl/bridgectl/testcontent/internal/jsonvalue"
	"github.com/bridgectl/bridgectl/transport"
)

// describe spells all that a record says of its message.
func describe(r *Record) string {
	return fmt.Sprintf("%q %q %q %q %v %v %v %v %v %q %v %v",
		r.ID, r.Subject, r.Headers, r.Payload, r.Time.UTC(), r.Status, r.Damage, r.Size, r.Err, r.Key, r.HasKey, r.Tombstone)
}

func readAll(text string, opts Options) error {
	r, err := NewReader("dump", strings.NewReader(text), opts)
	if err != nil {
		return err
	}
	defer r.Close()
	for _, err := range r.Records() {
		if err != nil {
			return err
		}
	}
	return nil
}

func TestRecordSizeLimit(t *testing.T) {
	for _, limit := range []int{100, 3 * chunkSize} {
		for _, frame := range []string{"%s", "{}\n%s\r\n{}\n", "[{},%s]"} {
			for size, want := range map[int]error{limit: nil, limit + 1: ErrTooLarge, 3 * limit: ErrTooLarge} {
				record := `{"id":"` + strings.Repeat("x", size-len(`{"id":""}`)) + `"}`
				if err := readAll(fmt.Sprintf(frame, record), Options{MaxRecord: limit}); !errors.Is(err, want) {
					t.Errorf("%d bytes in %q under a limit of %d: got %v, want %v", size, frame, limit, err, want)
				}
			}
		}
	}
}

func TestCutArchiveIsAnError(t *testing.T) {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	if _, err := w.Write([]byte("{}\n")); errors.Join(err, w.Close()) != nil {
		t.Fatal("cannot compress")
	}
	for end := 2; end < packed.Len(); end++ {
		if err := readAll(packed.String()[:end], Options{}); err == nil {
			t.Errorf("no error for %d of %d bytes", end, packed.Len())
		}
	}
}

func TestLongArchive(t *testing.T) {
	var text, packed bytes.Buffer
	lines := 0
	for ; text.Len() < 2*blocksAhead*blockSize; lines++ {
		fmt.Fprintf(&text, "%0999d\n", lines)
	}
	w := gzip.NewWriter(&packed)
	if _, err := w.Write(text.Bytes()); errors.Join(err, w.Close()) != nil {
		t.Fatal("cannot compress")
	}
	// The bubble fails if a reader leaves a goroutine behind.
	synctest.Test(t, func(t *testing.T) {
		for _, wanted := range []int{1, lines} {
			r, err := NewReader("dump", bytes.NewReader(packed.Bytes()), Options{Format: Bare})
			if err != nil {
				t.Fatal(err)
			}
			n := 0
			for record, err := range r.Records() {
				if err != nil || string(record.Payload) != fmt.Sprintf("%0999d", n) {
					t.Fatalf("record %d is wrong; error %v", n, err)
				}
				n++
				if n == wanted {
					break
				}
			}
			if err := r.Close(); err != nil || n != wanted {
				t.Errorf("read %d records, want %d; error %v", n, wanted, err)
			}
		}
		if err := readAll(packed.String()[:packed.Len()-1], Options{Format: Bare}); !errors.Is(err, io.ErrUnexpectedEOF) {
			t.Errorf("a cut archive gives %v", err)
		}
	})
}

// FuzzReader checks that any text is read to its end, and that At finds each record again.
func FuzzReader(f *testing.F) {
	samples, err := filepath.Glob("testdata/[a-z]*.*")
	if err != nil || len(samples) == 0 {
		f.Fatal("no samples", err)
	}
	for _, name := range samples {
		text, err := os.ReadFile(name)
		if err != nil {
			f.Fatal(err)
		}
		f.Add(text[:min(len(text), 700)])
	}
	f.Add([]byte(`{"id":"a","headers":{"h":"1"},"payload":{}}` + "\n" + `{"payload_base64":"AA=="}`))
	f.Add([]byte("\n"))
	f.Fuzz(func(t *testing.T, text []byte) {
		for _, format := range append(Formats(), "") {
			r, err := NewReader("dump", bytes.NewReader(text), Options{Format: format, Reread: true, MaxRecord: 1 << 16})
			if err != nil {
				return
			}
			again := r.NewDecoder()
			for record, err := range r.Records() {
				if err != nil || record.Err != nil {
					continue
				}
				if found, err := again.At(record.Location); err != nil || describe(found) != describe(record) {
					t.Errorf("as %s, %s is read again as %v, %v", r.Format(), describe(record), found, err)
				}
			}
			if err := r.Close(); err != nil {
				t.Error(err)
			}
		}
	})
}

func FuzzAppendReadsBack(f *testing.F) {
	for _, payload := range []string{"", "text\r\n", "\xff\x00", "null", `"a"`, `{"a": 1.0}`, " {}", "{} ", "{\n}", "[1]", "{", `\ud800` + "\uFFFD", `["\ud800"]`, deepObject(jsonvalue.MaxDepth - 1), deepObject(jsonvalue.MaxDepth)} {
		f.Add("id", "a/b", "name", "\xff\n\"", []byte(payload), int64(1e18+1), uint8(len(payload)))
	}
	f.Add("\xff", "a/\xc3", "\xfe", "", []byte("{}"), int64(1), uint8(0))
	f.Add("", "", "é", "\x00", []byte("{}"), int64(1), uint8(0))
	f.Fuzz(func(t *testing.T, id, subject, name, value string, payload []byte, nanos int64, n uint8) {
		e := transport.Envelope{ID: id, Subject: subject, Headers: map[string]string{name: value}, Payload: payload}
		at, status := time.Unix(0, nanos), Status(n%3)
		line := Append(nil, e, at, status)
		if !utf8.Valid(line) || !jx.Valid(line) {
			t.Errorf("%.200q is not JSON", line)
		}
		r, err := NewReader("dump", bytes.NewReader(Append(line, e, at, status)), Options{})
		if err != nil {
			t.Fatal(err)
		}
		defer r.Close()
		records := 0
		for record, err := range r.Records() {
			records++
			if err != nil {
				t.Fatal(err)
			}
			got := record.Envelope()
			if got.ID != id || got.Subject != subject || !maps.Equal(got.Headers, e.Headers) || !bytes.Equal(got.Payload, payload) ||
				!record.Time.Equal(at) || record.Status != status || record.Damage != Intact {
				t.Errorf("%.200q reads back as %.200s", e, describe(record))
			}
		}
		if records != 2 {
			t.Errorf("%d records, want 2", records)
		}
	})
}

func deepObject(depth int) string {
	return `{"a":` + strings.Repeat("[", depth-1) + strings.Repeat("]", depth-1) + "}"
}

var toolLines = []struct {
	format Format
	text   string
}{
	{Kcat, `{"topic":"v","partition":10,"offset":10,"ts":10,"headers":["h","v"],"key":"v","tstype":"v","payload":"{\"n\":\"\n\"}"}`},
	{RabbitMQ, `{"payload_bytes":10,"exchange":"v","routing_key":"v","message_count":10,"properties":{"message_id":"v","type":"v","timestamp":10,"headers":{"h":"v"}},"payload": "{\"n\":\"\n\"}","payload_encoding":"string"}`},
}

func TestLayoutTakesOtherValues(t *testing.T) {
	for _, line := range toolLines {
		d := &Decoder{codec: codecFor(line.format)}
		d.decode([]byte(line.text), false)
		other := strings.NewReplacer("10", "234", `"v"`, `"other"`, `\n`, `\t\\`).Replace(line.text)
		if !d.byLayout(d.add(), []byte(other)) {
			t.Errorf("as %s, %s needs the parser", line.format, other)
		}
	}
}

// FuzzShortcuts checks that neither a layout nor Known changes how a line is read.
func FuzzShortcuts(f *testing.F) {
	const line = `{"id":"a","subject":"s","headers":{"h":"0123456789"},"payload":{"n":1},"time":"2020-01-02T03:04:05.6Z","status":"failed"}`
	for _, edit := range [][2]string{
		{"a", "b"},
		{`"s"`, `""`},
		{"345", `\n`},
		{"345", "\t"},
		{"345", `","i":"`},
		{`"h"`, `"i"`},
		{":1}", ":1}}"},
		{":1}", ":01}"},
		{".6Z", "Z"},
		{"failed", "lost"},
		{`{"n":1}`, `[1]`},
		{`{"n":1}`, deepObject(jsonvalue.MaxDepth)},
	} {
		f.Add([]byte(line), []byte(strings.Replace(line, edit[0], edit[1], 1)))
	}
	for _, line := range toolLines {
		f.Add([]byte(line.text), []byte(line.text))
		for _, edit := range [][2]string{
			{"10", "0"},
			{"10", "010"},
			{"10", "-1"},
			{"10", "1.5"},
			{"10", "1e1"},
			{"10", `"10"`},
			{"10", strings.Repeat("9", 20)},
			{`"v"`, `""`},
			{`"v"`, "null"},
			{`"v"`, "5"},
			{`"v"`, `"\u0041"`},
			{`"v"`, `"\ud800"`},
			{`"v"`, `"v","w"`},
			{`"h"`, `"i"`},
			{`"h"`, `"\u0068"`},
			{`"h"`, `""`},
			{`\n`, `\u00e5`},
			{`\n`, `\ud800`},
			{`\n`, `\x`},
			{`\n`, "\t"},
			{`\n`, `"`},
			{`\n`, `\n\n`},
			{`\n`, ""},
			{`"{\"n\":\"\n\"}"`, "null"},
			{`"{\"n\":\"\n\"}"`, `""`},
			{`"{\"n\":\"\n\"}"`, `"AA=="`},
			{"string", "base64"},
			{`"offset"`, `"payload_error"`},
			{`"tstype":"v"`, `"key":null`},
		} {
			// Each place in turn, in the second line and in the one that is learned.
			for at := range line.text {
				if rest, ok := strings.CutPrefix(line.text[at:], edit[0]); ok {
					edited := []byte(line.text[:at] + edit[1] + rest)
					f.Add([]byte(line.text), edited)
					f.Add(edited, []byte(line.text))
					f.Add(edited, edited)
				}
			}
		}
	}
	f.Add([]byte(`{"payload_base64":"AA=="}`), []byte(`{"payload_base64":"A"}`))
	f.Add([]byte(`{"n":1}`), []byte(`{"n":1}{"n":2} x`))
	f.Fuzz(func(t *testing.T, first, second []byte) {
		read := func(d *Decoder, text []byte) (records string) {
			d.decode(text, false)
			for i := range d.records {
				records += describe(&d.records[i]) + "\n"
			}
			return records
		}
		for _, format := range []Format{JSONL, Bare, MosquittoVerbose, Kcat, RabbitMQ} {
			c := codecFor(format)
			primed := &Decoder{codec: c}
			read(primed, first)
			if len(primed.records) > 0 && primed.records[0].ValidJSON {
				known := primed.records[0].Payload
				primed.Known = func(r *Record) int {
					if bytes.HasPrefix(r.Payload, known) {
						return len(known)
					}
					return 0
				}
			}
			if got, want := read(primed, second), read(&Decoder{codec: c}, second); got != want {
				t.Errorf("as %s, the shortcuts give %.200s\nand the parser %.200s", format, got, want)
			}
		}
	})
}

func FuzzTimeParser(f *testing.F) {
	const second = "2020-01-02T03:04:05"
	for _, rest := range []string{"", "Z", "z", ".5Z", ".1234567891+01:00", ".Z", ".1.2Z", ".1,2Z", ",5Z", ".5", "+0100"} {
		f.Add([]byte(second+".9Z"), []byte(second+rest))
	}
	f.Fuzz(func(t *testing.T, earlier, text []byte) {
		var (
			p         timeParser
			got, want time.Time
		)
		p.parse(earlier, &got)
		ok, err := p.parse(text, &got), want.UnmarshalText(bytes.ToUpper(text))
		// Package time also takes an hour of one digit, which RFC 3339 does not.
		if shortHour := err == nil && text[len("2006-01-02T1")] == ':'; ok && !got.Equal(want) || ok != (err == nil) && !shortHour {
			t.Errorf("%q is %v (%v), want %v (%v)", text, got, ok, want, err)
		}
	})
}
