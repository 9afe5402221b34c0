// Package spool keeps lists that may be too long for memory in a temporary file.
package spool

import (
	"bytes"
	"encoding/gob"
	"fmt"
	"os"

	"github.com/klauspost/compress/s2"
)

// A File holds the blocks of any number of lists. Its zero value is ready: it
// is created by the first write, and closed when nothing refers to it any more.
type File struct {
	// Started, if set, is called before the first write.
	Started func()

	file *os.File
	size int64
	// err is the first failure to write. Only those who read a list hear of it.
	err error

	plain  bytes.Buffer
	packed []byte
}

// A block is where some values of a list are in the file.
type block struct {
	offset int64
	size   int
}

func (f *File) write(values any) (b block, err error) {
	if f.file == nil {
		if f.Started != nil {
			f.Started()
		}
		if f.file, err = CreateTemp(); err != nil {
			return b, err
		}
	}
	f.plain.Reset()
	if err := gob.NewEncoder(&f.plain).Encode(values); err != nil {
		return b, err
	}
	f.packed = s2.Encode(f.packed[:cap(f.packed)], f.plain.Bytes())
	b = block{f.size, len(f.packed)}
	f.size += int64(b.size)
	_, err = f.file.Write(f.packed)
	return b, err
}

func (f *File) read(b block, values any) error {
	if f.err != nil {
		return f.err
	}
	packed := make([]byte, b.size)
	if _, err := f.file.ReadAt(packed, b.offset); err != nil {
		return err
	}
	plain, err := s2.Decode(nil, packed)
	if err != nil {
		return err
	}
	return gob.NewDecoder(bytes.NewReader(plain)).Decode(values)
}

// blockLength is how many values a list gathers before it writes them.
const blockLength = 512

// A List holds values in the order in which they were added, with their
// exported fields. A nil list is empty.
type List[T any] struct {
	file   *File
	blocks []block
	last   []T // not yet written
}

// NewList returns an empty list that is kept in f.
func NewList[T any](f *File) *List[T] { return &List[T]{file: f} }

// Add appends a value. Calls on the lists of one file must not overlap.
func (l *List[T]) Add(value T) {
	l.last = append(l.last, value)
	if len(l.last) < blockLength {
		return
	}
	var b block
	if l.file.err == nil {
		b, l.file.err = l.file.write(l.last)
	}
	l.blocks = append(l.blocks, b)
	l.last = l.last[:0]
}

// Len counts the values, even if they could not be written.
func (l *List[T]) Len() int {
	if l == nil {
		return 0
	}
	return len(l.blocks)*blockLength + len(l.last)
}

// Each calls f with each value in turn.
func (l *List[T]) Each(f func(T)) error {
	if l == nil {
		return nil
	}
	for _, b := range l.blocks {
		var values []T
		if err := l.file.read(b, &values); err != nil {
			return fmt.Errorf("a long list needs a temporary file: %w", err)
		}
		for _, value := range values {
			f(value)
		}
	}
	for _, value := range l.last {
		f(value)
	}
	return nil
}
