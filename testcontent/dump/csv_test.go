package dump

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

// What package csv writes is read back cell for cell, wherever the chunks end.
func TestCSVRoundTrip(t *testing.T) {
	pieces := []string{`"`, `""`, ",", ";", "\t", "\n", "\r\n", " ", `\`, "é", "x", "{", "\x00"}
	random := rand.New(rand.NewPCG(1, 2))
	text := func() string {
		var cell strings.Builder
		for range random.IntN(12) {
			cell.WriteString(pieces[random.IntN(len(pieces))])
		}
		return cell.String()
	}
	for _, delimiter := range delimiters {
		rows := [][]string{{"a", "id", "b"}}
		for i := range 35_000 {
			rows = append(rows, []string{text(), fmt.Sprint("t-", i), text()})
		}
		var file bytes.Buffer
		w := csv.NewWriter(&file)
		w.Comma = delimiter
		if err := w.WriteAll(rows); err != nil {
			t.Fatal(err)
		}
		if file.Len() <= firstChunkSize+chunkSize {
			t.Fatal("the file fits in too few chunks")
		}

		n, line := 0, 2
		for r, err := range Records("file", &file, Options{Format: CSV}) {
			if err != nil {
				t.Fatal(err)
			}
			n++
			var got struct{ A, ID, B string }
			err := json.Unmarshal(r.Payload, &got)
			if want := rows[n]; err != nil || got.A != want[0] || got.ID != want[1] || got.B != want[2] || r.Line != line {
				t.Fatalf("line %d has %q, but line %d is read as %s (%v)", line, want, r.Line, r.Payload, err)
			}
			line += 1 + strings.Count(got.A+got.B, "\n")
		}
		if n != len(rows)-1 {
			t.Errorf("read %d of %d rows", n, len(rows)-1)
		}
	}
}
