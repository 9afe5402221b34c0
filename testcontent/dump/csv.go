package dump

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"
	"unicode/utf8"

	"github.com/bridgectl/bridgectl/testcontent/internal/jsonvalue"
)

// This file reads the rows of CSV. Package encoding/csv reads a stream in order,
// whereas a dump is cut into chunks that every core decodes, and can be read again
// at any row.

// A table is what the header row of a CSV file says of the other rows.
type table struct {
	delimiter byte
	header    []byte   // as it is written
	keys      [][]byte // for each column, the JSON that goes before its value
}

// newTable reads a header row. A column without a name is called by its number.
func newTable(header []byte, delimiter byte) (*table, error) {
	t := &table{delimiter: delimiter, header: bytes.Clone(header)}
	names := map[string]bool{}
	var repeated error
	for rest, more := header, true; more; {
		var c cell
		var err error
		if c, rest, more, err = cutCell(rest, delimiter); err != nil {
			return nil, err
		}
		c.text = bytes.TrimSpace(c.text)
		if len(c.text) == 0 {
			c.text = []byte("column" + strconv.Itoa(len(t.keys)+1))
		}
		if names[string(c.text)] {
			repeated = invalid(fmt.Sprintf("the header row has two columns named %.40q; rename one", c.text))
		}
		names[string(c.text)] = true
		key := c.appendString([]byte{','})
		t.keys = append(t.keys, append(key, ':'))
	}
	t.keys[0][0] = '{'
	return t, repeated
}

func (t *table) codec() *codec {
	return &codec{format: CSV, decode: t.decode}
}

// decode reads a row as a JSON object. It skips an empty row, and the header
// where files were joined.
func (t *table) decode(d *Decoder, text []byte) error {
	if t.isBlank(text) || bytes.Equal(text, t.header) {
		return nil
	}
	return t.row(d, text)
}

func (t *table) isBlank(text []byte) bool {
	for _, c := range text {
		if c != t.delimiter && c != ' ' && c != '"' {
			return false
		}
	}
	return !bytes.Contains(text, []byte(`"""`))
}

func (t *table) row(d *Decoder, text []byte) error {
	if !utf8.Valid(text) {
		return invalid("the row is not UTF-8; export the file as UTF-8, or convert it with iconv")
	}
	object, cells := d.strings, 0
	for rest, more := text, true; more; cells++ {
		var c cell
		var err error
		if c, rest, more, err = cutCell(rest, t.delimiter); err != nil {
			return err
		}
		if cells < len(t.keys) {
			object = c.appendValue(append(object, t.keys[cells]...))
		}
	}
	if cells != len(t.keys) {
		return invalid(fmt.Sprintf("the header row has %d cells and this row has %d; a cell that holds a %q must be quoted", len(t.keys), cells, t.delimiter))
	}
	d.strings = append(object, '}')
	r := d.add()
	r.Payload, r.Row = slices.Clip(d.strings), true
	return nil
}

// A cell's text is without the quotes around it. If it had them, those inside are doubled.
type cell struct {
	text   []byte
	quoted bool
}

// cutCell takes the first cell off a row, and reports whether another follows.
// A quote is special only at the start of a cell.
func cutCell(row []byte, delimiter byte) (c cell, rest []byte, more bool, err error) {
	if len(row) == 0 || row[0] != '"' {
		i := bytes.IndexByte(row, delimiter)
		if i < 0 {
			return cell{text: row}, nil, false, nil
		}
		return cell{text: row[:i]}, row[i+1:], true, nil
	}
	end := closingQuote(row)
	switch {
	case end < 0:
		return c, nil, false, invalid("a quoted cell never ends: the file was cut, or a quote inside a cell is not doubled")
	case end+1 == len(row):
		return cell{row[1:end], true}, nil, false, nil
	case row[end+1] != delimiter:
		return c, nil, false, invalid(`text follows a quoted cell; a quote inside a cell must be doubled, as ""`)
	}
	return cell{row[1:end], true}, row[end+2:], true, nil
}

// closingQuote returns the index of the quote that ends the cell that text starts with, or -1.
func closingQuote(text []byte) int {
	for i := 1; i < len(text); i++ {
		if text[i] != '"' {
			continue
		}
		if i+1 == len(text) || text[i+1] != '"' {
			return i
		}
		i++
	}
	return -1
}

// appendValue appends the cell as JSON. It keeps its spelling, and is a number
// or a boolean if it is plainly spelled as one.
func (c cell) appendValue(dst []byte) []byte {
	if jsonvalue.IsPlainNumber(c.text) || string(c.text) == "true" || string(c.text) == "false" {
		return append(dst, c.text...)
	}
	return c.appendString(dst)
}

func (c cell) appendString(dst []byte) []byte {
	dst = append(dst, '"')
	for rest := c.text; ; rest = rest[1:] {
		plain := jsonvalue.PlainString(rest)
		dst = append(dst, plain...)
		rest = rest[len(plain):]
		switch {
		case len(rest) == 0:
			return append(dst, '"')
		case rest[0] < ' ':
			dst = fmt.Appendf(dst, `\u%04x`, rest[0])
		default:
			dst = append(dst, '\\', rest[0])
		}
		if rest[0] == '"' && c.quoted {
			rest = rest[1:]
		}
	}
}

// nextRow measures the row that text starts with: 0 if more text is needed.
func nextRow(text []byte, delimiter byte, atEOF bool) (size, lines int) {
	line, _ := firstLine(text, atEOF)
	for size = len(line); size > 0; {
		at := len(text[:size]) - len(line)
		quote := bytes.IndexByte(line, '"')
		if quote < 0 {
			return size, 1 + bytes.Count(text[:at], []byte("\n"))
		}
		at += quote
		if at == 0 || text[at-1] == delimiter {
			end := closingQuote(text[at:])
			if end < 0 {
				break
			}
			at += end
		}
		at++
		if at < size {
			line = text[at:size]
			continue
		}
		var whole bool
		if line, whole = firstLine(text[at:], atEOF); !whole {
			return 0, 0
		}
		size = at + len(line)
	}
	if !atEOF {
		return 0, 0
	}
	return len(text), 1 + bytes.Count(text, []byte("\n"))
}
