package dump

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"
	"math"
	"slices"

	"github.com/go-faster/jx"

	"github.com/bridgectl/bridgectl/internal/jsonl"
	"github.com/bridgectl/bridgectl/testcontent/internal/jsonvalue"
)

// A Decoder turns a [Reader]'s chunks into records. Each goroutine needs its own.
type Decoder struct {
	// Known, if set, spares checking a payload twice. It gets a record that is
	// read as far as its payload, which runs on to the end of the line. It returns
	// the payload's length if that was ValidJSON in another record, and else 0.
	Known func(r *Record) int

	codec *codec
	json  jx.Decoder
	inner jx.Decoder // for JSON inside a string

	keysInHeaders bool // as in its reader

	// These tell a topic from a log's text.
	tagged    func(*Record) bool
	detected  bool   // the format was not given
	lastTopic []byte // which was found to be one

	times  timeParser
	layout layout
	shape  jsonvalue.Shape // of payloads

	cells   []cell   // of the current row
	misses  int      // rows since a model last gave a known payload
	records []Record // of the current span
	strings []byte   // holds what they have that had to be unescaped or decoded

	source   io.ReaderAt // for At
	files    *files
	window   []byte
	windowAt int64
	current  Location
}

// NewDecoder returns a decoder for r's chunks.
func (r *Reader) NewDecoder() *Decoder {
	return &Decoder{codec: r.codec, keysInHeaders: r.keysInHeaders, source: r.again, files: r.files, tagged: r.opts.Tagged, detected: r.opts.Format == ""}
}

// Records yields the records of a chunk.
func (d *Decoder) Records(c *Chunk) iter.Seq[*Record] {
	return func(yield func(*Record) bool) {
		d.codec = c.codec
		for _, s := range c.spans {
			d.decode(c.text[s.start:s.end], s.last)
			for i := range d.records {
				r := &d.records[i]
				r.Line += c.linesBefore + s.line
				r.InArray = s.inArray && (d.codec.format == Bare || d.codec.format == Quoted)
				if s.last && r.Err != nil {
					r.Hides = max(r.Hides, d.cutOff(s, c.text[s.start:s.end]))
				}
				r.Location = Location{c.offset + int64(s.start), uint32(s.end - s.start), uint32(i)}
				if !yield(r) {
					return
				}
			}
		}
	}
}

// readAhead serves the next few calls of At, which mostly come in order.
const readAhead = 8 << 10

// At reads a record again, without its Line. It needs [Options.Reread].
func (d *Decoder) At(loc Location) (*Record, error) {
	if loc.size == 0 || loc.offset != d.current.offset || loc.size != d.current.size {
		start, size := loc.offset-d.windowAt, int64(loc.size)
		if start < 0 || start+size > int64(len(d.window)) {
			d.window = slices.Grow(d.window[:0], int(size+readAhead))[:size+readAhead]
			n, err := d.source.ReadAt(d.window, loc.offset)
			d.window, d.windowAt, start = d.window[:n], loc.offset, 0
			if int64(n) < size {
				return nil, errors.Join(ErrChanged, err)
			}
		}
		if d.files != nil {
			p, _ := d.files.last(func(p part) bool { return p.offset > loc.offset })
			d.codec = p.codec
		}
		d.decode(d.window[start:start+size], false)
		d.current = loc
	}
	if int(loc.nth) >= len(d.records) || d.records[loc.nth].Err != nil {
		return nil, ErrChanged
	}
	return &d.records[loc.nth], nil
}

// ErrChanged says that a record is no longer what it was.
var ErrChanged = errors.New("the dump changed while it was being read")

var errCut = errors.New("the dump ends in the middle of a record, as after a crash")

// decode sets d.records to those of one span. Their lines count from 0.
func (d *Decoder) decode(text []byte, last bool) {
	d.records, d.strings, d.current = d.records[:0], d.strings[:0], Location{}
	text, marked := bytes.CutPrefix(text, []byte(byteOrderMark)) // where files were joined
	var err error
	switch {
	case last && len(text) == 0 && !marked:
		err = errCut
	case len(text) > 0 && text[0] == '{', len(bytes.TrimSpace(text)) > 0:
		if err = d.codec.decode(d, text); err != nil {
			err = explain(jsonvalue.Cause(err), last)
		} else if last && d.endsInTopic() {
			err = errCut
		}
	case d.codec.format == MosquittoJSON:
		d.add().Damage = Dropped
	}
	if err != nil {
		d.records = d.records[:0]
		r := d.add()
		r.Err, r.Hides = err, mayHold(text)
		if d.codec.format == CSV {
			r.Hides = 1 + bytes.Count(text, []byte("\n"))
		}
		return
	}
	lossy := len(d.strings) > 0 && d.codec.format != CSV && jsonvalue.Lossy(text, d.strings)
	for i := range d.records {
		switch r := &d.records[i]; {
		case r.Damage != Intact:
		case r.Size > len(r.Payload):
			r.Damage = Cut
		case r.Size >= 0 && r.Size < len(r.Payload), lossy && bytes.Contains(r.Payload, []byte("\uFFFD")):
			r.Damage = Garbled
		}
	}
}

func explain(err error, last bool) error {
	_, isJSON := errors.AsType[invalid](err)
	_, isLog := errors.AsType[logLineError](err)
	switch {
	case isJSON, isLog, errors.Is(err, jsonvalue.ErrTooDeep):
		return err
	case last:
		return errCut
	}
	return fmt.Errorf("not valid JSON: %w", err)
}

// mayHold guesses generously at the number of messages in unreadable text.
func mayHold(text []byte) int {
	opening, _, found := bytes.Cut(text[:min(len(text), 64)], []byte(":"))
	if !found {
		return 1
	}
	return max(1, bytes.Count(text, opening), bytes.Count(text, []byte(`"ReceiptHandle"`)))
}

// cutOff is how many messages the tool may have had in hand when the dump ended.
func (d *Decoder) cutOff(s span, text []byte) int {
	switch {
	case s.inArray:
		return math.MaxInt32
	case d.codec.format == SQS, bytes.Contains(text, []byte(`"Messages"`)):
		return maxReply
	}
	return 1
}

// invalid says why valid JSON is no record of the format.
type invalid = jsonl.Invalid

// add starts a record.
func (d *Decoder) add() *Record {
	d.records = slices.Grow(d.records, 1)[:len(d.records)+1]
	r := &d.records[len(d.records)-1]
	*r = Record{Headers: r.Headers[:0], Size: -1}
	return r
}

// objects makes a codec's decode from a function that reads one JSON object.
func objects(decodeOne func(d *Decoder, text []byte) error) func(*Decoder, []byte) error {
	return func(d *Decoder, text []byte) error {
		d.json.ResetBytes(text)
		for d.json.Next() == jx.Object {
			if err := decodeOne(d, text); err != nil {
				return err
			}
		}
		if !jsonvalue.AtEnd(&d.json) {
			return invalid(fmt.Sprintf("not a JSON object, as a record of the format %s is", d.codec.format))
		}
		return nil
	}
}
