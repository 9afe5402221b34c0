package dump

import "bytes"

// A span is the text of one record, or of one reply that holds a few.
type span struct {
	start, end int
	line       int
	last       bool // the dump ends here without finishing a line or an array
	inArray    bool
}

// A framer finds where records begin and end, without parsing them. A dump is
// JSON arrays of records, rows of CSV, or lines, of which an indented JSON value
// takes several.
type framer struct {
	line          int
	begun, arrays bool
	depth         int  // of open arrays
	delimiter     byte // of CSV, or 0
	log           bool // as in [Options]
}

// split appends the whole spans in text[from:], and returns where they end.
func (f *framer) split(spans []span, text []byte, from int, atEOF bool) ([]span, int) {
	if head := bytes.TrimLeft(text[from:], space); !f.begun && len(head) > 0 {
		f.begun, f.arrays = true, head[0] == '[' && f.delimiter == 0 && !f.isLabel(head)
	}
	if f.arrays {
		return f.splitArrays(spans, text, from, atEOF)
	}
	for from < len(text) {
		var size, lines int
		if f.delimiter == 0 {
			size, lines = nextLines(text[from:], atEOF)
		} else {
			size, lines = nextRow(text[from:], f.delimiter, atEOF)
		}
		if size == 0 {
			break
		}
		end := from + size
		terminated := text[end-1] == '\n'
		if terminated {
			end--
		}
		if end > from && text[end-1] == '\r' {
			end--
		}
		spans = append(spans, span{})
		s := &spans[len(spans)-1] // filled in place, as a copy would stall on the fresh fields
		s.start, s.end, s.line, s.last = from, end, f.line, !terminated
		from, f.line = from+size, f.line+lines
	}
	return spans, from
}

// isLabel reports whether text that starts with a bracket is a line of a log.
func (f *framer) isLabel(text []byte) bool {
	inside := bytes.TrimLeft(text[1:], space)
	return f.log && len(inside) > 0 && bytes.IndexByte([]byte(`{["]`), inside[0]) < 0
}

const space = " \t\r\n"

// nextLines measures the record that text starts with: 0 if more text is needed.
func nextLines(text []byte, atEOF bool) (size, lines int) {
	first, ok := firstLine(text, atEOF)
	if !ok || !opens(first) {
		return len(first), 1
	}
	indent := len(first) - len(bytes.TrimLeft(first, " \t"))
	for size, lines = len(first), 1; size < len(text) || !atEOF; lines++ {
		line, ok := firstLine(text[size:], atEOF)
		if !ok {
			return 0, 0
		}
		if bytes.IndexByte([]byte(space+`}]",`), line[0]) < 0 {
			break // another record, so this one was cut
		}
		size += len(line)
		if len(line) > indent && line[indent] == '}' && !opens(line) {
			return size, lines + 1
		}
	}
	return size, lines
}

func firstLine(text []byte, atEOF bool) ([]byte, bool) {
	if i := bytes.IndexByte(text, '\n'); i >= 0 {
		return text[:i+1], true
	}
	if atEOF {
		return text, true
	}
	return nil, false
}

// opens reports whether a line starts a JSON object that it does not finish.
func opens(line []byte) bool {
	if bytes.HasSuffix(line, []byte("}\n")) { // as nearly all do
		return false
	}
	line = bytes.TrimSpace(line)
	return len(line) > 0 && (line[len(line)-1] == '{' || line[0] == '{' && line[len(line)-1] != '}')
}

func (f *framer) splitArrays(spans []span, text []byte, from int, atEOF bool) ([]span, int) {
	for from < len(text) {
		switch text[from] {
		case '[':
			f.depth++
		case ']':
			f.depth--
		case '\n':
			f.line++
		case ' ', '\t', '\r', ',':
		default:
			if bytes.HasPrefix(text[from:], []byte(byteOrderMark)) { // where files were joined
				from += len(byteOrderMark)
				continue
			}
			size, whole := nextElement(text[from:])
			if !whole && !atEOF {
				return spans, from
			}
			spans = append(spans, span{from, from + size, f.line, !whole, f.depth > 0})
			f.line += bytes.Count(text[from:from+size], []byte("\n"))
			from += size
			if !whole {
				return spans, from
			}
			continue
		}
		from++
	}
	if atEOF && f.depth > 0 {
		spans = append(spans, span{from, from, f.line, true, true})
	}
	return spans, from
}

// nextElement measures the element of an array that text starts with.
func nextElement(text []byte) (size int, whole bool) {
	depth := 0
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case '"':
			for i++; i < len(text) && text[i] != '"' && text[i] != '\n'; i++ {
				if text[i] == '\\' {
					i++
				}
			}
		case '{':
			depth++
		case '}':
			depth--
			if depth <= 0 {
				return i + 1, true
			}
		case ',', ']', '\r', '\n':
			if depth == 0 {
				return i, true
			}
		}
	}
	return len(text), false
}
