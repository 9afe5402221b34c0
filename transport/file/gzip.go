package file

import (
	"bytes"
	"compress/gzip"
	"encoding/binary"
	"io"
	"math"
	"os"
)

// A gunzipper reads a compressed file at any offset. It is fast while the offsets do not go back.
type gunzipper struct {
	file   io.ReaderAt
	size   uint32 // of the content, less any multiple of 4 GiB
	stream *gzip.Reader
	start  int64 // of ahead
	ahead  bytes.Buffer
}

func newGunzipper(f *os.File) *gunzipper {
	g := &gunzipper{file: f}
	if _, err := f.Seek(-4, io.SeekEnd); err == nil {
		_ = binary.Read(f, binary.LittleEndian, &g.size) // reading the content says what is wrong
	}
	return g
}

func (g *gunzipper) ReadAt(p []byte, offset int64) (n int, err error) {
	if g.stream == nil || offset < g.start {
		g.start = 0
		g.ahead.Reset()
		if g.stream, err = gzip.NewReader(io.NewSectionReader(g.file, 0, math.MaxInt64)); err != nil {
			return 0, err
		}
	}
	skipped, err := io.CopyN(io.Discard, io.MultiReader(&g.ahead, g.stream), offset-g.start)
	g.start += skipped
	if err == nil {
		_, err = io.CopyN(&g.ahead, g.stream, int64(len(p)-g.ahead.Len()))
	}
	return copy(p, g.ahead.Bytes()), err
}
