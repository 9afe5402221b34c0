// Package allowlist reads, matches and rewrites the lists of waits that the
// timing audit lets pass.
//
// An entry is "path:line:code", as rg -n prints it. It matches on file and
// code; the line number only tells identical twins apart.
package allowlist

import (
	"bytes"
	"errors"
	"fmt"
	"path"
	"regexp"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// A List is a parsed allowlist.
type List struct {
	// Entries are in the order of the file.
	Entries []*Entry

	byFile map[string][]*Entry
	lines  []string // the text as saved, line ends included
	bom    bool
}

// An Entry allows one line of code.
type Entry struct {
	ListLine int    // where the entry stands in its list
	File     string // slash-separated, relative to the root
	Line     int    // where the code stood when the entry was written
	Code     string // without a trailing comment
	Justification
}

// A Justification says why a wait is allowed. Its zero value is none.
type Justification struct {
	Class  string
	Reason string
}

const byteOrderMark = "\uFEFF"

const classAndReason = `\s*([A-Z][A-Z0-9_-]*)\s*:\s*(\S.*)`

var (
	entryPrefix = regexp.MustCompile(`^\s*(.+?):(\d+)(?::|\s*$)`)
	// A heading starts with its class, so a commented-out entry is none.
	heading = regexp.MustCompile(`^#+` + classAndReason)
	// A trailer may follow a comment that came with the source line.
	trailer = regexp.MustCompile(`(?:^|\s)//` + classAndReason)
)

// Parse parses a list. Its error names every malformed line, after name.
func Parse(name string, data []byte) (*List, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	l := &List{
		byFile: map[string][]*Entry{},
		lines:  splitLines(string(text)),
		bom:    bytes.HasPrefix(data, []byte(byteOrderMark)),
	}
	var (
		above Justification
		errs  []error
	)
	for i, line := range l.lines {
		switch line = strings.TrimSpace(strings.TrimPrefix(line, byteOrderMark)); {
		case line == "":
			above = Justification{}
		case line[0] == '#':
			if j, ok := parseJustification(heading, line); ok {
				above = j
			}
		default:
			e, err := parseEntry(line, above)
			if err != nil {
				errs = append(errs, fmt.Errorf("%s:%d: %w", name, i+1, err))
				continue
			}
			e.ListLine = i + 1
			l.Entries = append(l.Entries, e)
			l.byFile[e.File] = append(l.byFile[e.File], e)
		}
	}
	return l, errors.Join(errs...)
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

func parseEntry(line string, above Justification) (*Entry, error) {
	m := entryPrefix.FindStringSubmatch(line)
	if m == nil {
		return nil, errors.New(`not an entry: write "path:line:code" as rg -n prints it, or start a comment with #`)
	}
	e := &Entry{File: cleanPath(m[1]), Justification: above}
	if path.IsAbs(e.File) || strings.HasPrefix(e.File, "../") || strings.Index(e.File, ":/") == 1 {
		return nil, fmt.Errorf("%s is outside the root: write the path from the folder that holds audit/", m[1])
	}
	n, err := strconv.ParseInt(m[2], 10, 32)
	if err != nil {
		return nil, fmt.Errorf("line number %s is out of range", m[2])
	}
	e.Line = int(n)

	code, comment := cutComment(line[len(m[0]):])
	j, justified := parseJustification(trailer, comment)
	if justified {
		e.Justification = j
	}
	if e.Code = strings.TrimSpace(code); e.Code == "" {
		if comment == "" || justified {
			return nil, fmt.Errorf("the entry has no code, and entries match on code: "+
				"paste the source line after %q, or delete the entry", m[1]+":"+m[2]+":")
		}
		e.Code = comment // rg also lists comments; such an entry is merely stale
	}
	return e, nil
}

func parseJustification(form *regexp.Regexp, comment string) (Justification, bool) {
	m := form.FindStringSubmatch(comment)
	if m == nil {
		return Justification{}, false
	}
	return Justification{Class: m[1], Reason: strings.TrimSpace(m[2])}, true
}

func cleanPath(file string) string {
	return path.Clean(strings.ReplaceAll(file, `\`, "/"))
}
