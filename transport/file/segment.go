package file

import (
	"bytes"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"path/filepath"
	"slices"
)

// A segment is one of the files that have had the source's name, or a copy of one.
type segment struct {
	name    string
	file    *os.File
	content io.ReaderAt
	info    os.FileInfo
	head    []byte
	at      mark // how far it has been read

	// unreadable is why it will never be read, if that is so.
	unreadable error
	// held says that it was opened while it had the source's name.
	held bool
}

var errRewritten = errors.New("the file has been emptied or written anew")

// openRegular looks first, since opening a pipe would wait for its writer.
func openRegular(path string) (*os.File, error) {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a regular file", path)
	}
	return os.Open(path)
}

func openSegment(name string) (*segment, error) {
	f, err := openRegular(name)
	if err != nil {
		return nil, err
	}
	s := &segment{name: name, file: f, content: f, at: mark{File: identity(f)}}
	switch filepath.Ext(name) {
	case ".gz":
		s.content = newGunzipper(f)
	case ".bz2", ".lz4", ".xz", ".zip", ".zst":
		s.unreadable = errors.New("of compressed files, only gzip is read")
	}
	if err := s.look(); err != nil {
		s.close()
		return nil, err
	}
	return s, nil
}

// look notes the state of a segment that is not being read yet.
func (s *segment) look() (err error) {
	if s.info, err = s.file.Stat(); err != nil {
		return err
	}
	s.head, err = s.readAt(nil, 0, headSize)
	s.at.Head, s.at.HeadSize = digest(s.head), len(s.head)
	if err != nil && s.compressed() {
		s.unreadable = err
		return nil
	}
	return err
}

func (s *segment) close() {
	if s != nil && s.file != nil {
		s.file.Close()
	}
}

func (s *segment) compressed() bool {
	_, is := s.content.(*gunzipper)
	return is
}

// restat brings the fingerprint up to date, if it can.
func (s *segment) restat() {
	if info, err := s.file.Stat(); err == nil {
		s.info = info
	}
}

func (s *segment) is(other *segment) bool { return other != nil && os.SameFile(s.info, other.info) }

func (s *segment) isEmpty() bool { return len(s.head) == 0 && s.unreadable == nil }

func (s *segment) isAt(path string) bool {
	info, err := os.Stat(path)
	return err == nil && os.SameFile(s.info, info)
}

// A fingerprint tells a rotated file from others, under whatever name.
type fingerprint struct {
	Modified int64 `json:"modified"`
	// Size lacks any multiple of 4 GiB, as gzip's does.
	Size       uint32 `json:"size,omitempty"`
	Head       string `json:"head,omitempty"` // empty if the file is unreadable
	Compressed bool   `json:"compressed,omitempty"`
}

func (s *segment) fingerprint() fingerprint {
	f := fingerprint{Modified: s.info.ModTime().UnixNano()}
	if s.unreadable == nil {
		f.Size, f.Head, f.Compressed = uint32(s.size()), digest(s.head), s.compressed()
	}
	return f
}

// cameFrom reports whether f may be what became of a file. Not every tool that compresses one keeps its time.
func (f fingerprint) cameFrom(old fingerprint) bool {
	if f.Head == "" || old.Head == "" {
		return f.Modified == old.Modified
	}
	return f.Compressed && !old.Compressed && f.Size == old.Size && f.Head == old.Head
}

// size is that of the content. For a compressed file it lacks any multiple of 4 GiB.
func (s *segment) size() int64 {
	if g, compressed := s.content.(*gunzipper); compressed {
		return int64(g.size)
	}
	return s.info.Size()
}

// hasEndOf reports whether s has the other file's last bytes, in the same place.
func (s *segment) hasEndOf(other *segment) bool {
	start := max(other.size()-tailSize, 0)
	want, errOther := other.readAt(nil, start, tailSize)
	got, err := s.readAt(nil, start, len(want))
	return err == nil && errOther == nil && bytes.Equal(got, want)
}

// readAt returns up to n bytes, in buf if they fit.
func (s *segment) readAt(buf []byte, offset int64, n int) ([]byte, error) {
	buf = slices.Grow(buf[:0], n)[:n]
	n, err := s.content.ReadAt(buf, offset)
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return buf[:n], err
}

func tailSum(before []byte) uint32 {
	return crc32.ChecksumIEEE(before[max(len(before)-tailSize, 0):])
}

func (m mark) begins(head []byte) bool {
	return m.HeadSize <= len(head) && digest(head[:m.HeadSize]) == m.Head
}

// seek goes to a mark, or returns errRewritten if the file is not now as it was when that was made.
func (s *segment) seek(m mark) error {
	head, err := s.readAt(nil, 0, headSize)
	if err != nil {
		return err
	}
	if !m.begins(head) {
		return errRewritten
	}
	size := int(min(m.Offset, tailSize))
	before, err := s.readAt(nil, m.Offset-int64(size), size)
	if err != nil {
		return err
	}
	if len(before) < size || m.Tail != 0 && m.Tail != tailSum(before) {
		return errRewritten
	}
	s.head = head
	s.at.Offset, s.at.Tail = m.Offset, tailSum(before)
	if len(head) != s.at.HeadSize {
		s.at.Head, s.at.HeadSize = digest(head), len(head)
	}
	return nil
}

// next returns up to n bytes from the mark on, at block[start:], after those that its checksum
// covers. It checks the file after it has read them, so they are never those of a refilled one.
func (s *segment) next(buf []byte, n int) (block []byte, start int, err error) {
	start = int(min(s.at.Offset, tailSize))
	block, err = s.readAt(buf, s.at.Offset-int64(start), start+n)
	if err == nil && !s.compressed() {
		err = s.seek(s.at)
	}
	if err == nil && len(block) < start {
		err = errRewritten
	}
	return block, start, err
}

// skipLines goes to the place after the last newline.
func (s *segment) skipLines() error {
	m := s.at
	for end := s.info.Size(); end > 0 && m.Offset == 0; end -= headSize {
		start := max(end-headSize, 0)
		block, err := s.readAt(nil, start, int(end-start))
		if err != nil {
			return err
		}
		if i := bytes.LastIndexByte(block, '\n'); i >= 0 {
			m.Offset = start + int64(i) + 1
		}
	}
	return s.seek(m)
}
