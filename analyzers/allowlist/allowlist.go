// Package allowlist reads, matches and rewrites the lists of waits that the
// timing audit lets pass.
//
// An entry is "path:line:code", as rg -n prints it. It matches on file and
// code; the line number only tells identical lines apart.
//
// # Identical lines
//
// Identical lines of one file take their entries in the order of the entries'
// line numbers, however old those are. When there are more lines than entries,
// or fewer, [Match] guesses which line is new or gone: it takes the pairing that
// needs the fewest edits to explain. The number of unmatched lines and entries
// is right even if the guess is not.
//
// A new entry gets its true line number, unless that would put it out of order
// with the older entries of identical lines. See [List.Number].
package allowlist

import (
	"bytes"
	"errors"
	"fmt"
	"path"
	"regexp"
	"strconv"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
)

// A List is a parsed allowlist.
type List struct {
	// Entries are in the order of the file.
	Entries []*Entry

	byFile map[string][]*Entry
	lines  []string // the text as saved, line ends included
	bom    bool
	coding encoding.Encoding
	// under holds, for each heading, the index of the last line that is it or an entry below it.
	under map[Justification]int
}

// An Entry allows one [Site].
type Entry struct {
	ListLine int    // where the entry stands in its list
	File     string // slash-separated, relative to the root
	Line     int    // roughly where the code stood; it orders the entries of twins
	Code     string // without a trailing comment
	Justification
	// Headed says that the justification is that of a heading above the entry.
	Headed bool
}

// A Justification says why a wait is allowed. Its zero value is none.
type Justification struct {
	Class  string
	Reason string
}

// Check returns an error if a list could not hold j.
func (j Justification) Check() error {
	switch {
	case !wholeClass.MatchString(j.Class):
		return fmt.Errorf("the class %q is not an upper-case word, such as ESSENTIAL", j.Class)
	case strings.TrimSpace(j.Reason) == "":
		return errors.New("the reason is empty: say why the wait has to stay")
	case strings.ContainsAny(j.Reason, "\r\n\v\f\u0085\u2028\u2029"):
		return errors.New("the reason must be one line")
	}
	return nil
}

func (j Justification) text() string { return j.Class + ": " + j.Reason }

const byteOrderMark = "\uFEFF"

const (
	class          = `[A-Z][A-Z0-9_-]*`
	classAndReason = `\s*(` + class + `)\s*:\s*\S`
)

var (
	wholeClass = regexp.MustCompile(`^` + class + `$`)
	// A heading starts with its class, so a commented-out entry is none.
	heading = regexp.MustCompile(`^#+` + classAndReason)
	// A trailer may follow a comment that came with the source line.
	trailer = regexp.MustCompile(`(?:^|\s)//` + classAndReason)
)

// Parse parses a list. Its error names every malformed line, after name.
func Parse(name string, data []byte) (*List, error) {
	coding := encodingOf(data)
	decoded, err := coding.NewDecoder().Bytes(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	text, bom := strings.CutPrefix(string(decoded), byteOrderMark)
	l := &List{
		byFile: map[string][]*Entry{},
		lines:  splitLines(text),
		bom:    bom,
		coding: coding,
		under:  map[Justification]int{},
	}
	var (
		above Justification
		errs  []error
	)
	for i, line := range l.lines {
		switch line = content(line); {
		case line == "":
			above = Justification{}
		case line[0] == '#':
			if j, ok := parseJustification(heading, line); ok {
				above, l.under[j] = j, i
			}
		default:
			e, err := parseEntry(line, above)
			if err != nil {
				errs = append(errs, fmt.Errorf("%s:%d: %w", name, i+1, err))
				continue
			}
			e.ListLine, l.under[above] = i+1, i
			l.Entries = append(l.Entries, e)
			l.byFile[e.File] = append(l.byFile[e.File], e)
		}
	}
	return l, errors.Join(errs...)
}

// encodingOf returns an encoding that passes the byte order mark through.
func encodingOf(data []byte) encoding.Encoding {
	switch {
	case bytes.HasPrefix(data, []byte{0xFF, 0xFE}):
		return unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	case bytes.HasPrefix(data, []byte{0xFE, 0xFF}):
		return unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	}
	return encoding.Nop
}

// content returns a line without what surrounds it. Lists that were joined
// have byte order marks in the middle.
func content(line string) string {
	return strings.TrimSpace(strings.TrimPrefix(line, byteOrderMark))
}

// splitLines cuts text after each LF, CRLF or lone CR.
func splitLines(text string) (lines []string) {
	for text != "" {
		end := strings.IndexAny(text, "\r\n") + 1
		if end == 0 {
			end = len(text)
		} else if strings.HasPrefix(text[end-1:], "\r\n") {
			end++
		}
		lines, text = append(lines, text[:end]), text[end:]
	}
	return lines
}

// fields are the parts of an entry as they are written.
type fields struct{ file, line, code, comment string }

// cutFields splits an entry at the first number that stands between colons, or
// after the last one.
func cutFields(entry string) (f fields, ok bool) {
	for i := 1; i < len(entry); i++ {
		if entry[i] != ':' {
			continue
		}
		number, rest, _ := strings.Cut(entry[i+1:], ":")
		if number != "" && strings.TrimLeft(number, "0123456789") == "" {
			code, comment := cutComment(rest)
			return fields{entry[:i], number, code, comment}, true
		}
	}
	return fields{}, false
}

func (f fields) String() string { return f.file + ":" + f.line + ":" + f.code + f.comment }

func parseEntry(line string, above Justification) (*Entry, error) {
	f, ok := cutFields(line)
	if !ok {
		return nil, errors.New(`not an entry: write "path:line:code" as rg -n prints it, or start a comment with #`)
	}
	e := &Entry{File: cleanPath(f.file), Justification: above, Headed: above.Class != ""}
	if path.IsAbs(e.File) || strings.HasPrefix(e.File, "../") || strings.Index(e.File, ":/") == 1 {
		return nil, fmt.Errorf("%s is outside the root: write the path from the folder that holds audit/", f.file)
	}
	n, err := strconv.ParseInt(f.line, 10, 32)
	if err != nil {
		return nil, fmt.Errorf("line number %s is out of range", f.line)
	}
	e.Line = int(n)

	j, justified := parseJustification(trailer, f.comment)
	if justified {
		e.Justification = j
		e.Headed = false
	}
	if e.Code = strings.TrimSpace(f.code); e.Code == "" {
		if f.comment == "" || justified {
			return nil, fmt.Errorf("the entry has no code, and entries match on code: "+
				"paste the source line after %q, or delete the entry and run `allowlist baseline`", f.file+":"+f.line+":")
		}
		e.Code = f.comment // rg also lists comments; such an entry is merely stale
	}
	return e, nil
}

func parseJustification(form *regexp.Regexp, comment string) (Justification, bool) {
	m := form.FindStringSubmatchIndex(comment)
	if m == nil {
		return Justification{}, false
	}
	_, reason, _ := strings.Cut(comment[m[3]:], ":")
	return Justification{Class: comment[m[2]:m[3]], Reason: strings.TrimSpace(reason)}, true
}

func cleanPath(file string) string {
	return path.Clean(strings.ReplaceAll(file, `\`, "/"))
}
