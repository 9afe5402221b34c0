package allowlist

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// A Draft is a list with changes. Lines that it is not asked to change stay
// byte for byte as they are, and the [List] itself is never touched.
type Draft struct {
	list *List
	rows []row // the list's lines, then new ones
	eol  string
	// inserted holds the rows that follow a row, by its index.
	inserted map[int][]row
	under    map[Justification]int // as in List, for the headings that are new
}

// A row is a line with its end, and the entry that it must read back as, if any.
type row struct {
	text  string
	entry *Entry
}

// Empty reports whether the list has no text at all, as a missing one does.
func (l *List) Empty() bool { return len(l.lines) == 0 }

// Edit starts a draft of the list. An empty list starts as header, which
// holds nothing but comments.
func (l *List) Edit(header string) *Draft {
	d := &Draft{list: l, eol: "\n", inserted: map[int][]row{}, under: map[Justification]int{}}
	lines := l.lines
	if l.Empty() {
		lines = splitLines(header)
	}
	for _, line := range lines {
		d.rows = append(d.rows, row{text: line})
	}
	for _, e := range l.Entries {
		d.rows[e.ListLine-1].entry = e
	}
	if len(lines) > 0 {
		d.eol = cmp.Or(lineEnd(lines[0]), d.eol)
	}
	return d
}

func lineEnd(line string) string { return line[len(strings.TrimRight(line, "\r\n")):] }

// Add appends an entry that carries its own justification, if j is one.
func (d *Draft) Add(file string, site Site, j Justification) {
	// Below a comment or a heading's entries, it would seem to belong to them.
	if !d.endsAloneWith(j) {
		d.endBlock()
	}
	comment := ""
	if j.Class != "" {
		comment = " // " + j.text()
	}
	d.rows = append(d.rows, d.newRow(file, site, j, comment))
}

// endsAloneWith reports whether an entry with j can follow the last row without
// taking on a heading, or seeming to.
func (d *Draft) endsAloneWith(j Justification) bool {
	if len(d.rows) == 0 || d.rows[len(d.rows)-1].entry == nil {
		return false
	}
	last := d.rows[len(d.rows)-1]
	if j.Class == "" {
		return last.entry.Class == ""
	}
	return trailer.MatchString(last.text)
}

// AddUnder adds an entry below the heading for j. A new heading gets a block
// of its own, closed by a blank line so that no entry appended later inherits it.
func (d *Draft) AddUnder(file string, site Site, j Justification) {
	at, ok := d.list.under[j]
	if !ok {
		at, ok = d.under[j]
	}
	if !ok {
		d.endBlock()
		at = len(d.rows)
		d.under[j] = at
		d.rows = append(d.rows, row{text: "# " + j.text() + d.eol}, row{text: d.eol})
	}
	d.inserted[at] = append(d.inserted[at], d.newRow(file, site, j, ""))
}

func (d *Draft) endBlock() {
	if n := len(d.rows); n > 0 && content(d.rows[n-1].text) != "" {
		d.rows = append(d.rows, row{text: d.eol})
	}
}

func (d *Draft) newRow(file string, site Site, j Justification, comment string) row {
	e := &Entry{File: cleanPath(file), Line: site.Line, Code: site.Code, Justification: j}
	return row{fields{spellPath(file), strconv.Itoa(site.Line), site.Code, comment}.String() + d.eol, e}
}

// spellPath keeps the start of a path from being read as a comment or an indent.
func spellPath(file string) string {
	if strings.HasPrefix(file, "#") || !strings.HasPrefix(content(file), file) {
		return "./" + file
	}
	return file
}

// Remove deletes the line of one of the list's entries. Comments above it stay.
func (d *Draft) Remove(e *Entry) { d.rows[e.ListLine-1] = row{} }

// Complete gives an entry that holds only the first line of its site the whole
// code. It reports whether that is a change.
func (d *Draft) Complete(e *Entry, site Site) bool {
	if site.FirstLine == "" || Key(e.Code) == Key(site.Code) {
		return false
	}
	d.rewrite(e, func(f *fields, want *Entry) {
		f.code = strings.Replace(f.code, want.Code, site.Code, 1)
		want.Code = site.Code
	})
	return true
}

// Move points an entry at a site in another file. It keeps its place in the
// list, and so its heading and its comments.
func (d *Draft) Move(e *Entry, file string, site Site) {
	d.Complete(e, site)
	d.rewrite(e, func(f *fields, want *Entry) {
		f.file = spellPath(file)
		f.line = strconv.Itoa(site.Line)
		want.File = cleanPath(file)
		want.Line = site.Line
	})
}

// Justify gives an entry a trailing justification, in place of any that it
// has. It reports whether that is a change.
func (d *Draft) Justify(e *Entry, j Justification) bool {
	if e.Justification == j {
		return false
	}
	d.rewrite(e, func(f *fields, want *Entry) {
		if _, comment := cutComment(f.code + " //"); comment == "" {
			// The line ends inside a raw string or a /* comment, which would swallow the trailer.
			f.code, want.Code = Flatten(f.code), Flatten(f.code)
		}
		if old := trailer.FindStringIndex(f.comment); old != nil {
			f.comment = f.comment[:old[0]]
		}
		if f.comment == "" {
			f.code = strings.TrimRight(f.code, " \t")
		}
		f.comment += " // " + j.text()
		want.Justification = j
	})
	return true
}

// rewrite changes the fields of an entry's line, and nothing around them.
func (d *Draft) rewrite(e *Entry, change func(f *fields, want *Entry)) {
	r := &d.rows[e.ListLine-1]
	old, want := content(r.text), *r.entry
	f, _ := cutFields(old)
	change(&f, &want)
	*r = row{strings.Replace(r.text, old, f.String(), 1), &want}
}

// Bytes returns the draft in the list's encoding. It fails if that would not
// read back as the entries that the draft should have.
func (d *Draft) Bytes() ([]byte, error) {
	var (
		text []byte
		want []*Entry
		last string
	)
	if d.list.bom {
		text = append(text, byteOrderMark...)
	}
	for i, first := range d.rows {
		for _, r := range slices.Concat([]row{first}, d.inserted[i]) {
			switch {
			case r.text == "":
				continue
			case last != "" && lineEnd(last) == "":
				text = append(text, d.eol...)
			case lineEnd(last) == "\r" && r.text == "\n":
				text = append(text, '\r') // or the two would read as one line end
			}
			text, last = append(text, r.text...), r.text
			if r.entry != nil {
				want = append(want, r.entry)
			}
		}
	}
	data, err := d.list.coding.NewEncoder().Bytes(text)
	if err != nil {
		return nil, err
	}
	return data, readsAs(data, want)
}

func readsAs(data []byte, want []*Entry) error {
	got, err := Parse("the new list", data)
	if got == nil {
		return err
	}
	for i, e := range want {
		if i >= len(got.Entries) || !e.says(got.Entries[i]) {
			return fmt.Errorf("the entry for line %d of %q would not read back as it was written: "+
				`a path cannot hold a number between colons, nor an entry a line break or an unfinished "// CLASS:"`, e.Line, e.File)
		}
	}
	return err
}

// says reports whether two entries differ only in where they stand.
func (e *Entry) says(other *Entry) bool {
	return e.File == other.File && e.Line == other.Line && e.Code == other.Code && e.Justification == other.Justification
}
