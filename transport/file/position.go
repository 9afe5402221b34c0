package file

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/bridgectl/bridgectl/internal/atomicfile"
)

// A position is how far a file has been read.
type position struct {
	Offset int64 `json:"offset"`
	// Head is a digest of the file's start, which tells it from another of its name.
	Head string `json:"head"`
}

// headSize is how much of a file its digest covers, if so much has been read.
const headSize = 4096

// A cursor is a position, with the start of the file as it was when it was read.
type cursor struct {
	position
	head []byte
}

// cursorIn stands at the end of a file that is shorter than offset.
func cursorIn(f *os.File, offset int64) (c cursor, err error) {
	info, err := f.Stat()
	if err != nil {
		return c, err
	}
	offset = min(offset, info.Size())
	head, err := io.ReadAll(io.NewSectionReader(f, 0, min(offset, headSize)))
	c = c.after(head)
	c.Offset = offset
	return c, err
}

func (c cursor) after(text []byte) cursor {
	if room := headSize - len(c.head); room > 0 && len(text) > 0 {
		c.head = append(c.head, text[:min(room, len(text))]...)
		c.Head = fmt.Sprintf("%.16x", sha256.Sum256(c.head))
	}
	c.Offset += int64(len(text))
	return c
}

// endOfLines returns the position after a file's last newline.
func endOfLines(f *os.File) (position, error) {
	end, err := f.Seek(0, io.SeekEnd)
	for block := make([]byte, headSize); end > 0 && err == nil; {
		start := max(end-headSize, 0)
		_, err = f.ReadAt(block[:end-start], start)
		if end = start + int64(bytes.LastIndexByte(block[:end-start], '\n')+1); end > start {
			break
		}
	}
	c, unread := cursorIn(f, end)
	return c.position, errors.Join(err, unread)
}

// loadPosition returns the start of a file if none is stored.
func loadPosition(path string) (p position, err error) {
	data, err := os.ReadFile(path)
	if errors.Is(err, os.ErrNotExist) {
		return p, nil
	}
	if err == nil && (json.Unmarshal(data, &p) != nil || p.Offset < 0) {
		err = fmt.Errorf("%s holds no offset; delete it to read the file from its start", path)
	}
	return p, err
}

func (p position) save(path string) error {
	data, err := json.Marshal(p)
	if err != nil {
		return err
	}
	return atomicfile.WriteAll(map[string][]byte{path: append(data, '\n')})
}
