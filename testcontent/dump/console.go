package dump

import (
	"bytes"
	"fmt"
	"regexp"
	"strconv"
	"time"

	"github.com/go-faster/jx"
)

// This file reads kafka-console-consumer. With its print.* properties it puts
// these before a value, each with a tab: a time, a partition and other labelled
// columns, then the headers, then the key. It escapes nothing.

// A console says which columns a dump of kafka-console-consumer has.
type console struct {
	labelled     int
	headers, key bool
}

const noHeaders = "NO_HEADERS"

var (
	consoleLabel   = regexp.MustCompile(`^(NO_TIMESTAMP|(CreateTime|LogAppendTime|Partition|Offset|Delivery|Epoch):(-?\d+|NOT_PRESENT))$`)
	consoleClosing = regexp.MustCompile(`^Processed a total of \d+ messages$`)
)

// consoleOf settles the columns from the start of a dump. A value may hold tabs
// too, so the line with the fewest counts.
func consoleOf(c *Chunk) console {
	var k console
	unlabelled, allHeaders := -1, true
	for _, s := range c.spans[:min(len(c.spans), sampleSize)] {
		columns := beforeValue(c.text[s.start:s.end])
		if len(columns) == 0 || s.last && unlabelled >= 0 {
			continue
		}
		labelled := 0
		for labelled < len(columns) && consoleLabel.Match(columns[labelled]) {
			labelled++
		}
		rest := columns[labelled:]
		if unlabelled < 0 || len(rest) < unlabelled {
			k.labelled, unlabelled = labelled, len(rest)
		}
		allHeaders = allHeaders && len(rest) > 0 && mayBeHeaders(rest[0])
	}
	k.headers = unlabelled > 0 && allHeaders
	k.key = unlabelled > 1 || unlabelled == 1 && !k.headers
	return k
}

// taggedConsole returns the codec under which a dump has columns and a tag, or
// nil. If another format finds a tag too, the dump must have keys that are JSON,
// which pass for payloads.
func taggedConsole(c *Chunk, tagged func(*Record) bool, otherFinds bool) *codec {
	if tagged == nil || len(c.spans) == 0 {
		return nil
	}
	if line := c.text[c.spans[0].start:c.spans[0].end]; otherFinds && (!startsJSON(line) || len(beforeValue(line)) == 0) {
		return nil
	}
	k := consoleOf(c)
	if k.columns() == 0 || k.codec().score(c.text, c.spans, tagged)[0] == 0 {
		return nil
	}
	return k.codec()
}

// beforeValue returns the columns that end in a tab which is not inside JSON.
func beforeValue(line []byte) (columns [][]byte) {
	for {
		column, rest, found := bytes.Cut(line, []byte("\t"))
		if !found || startsJSON(column) && !jx.Valid(column) || len(bytes.TrimSpace(rest)) == 0 && startsJSON(column) {
			return columns
		}
		columns, line = append(columns, column), rest
	}
}

func startsJSON(text []byte) bool { return len(text) > 0 && (text[0] == '{' || text[0] == '[') }

func mayBeHeaders(column []byte) bool {
	return string(column) == noHeaders || !startsJSON(column) && bytes.IndexByte(column, ':') > 0
}

func (k console) codec() *codec {
	return &codec{format: KafkaConsole, decode: k.decode, headers: k.headers, keys: k.key}
}

func (k console) columns() int {
	n := k.labelled
	if k.headers {
		n++
	}
	if k.key {
		n++
	}
	return n
}

func (k console) decode(d *Decoder, text []byte) error {
	if text[0] == 'P' && consoleClosing.Match(text) { // standard error, if that was captured too
		return nil
	}
	r := d.add()
	r.Payload = text
	for i := range k.columns() {
		column, rest, found := bytes.Cut(r.Payload, []byte("\t"))
		r.Payload = rest
		switch {
		case !found:
			return invalid(fmt.Sprintf("the line has %d columns, and the dump's first lines have %d; a value with a line break needs kcat -J", i+1, k.columns()+1))
		case i < k.labelled:
			consoleTime(column, r)
		case i == k.labelled && k.headers:
			consoleHeaders(column, r)
		case string(column) != "null":
			r.Key, r.HasKey = column, true
		}
	}
	if string(r.Payload) == "null" {
		r.Payload = nil // a tombstone
	}
	if d.detected && k.labelled == 0 && d.tagged != nil {
		return checkColumns(text[:len(text)-len(r.Payload)], r, d.tagged)
	}
	return nil
}

// checkColumns refuses a test message behind what may be a log's text.
func checkColumns(prefix []byte, r *Record, tagged func(*Record) bool) error {
	for column := range bytes.SplitSeq(prefix, []byte("\t")) {
		if startsJSON(column) && jx.Valid(column) {
			continue
		}
		if (bytes.IndexByte(column, ' ') >= 0 || hasLogWord(column, true)) && tagged(r) {
			return logLineError{prefix: string(column), kafka: true}
		}
	}
	return nil
}

func consoleTime(column []byte, r *Record) {
	_, stamp, isTime := bytes.Cut(column, []byte("Time:"))
	if !isTime {
		return
	}
	if millis, err := strconv.ParseInt(string(stamp), 10, 64); err == nil && millis > 0 {
		r.Time = time.UnixMilli(millis)
	}
}

// consoleHeaders reads name:value,name:value. What follows a comma and has no
// colon belongs to the value before it.
func consoleHeaders(column []byte, r *Record) {
	if string(column) == noHeaders {
		return
	}
	for part := range bytes.SplitSeq(column, []byte(",")) {
		name, value, named := bytes.Cut(part, []byte(":"))
		if named || len(r.Headers) == 0 {
			r.Headers = append(r.Headers, Header{name, value})
			continue
		}
		last := &r.Headers[len(r.Headers)-1]
		last.Value = bytes.Join([][]byte{last.Value, part}, []byte(","))
	}
}
