package dump

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"io"
	"math"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/bridgectl/bridgectl/testcontent/internal/spool"
)

// An input is the text of a dump, unpacked and in UTF-8.
type input struct {
	text    io.Reader
	again   io.ReaderAt // the same text, if Options.Reread is set
	closers []func() error
	err     error
}

func open(src io.Reader, opts Options) (*input, error) {
	widenPipe(src)
	in := &input{text: src, again: seekable(src)}
	if opts.Progress != nil {
		in.text = io.TeeReader(src, counter(opts.Progress))
	}
	err := in.decompress()
	if head := in.peek(); bytes.HasPrefix(head, []byte(byteOrderMark)) || bytes.HasPrefix(head, []byte("\xff\xfe")) || bytes.HasPrefix(head, []byte("\xfe\xff")) {
		// Only then, since the text no longer has the file's offsets.
		in.text, in.again = transform.NewReader(in.text, unicode.BOMOverride(transform.Nop)), nil
	}
	if err = cmp.Or(err, in.err); err == nil && opts.Reread && in.again == nil {
		err = in.spool()
	}
	if err != nil {
		return nil, errors.Join(err, in.close())
	}
	return in, nil
}

const byteOrderMark = "\uFEFF"

// seekable returns the rest of src for reading at any offset, or nil.
func seekable(src io.Reader) io.ReaderAt {
	file, ok := src.(interface {
		io.ReaderAt
		io.Seeker
	})
	if !ok {
		return nil
	}
	start, err := file.Seek(0, io.SeekCurrent)
	if err != nil {
		return nil
	}
	return io.NewSectionReader(file, start, math.MaxInt64-start)
}

// peek returns the first bytes of the text. It keeps an error for open.
func (in *input) peek() []byte {
	buffered := bufio.NewReaderSize(in.text, 64<<10)
	in.text = buffered
	head, err := buffered.Peek(4)
	if !errors.Is(err, io.EOF) {
		in.err = cmp.Or(in.err, err)
	}
	return head
}

func (in *input) decompress() error {
	switch head := in.peek(); {
	case bytes.HasPrefix(head, []byte("\x1f\x8b")):
		r, err := gzip.NewReader(in.text)
		if err != nil {
			return err
		}
		isFile := in.again != nil
		in.text, in.again = r, nil
		if isFile {
			ahead := readInAdvance(r)
			in.text = ahead
			in.closers = append(in.closers, ahead.Close)
		}
	case bytes.HasPrefix(head, []byte("\x28\xb5\x2f\xfd")), bytes.HasSuffix(head, []byte("\x2a\x4d\x18")): // a frame, or a skippable one
		r, err := zstd.NewReader(in.text)
		if err != nil {
			return err
		}
		in.text, in.again = r, nil
		in.closers = append(in.closers, r.IOReadCloser().Close)
	}
	return nil
}

// spool copies the text to a temporary file as it is read.
func (in *input) spool() error {
	f, err := spool.CreateTemp()
	if err != nil {
		return err
	}
	in.text, in.again = io.TeeReader(in.text, f), f
	in.closers = append(in.closers, f.Close)
	return nil
}

func (in *input) close() (err error) {
	for _, closer := range in.closers {
		err = errors.Join(err, closer())
	}
	in.closers = nil
	return err
}

type counter func(n int)

func (c counter) Write(p []byte) (int, error) {
	c(len(p))
	return len(p), nil
}
