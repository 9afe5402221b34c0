package rewrite

import (
	"bytes"
	"cmp"
	"slices"
)

// An edit replaces a range of bytes.
type edit struct {
	start, end int
	text       string
}

// apply makes edits that do not overlap.
func apply(src []byte, edits []edit) []byte {
	slices.SortStableFunc(edits, func(a, b edit) int { return cmp.Or(cmp.Compare(a.start, b.start), cmp.Compare(a.end, b.end)) })
	var out []byte
	done := 0
	for _, e := range edits {
		out = append(append(out, src[done:e.start]...), e.text...)
		done = e.end
	}
	return append(out, src[done:]...)
}

// A span is the whole lines that a range of bytes stands on.
type span struct {
	start, end int    // end is before the line end
	indent     string // what precedes the range
	newline    string
	alone      bool // the lines hold nothing else but a // comment
}

func linesOf(src []byte, start, end int) span {
	s := span{start: bytes.LastIndexByte(src[:start], '\n') + 1, newline: "\n"}
	rest, _, _ := bytes.Cut(src[end:], []byte("\n"))
	rest, crlf := bytes.CutSuffix(rest, []byte("\r"))
	if crlf {
		s.newline = "\r\n"
	}
	s.end, s.indent = end+len(rest), string(src[s.start:start])
	rest = bytes.TrimSpace(rest)
	s.alone = len(bytes.TrimSpace(src[s.start:start])) == 0 && (len(rest) == 0 || bytes.HasPrefix(rest, []byte("//")))
	return s
}

// removal deletes a range with its lines, if it is alone on them, and with a
// blank line that would be left doubled or beside a parenthesis.
func removal(src []byte, start, end int) edit {
	s := linesOf(src, start, end)
	if !s.alone {
		return edit{start: start, end: end + len(src[end:]) - len(bytes.TrimLeft(src[end:], "; "))}
	}
	e := edit{start: s.start, end: min(len(src), s.end+len(s.newline))}
	before, after := src[:e.start], src[e.end:]
	blankBefore := bytes.HasSuffix(before, []byte("\n"+s.newline))
	switch {
	case bytes.HasPrefix(after, []byte(s.newline)) && (blankBefore || bytes.HasSuffix(before, []byte("("+s.newline))):
		e.end += len(s.newline)
	case blankBefore && bytes.HasPrefix(after, []byte(")")):
		e.start -= len(s.newline)
	}
	return e
}
