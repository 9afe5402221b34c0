package dump

import (
	"bytes"
	"cmp"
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
	header    []byte // as it is written
	padded    bool   // a space follows each delimiter
	members   []member
	model     *model // may be nil
}

// A member is a column, as a member of the object that is made of a row.
type member struct {
	column int
	name   string
	before []byte // the JSON between the last value and this one
}

// newTable reads a header row. A column without a name is called by its number.
func newTable(header []byte, delimiter byte) (t *table, err error) {
	t = &table{delimiter: delimiter, header: bytes.Clone(header)}
	delimiters := bytes.Count(header, []byte{delimiter})
	t.padded = delimiters > 0 && delimiters == bytes.Count(header, []byte{delimiter, ' '})
	cells, err := t.cut(nil, header)
	if err != nil {
		return nil, err
	}
	names := map[string]bool{}
	for i, c := range cells {
		name := cmp.Or(string(bytes.TrimSpace(c.appendText(nil))), "column"+strconv.Itoa(i+1))
		if names[name] {
			err = invalid(fmt.Sprintf("the header row has two columns named %.40q; rename one", name))
		}
		names[name] = true
		t.members = append(t.members, member{column: i, name: name})
	}
	writeKeys(t.members, ",", ":")
	return t, err
}

func writeKeys(members []member, comma, colon string) {
	before := "{"
	for i, m := range members {
		key := cell{text: []byte(m.name)}.appendString([]byte(before))
		key = append(key, colon...)
		members[i].before, before = key, comma
	}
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

func (t *table) row(d *Decoder, text []byte) (err error) {
	if !utf8.Valid(text) {
		return invalid("the row is not UTF-8; export the file as UTF-8, or convert it with iconv")
	}
	if d.cells, err = t.cut(d.cells[:0], text); err != nil {
		return err
	}
	if len(d.cells) != len(t.members) {
		return invalid(fmt.Sprintf("the header row has %d cells and this row has %d; a cell that holds a %q must be quoted", len(t.members), len(d.cells), t.delimiter))
	}
	r := d.add()
	if d.byModel(t.model, r) {
		return nil
	}
	for i := range t.members {
		m := &t.members[i]
		d.strings = d.cells[m.column].appendValue(append(d.strings, m.before...))
	}
	d.strings = append(d.strings, '}')
	r.Payload, r.ValidJSON, r.Row = slices.Clip(d.strings), true, true
	return nil
}

// A cell's text is without the quotes around it. If it had them, those inside are doubled.
type cell struct {
	text   []byte
	quoted bool
}

// cut appends the cells of a row. A quote is special only at the start of a cell.
func (t *table) cut(cells []cell, row []byte) ([]cell, error) {
	for {
		var end int
		if len(row) > 0 && row[0] == '"' {
			if end = closingQuote(row); end < 0 {
				return cells, invalid("a quoted cell never ends: the file was cut, or a quote inside a cell is not doubled")
			}
			cells = append(cells, cell{row[1:end], true})
			end++
		} else {
			if end = bytes.IndexByte(row, t.delimiter); end < 0 {
				end = len(row)
			}
			cells = append(cells, cell{text: row[:end]})
		}
		if end == len(row) {
			return cells, nil
		}
		if row[end] != t.delimiter {
			return cells, invalid(`text follows a quoted cell; a quote inside a cell must be doubled, as ""`)
		}
		row = row[end+1:]
		if t.padded {
			row = bytes.TrimPrefix(row, []byte(" "))
		}
	}
}

// closingQuote returns the index of the quote that ends the cell that text starts with, or -1.
func closingQuote(text []byte) int {
	for at := 1; ; at += len(`""`) {
		i := bytes.IndexByte(text[at:], '"')
		if i < 0 {
			return -1
		}
		at += i
		if at+1 == len(text) || text[at+1] != '"' {
			return at
		}
	}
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
	return append(c.appendEscaped(append(dst, '"')), '"')
}

// appendEscaped appends the cell as the inside of a JSON string.
func (c cell) appendEscaped(dst []byte) []byte {
	for rest := c.text; ; rest = rest[1:] {
		plain := jsonvalue.PlainString(rest)
		dst = append(dst, plain...)
		rest = rest[len(plain):]
		switch {
		case len(rest) == 0:
			return dst
		case rest[0] == '\n':
			dst = append(dst, `\n`...)
		case rest[0] < ' ':
			dst = appendUnit(dst, uint16(rest[0]))
		default:
			dst = append(dst, '\\', rest[0])
		}
		if rest[0] == '"' && c.quoted {
			rest = rest[1:]
		}
	}
}

// appendUnit appends the JSON escape of a unit of UTF-16.
func appendUnit(dst []byte, unit uint16) []byte {
	const hex = "0123456789abcdef"
	return append(dst, '\\', 'u', hex[unit>>12], hex[unit>>8&15], hex[unit>>4&15], hex[unit&15])
}

// appendText appends what the cell says.
func (c cell) appendText(dst []byte) []byte {
	for i := 0; i < len(c.text); i++ {
		dst = append(dst, c.text[i])
		if c.quoted && c.text[i] == '"' {
			i++
		}
	}
	return dst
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
