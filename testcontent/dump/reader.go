package dump

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"

	"github.com/bridgectl/bridgectl/internal/jsonl"
)

// DefaultMaxRecord is the size of the largest record that is read by default.
const DefaultMaxRecord = jsonl.MaxRecord

// maxMaxRecord keeps offsets within a record in 32 bits.
const maxMaxRecord = 1 << 30

// ErrTooLarge is returned for a record past [Options.MaxRecord].
var ErrTooLarge = errors.New("record too large")

// Options configure a [Reader].
type Options struct {
	// Format is detected if it is not set.
	Format Format
	// Tagged reports whether a record has a test message's ID, which is the best
	// evidence for a format.
	Tagged func(*Record) bool
	// TagNames are the names of the headers and fields that Tagged looks for. If
	// no format finds a tag in records that have such a name, the result is
	// [ErrNoFormat].
	TagNames []string
	// Log says that the dump may be a log. One that starts with a label in brackets is then no JSON array.
	Log bool
	// Like is a sample of the payloads that [Decoder.Known] knows. A row of CSV that
	// equals one of those, but for the Ignored columns, may then be read as it.
	Like    []byte
	Ignored []string
	// MaxRecord is in bytes: at most 1 GiB, and by default [DefaultMaxRecord].
	MaxRecord int
	// Reread makes [Decoder.At] work. What cannot be read twice as it is, such as
	// a pipe or a compressed file, is then copied to a temporary file.
	Reread bool
	// Progress, if set, is told of each so many bytes taken from the source.
	Progress func(n int)
}

// A Reader cuts a dump into chunks. It reads gzip, zstd and UTF-16 as well as
// plain text.
type Reader struct {
	opts      Options
	codec     *codec
	maxRecord int
	again     io.ReaderAt // the text, if it is to be read again
	files     *files      // nil unless the dump has several
	hasKeys   bool
	// keysInHeaders says that it is our own dump of Kafka's records.
	keysInHeaders bool

	// These are of the file that is being read.
	name        string
	current     *codec
	input       *input
	framer      framer
	linesBefore int

	first *Chunk // read for detection, and not yet handed out
	rest  []byte // the start of a record that the last chunk did not finish
	at    int64  // the offset of rest in the text
	ended bool
}

// A Chunk is a run of whole records that are not yet decoded.
// Its zero value is ready, and can be reused.
type Chunk struct {
	text        []byte
	offset      int64
	spans       []span
	codec       *codec
	linesBefore int // in earlier files
}

func (c *Chunk) isEmpty() bool { return len(c.spans) == 0 || len(bytes.TrimSpace(c.text)) == 0 }

// NewReader starts to read a dump, and decides its format. Errors begin with name.
func NewReader(name string, src io.Reader, opts Options) (*Reader, error) {
	r, err := newReader(opts)
	if err != nil {
		return nil, err
	}
	first := new(Chunk)
	if err := r.start(name, src, first); err != nil {
		return nil, errors.Join(err, r.Close())
	}
	r.again = r.input.again
	r.settle(first)
	return r, nil
}

func newReader(opts Options) (*Reader, error) {
	if opts.MaxRecord < 0 || opts.MaxRecord > maxMaxRecord {
		return nil, errors.New("the limit on a record's size must be at most 1 GiB")
	}
	if opts.Format != "" && !slices.Contains(Formats(), opts.Format) {
		return nil, fmt.Errorf("unknown dump format %q; the formats are %v", opts.Format, Formats())
	}
	return &Reader{opts: opts, maxRecord: cmp.Or(opts.MaxRecord, DefaultMaxRecord), input: new(input)}, nil
}

// start begins a file, fills c with its first records, and decides how to read them.
func (r *Reader) start(name string, src io.Reader, c *Chunk) error {
	opts := r.opts
	opts.Reread = opts.Reread && r.files == nil
	in, err := open(src, opts)
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	if r.files != nil && r.files.spooled != nil {
		in.text = io.TeeReader(in.text, r.files.spooled)
	}
	r.name, r.input = name, in
	r.framer, r.rest, r.ended = framer{line: 1, log: opts.Log}, r.rest[:0], false
	if err := r.read(c, firstChunkSize); err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	r.current, err = r.choose(c)
	c.codec = r.current
	return err
}

// settle makes the format of the current file that of the dump.
func (r *Reader) settle(first *Chunk) {
	r.codec, r.first = r.current, first
	r.keysInHeaders = r.Format() == JSONL && startsWithKafka(first.text)
	// kcat writes a key in every record, but a filter may have removed them all.
	r.hasKeys = r.codec.keys || r.keysInHeaders || r.Format() == Kcat && bytes.Contains(first.text, []byte(`"key"`))
}

