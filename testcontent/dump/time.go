package dump

import (
	"bytes"
	"time"
)

// A timeParser reads RFC 3339. Neighbouring records mostly share their second,
// so it leaves that to package time only when it changes.
type timeParser struct {
	text     []byte // the last time, less its fraction
	second   int64  // in Unix time
	location *time.Location
}

const secondsEnd = len("2006-01-02T15:04:05")

// parse sets *t and reports whether the text is a time.
func (p *timeParser) parse(text []byte, t *time.Time) bool {
	if len(text) <= secondsEnd {
		return false
	}
	head := text[:secondsEnd]
	nanos, zone := cutFraction(text[secondsEnd:])
	if len(p.text) == 0 || !bytes.Equal(p.text[:secondsEnd], head) || !bytes.Equal(p.text[secondsEnd:], zone) {
		var parsed time.Time
		if parsed.UnmarshalText(bytes.ToUpper(text)) != nil {
			return false
		}
		*t = parsed
		if head[len("2006-01-02T15")] == ':' && zone[0] != ',' { // package time takes more than RFC 3339
			p.text, p.second, p.location = append(append(p.text[:0], head...), zone...), t.Unix(), t.Location()
		}
		return true
	}
	*t = time.Unix(p.second, nanos).In(p.location)
	return true
}

// cutFraction takes the fraction of a second, if there is one, off the start of text.
func cutFraction(text []byte) (nanos int64, rest []byte) {
	if len(text) < 2 || text[0] != '.' || text[1]-'0' > 9 {
		return 0, text
	}
	digits := 0
	for _, c := range text[1:] {
		if c-'0' > 9 {
			break
		}
		if digits < len(digitWorth) {
			nanos += digitWorth[digits] * int64(c-'0')
		}
		digits++
	}
	return nanos, text[1+digits:]
}

var digitWorth = [...]int64{1e8, 1e7, 1e6, 1e5, 1e4, 1e3, 100, 10, 1}
