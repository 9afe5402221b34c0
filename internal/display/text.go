// Package display words and styles text for a terminal, and shows progress there.
package display

import (
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/fatih/color"
)

// The styles of text output. They do nothing unless standard output is a
// terminal and NO_COLOR is unset.
var (
	Bold  = color.New(color.Bold)
	Bad   = color.New(color.FgRed, color.Bold)
	Good  = color.New(color.FgGreen, color.Bold)
	Warn  = color.New(color.FgYellow, color.Bold)
	Hint  = color.New(color.FgCyan)
	Faint = color.New(color.Faint)
)

// Printable escapes whatever in a user's text a terminal would obey or hide.
func Printable(text string) string {
	var b strings.Builder
	b.Grow(len(text))
	for text != "" {
		r, size := utf8.DecodeRuneInString(text)
		if strconv.IsGraphic(r) && (r != utf8.RuneError || size > 1) {
			b.WriteString(text[:size])
		} else {
			b.WriteString(strings.Trim(strconv.Quote(text[:size]), `"`))
		}
		text = text[size:]
	}
	return b.String()
}

// Count writes a number with its noun: "1 file", "1,200 files", "2 entries".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	if stem, ok := strings.CutSuffix(noun, "y"); ok {
		noun = stem + "ie"
	}
	return fmt.Sprintf("%s %ss", Number(n), noun)
}

// Number writes a count with its thousands apart.
func Number(n int) string {
	if n < 1000 {
		return strconv.Itoa(n)
	}
	return fmt.Sprintf("%s,%03d", Number(n/1000), n%1000)
}
