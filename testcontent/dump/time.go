package dump

import (
	"bytes"
	"strings"
	"time"
)

// A timeParser reads RFC 3339. Neighbouring records mostly share their second,
// so it leaves that to package time only when it changes.
type timeParser struct {
	text   []byte // the last time, less its fraction
	second time.Time
}

const secondsEnd = len("2006-01-02T15:04:05")

var digitWorth = [...]time.Duration{1e8, 1e7, 1e6, 1e5, 1e4, 1e3, 100, 10, 1}

// parse sets *t and reports whether the text is a time.
func (p *timeParser) parse(text []byte, t *time.Time) bool {
	if len(text) <= secondsEnd {
		return false
	}
	head, zone, fraction := text[:secondsEnd], text[secondsEnd:], time.Duration(0)
	if zone[0] == '.' {
		i := 1
		for ; i < len(zone) && zone[i]-'0' <= 9; i++ {
			if i <= len(digitWorth) {
				fraction += digitWorth[i-1] * time.Duration(zone[i]-'0')
			}
		}
		if zone = zone[i:]; i == 1 || len(zone) == 0 || strings.IndexByte("Zz+-", zone[0]) < 0 {
			return false
		}
	}
	if len(p.text) == 0 || !bytes.Equal(p.text[:secondsEnd], head) || !bytes.Equal(p.text[secondsEnd:], zone) {
		p.text = append(append(p.text[:0], head...), zone...)
		if p.second.UnmarshalText(bytes.ToUpper(p.text)) != nil {
			p.text = nil
			return false
		}
	}
	*t = p.second.Add(fraction)
	return true
}
