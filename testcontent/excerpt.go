package testcontent

import (
	"strings"
	"unicode/utf8"

	"github.com/bridgectl/bridgectl/testcontent/dump"
)

func commonPrefix(a, b []byte) (n int) {
	for n < len(a) && n < len(b) && a[n] == b[n] {
		n++
	}
	return n
}

// contrast shows two values where they first differ.
func contrast(where string, sent, got []byte) *Difference {
	at := commonPrefix(sent, got)
	return &Difference{where, excerpt(sent, at), excerpt(got, at)}
}

// excerptRecord shows enough of a record to tell where it came from.
func excerptRecord(r *dump.Record) string {
	switch {
	case len(r.Subject) == 0:
		return excerpt(r.Payload, 0)
	case len(r.Payload) == 0:
		return excerpt(r.Subject, 0)
	}
	return excerpt(r.Subject, 0) + " " + excerpt(r.Payload, 0)
}

// excerptRadius is how many bytes an excerpt has on either side of its middle.
const excerptRadius = 40

// excerpt returns the part of a value around an offset, in whole characters.
func excerpt(value []byte, at int) string {
	start := max(0, at-excerptRadius)
	end := min(len(value), start+2*excerptRadius)
	for range utf8.UTFMax - 1 {
		if start > 0 && !utf8.RuneStart(value[start]) {
			start--
		}
		if end < len(value) && !utf8.RuneStart(value[end]) {
			end++
		}
	}
	return strings.Repeat("…", min(start, 1)) + string(value[start:end]) + strings.Repeat("…", min(len(value)-end, 1))
}