// Format is the dump's format.
func (r *Reader) Format() Format { return r.codec.format }

// HasHeaders reports whether the format has room for headers.
func (r *Reader) HasHeaders() bool { return r.codec.headers }

// HasSubject reports whether the format has room for a subject.
func (r *Reader) HasSubject() bool { return r.codec.subject }

// HasKeys reports whether the records carry Kafka's keys.
func (r *Reader) HasKeys() bool { return r.hasKeys }

// HasTombstones reports whether the format tells a tombstone from an empty payload,
// and a null key from an empty one.
func (r *Reader) HasTombstones() bool { return r.Format() == Kcat || r.keysInHeaders }

// Close frees what the reader holds. It does not close the source.
func (r *Reader) Close() error {
	if r.files != nil && r.files.spooled != nil {
		return errors.Join(r.input.close(), r.files.spooled.Close())
	}
	return r.input.close()
}

const (
	// firstChunkSize is how much of a file detection sees.
	firstChunkSize = 256 << 10
	// chunkSize is small enough for a chunk to stay in a core's cache, and large
	// enough that those who take turns at [Reader.Next] seldom wait for one another.
	chunkSize = 512 << 10
)

// Next fills c with the next records, or returns io.EOF. Calls must not overlap.
func (r *Reader) Next(c *Chunk) error {
	if r.first != nil {
		*c, r.first = *r.first, nil
		return nil
	}
	if err := r.read(c, chunkSize); !errors.Is(err, io.EOF) {
		return err
	}
	return r.nextFile(c)
}

// read fills c with about so many bytes of the current file, or returns io.EOF.
func (r *Reader) read(c *Chunk, size int) error {
	c.codec, c.linesBefore = r.current, r.linesBefore
	c.text, c.offset, c.spans = append(c.text[:0], r.rest...), r.at, c.spans[:0]
	used := 0
	for len(c.spans) == 0 {
		if r.ended {
			r.rest, r.at = r.rest[:0], r.at+int64(len(c.text))
			return io.EOF
		}
		// Doubling keeps the rescans of a long record linear.
		if err := r.fill(c, min(max(size, len(c.text)), r.maxRecord+chunkSize-(len(c.text)-used))); err != nil {
			return fmt.Errorf("%s:%d: %w", r.name, r.framer.line, err)
		}
		c.spans, used = r.framer.split(c.spans, c.text, used, r.ended)
		if i := slices.IndexFunc(c.spans, func(s span) bool { return s.end-s.start > r.maxRecord }); i >= 0 {
			return r.tooLarge(c.spans[i].line)
		}
		if len(bytes.TrimRight(c.text[used:], "\r\n")) > r.maxRecord || len(c.text)-used >= r.maxRecord+chunkSize {
			return r.tooLarge(r.framer.line)
		}
	}
	r.rest, r.at = append(r.rest[:0], c.text[used:]...), r.at+int64(used)
	return nil
}

func (r *Reader) tooLarge(line int) error {
	return fmt.Errorf("%s:%d: %w: it has more than %d bytes", r.name, line, ErrTooLarge, r.maxRecord)
}

// fill appends n bytes to the chunk's text, or as many as there are.
func (r *Reader) fill(c *Chunk, n int) (err error) {
	c.text, err = appendFrom(c.text, r.input.text, n)
	r.ended = errors.Is(err, io.EOF)
	if r.ended {
		return nil
	}
	return err
}

// appendFrom appends n bytes of src, unless an error comes first.
// io.ReadFull would make a cut gzip stream look like the end of the dump.
func appendFrom(text []byte, src io.Reader, n int) (_ []byte, err error) {
	text = slices.Grow(text, n)
	for end := len(text) + n; len(text) < end && err == nil; {
		var got int
		got, err = src.Read(text[len(text):end])
		text = text[:len(text)+got]
	}
	return text, err
}

// Records yields the rest of the dump in order. An error ends it; a record
// that is merely unreadable is yielded with its Err set.
func (r *Reader) Records() iter.Seq2[*Record, error] {
	return func(yield func(*Record, error) bool) {
		var c Chunk
		for d := r.NewDecoder(); ; {
			if err := r.Next(&c); err != nil {
				if !errors.Is(err, io.EOF) {
					yield(nil, err)
				}
				return
			}
			for record := range d.Records(&c) {
				if !yield(record, nil) {
					return
				}
			}
		}
	}
}
