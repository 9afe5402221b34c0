package dump

import (
	"bytes"
	"regexp"
	"slices"
)

// This file finds the header row of a CSV file, and its delimiter.

// delimiters are in the order that settles a tie.
const delimiters = ",;\t"

// maxTitle is how many rows that are not empty may stand above the header.
const maxTitle = 20

// A heading is a row that may be a file's header.
type heading struct {
	table *table
	err   error  // why it cannot serve, if it is the header
	row   span   // itself
	rows  []span // the next few
}

// csvCodec finds the header of a file that is known to be CSV.
func (r *Reader) csvCodec(first *Chunk) (*codec, error) {
	if first.isEmpty() {
		return (&table{delimiter: ','}).codec(), nil
	}
	all := headings(first, r.ended)
	var h *heading
	if r.opts.Tagged != nil {
		h = taggedHeading(first, all, r.opts.Tagged)
	}
	if h == nil {
		h = likeliestHeading(first, all)
	}
	if h == nil {
		return nil, r.misfit(1, "no header row fits the rows below it, with commas, semicolons or tabs between the cells")
	}
	return r.useHeading(h, first)
}

// useHeading cuts the first chunk anew, into the rows below the header.
func (r *Reader) useHeading(h *heading, first *Chunk) (*codec, error) {
	if h.err != nil {
		return nil, r.misfit(h.row.line, h.err.Error())
	}
	if bytes.IndexByte(h.table.header, '\r') >= 0 && len(h.rows) == 0 {
		return nil, r.misfit(h.row.line, `the rows end in a carriage return alone; convert the file with tr '\r' '\n'`)
	}
	h.table.model = newModel(h.table, r.opts.Like, r.opts.Ignored)
	r.framer = framer{line: h.row.line, delimiter: h.table.delimiter}
	spans, used := r.framer.split(first.spans[:0], first.text, h.row.start, r.ended)
	first.spans = spans[1:]
	r.rest, r.at = append(r.rest[:0], first.text[used:]...), first.offset+int64(used)
	return h.table.codec(), nil
}

// headings lists the rows at the start of a chunk that may be its header.
func headings(c *Chunk, atEOF bool) (all []heading) {
	for _, delimiter := range []byte(delimiters) {
		spans, _ := (&framer{line: 1, delimiter: delimiter}).split(nil, c.text, 0, atEOF)
		blank := table{delimiter: delimiter}
		spans = slices.DeleteFunc(spans, func(s span) bool { return blank.isBlank(c.text[s.start:s.end]) })
		for i, s := range spans[:min(len(spans), maxTitle+1)] {
			text := c.text[s.start:s.end]
			if bytes.HasPrefix(bytes.TrimSpace(text), []byte("{")) {
				break
			}
			t, err := newTable(text, delimiter)
			// A lone column has no delimiter to go by.
			if t != nil && (len(t.members) > 1 || delimiter == ',') {
				all = append(all, heading{t, err, s, spans[i+1 : min(len(spans), i+1+sampleSize)]})
			}
		}
	}
	return all
}

// taggedHeading returns the heading that names the column of the tag, or under
// which a row has a tag. Of several it returns the widest.
func taggedHeading(c *Chunk, all []heading, tagged func(*Record) bool) (best *heading) {
	for i, h := range all {
		if best != nil && len(h.table.members) <= len(best.table.members) {
			continue
		}
		trial := Decoder{}
		namesTag := h.table.row(&trial, h.table.header) == nil && tagged(&trial.records[0])
		if namesTag || h.table.codec().score(c.text, h.rows, tagged)[0] > 0 {
			best = &all[i]
		}
	}
	return best
}

// likeliestHeading goes by shape alone: it returns the heading with the most
// names among those that most of the next rows fit.
func likeliestHeading(c *Chunk, all []heading) (best *heading) {
	most := 0
	for i, h := range all {
		fit := h.table.codec().score(c.text, h.rows, nil)[1] / perfectFit
		if names := h.names(); names > most && fit > 0 && 2*fit >= len(h.rows) {
			best, most = &all[i], names
		}
	}
	return best
}

// columnNames matches a header that only has words in it.
var columnNames = regexp.MustCompile(`^([,;\t]*"?[\pL_][\pL\d_ .-]*"?)+[,;\t]*$`)

// isPlainly reports whether the row looks like a header, without a tag to go by.
func (h *heading) isPlainly() bool {
	return h.err == nil && h.names() > 1 && columnNames.Match(h.table.header)
}

// names counts the cells that are not empty.
func (h *heading) names() (n int) {
	cells, _ := h.table.cut(nil, h.table.header) // newTable has read it
	for _, c := range cells {
		if len(bytes.TrimSpace(c.text)) > 0 {
			n++
		}
	}
	return n
}
