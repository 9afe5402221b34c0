// Package unit parses the counts, sizes and durations that users type, so that
// flags, URLs and files all take the same forms.
package unit

import (
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
)

// A separator counts only between thousands, so that 1,5 is not taken for 15.
var grouped = regexp.MustCompile(`^\d{1,3}([,_]\d{3})+$`)

// Count parses a whole number, such as 1000, 1,000 or 1_000, within bounds.
func Count(text string, least, most int) (int, bool) {
	if grouped.MatchString(text) {
		text = strings.NewReplacer(",", "", "_", "").Replace(text)
	}
	n, err := strconv.Atoi(text)
	return n, err == nil && least <= n && n <= most
}

// Unbounded is the most for a count that has no limit of its own.
const Unbounded = math.MaxInt

// MaxSize is the largest size that anything takes.
const MaxSize = 1 << 30

// Size parses a number of bytes, such as 256 or 64KiB, within bounds.
func Size(text string, least, most int) (int, bool) {
	n, err := humanize.ParseBytes(text)
	if err != nil || n > MaxSize {
		return 0, false
	}
	return int(n), least <= int(n) && int(n) <= most
}

// Duration parses a duration above zero, such as 500ms or 2m.
func Duration(text string) (time.Duration, bool) {
	d, err := time.ParseDuration(text)
	return d, err == nil && d > 0
}
