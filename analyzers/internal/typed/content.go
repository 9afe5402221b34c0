package typed

import (
	"io"
	"os"
	"sync"
	"syscall"

	"github.com/bridgectl/bridgectl/analyzers/internal/outline"
)

// content is what has been read of a file.
type content struct {
	mu     sync.Mutex
	text   []byte
	kept   bool // text must not be released
	header *outline.Header
}

// Text returns the file's content.
func (f *File) Text() ([]byte, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	err := f.read(true)
	return f.text, err
}

// keep is Text for a file whose declarations will refer to the text.
func (f *File) keep() ([]byte, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.kept = true
	err := f.read(true)
	return f.text, err
}

func (f *File) release() {
	f.mu.Lock()
	defer f.mu.Unlock()
	if !f.kept {
		f.text = nil
	}
}

// Header returns the file's package and imports, or none if it is unreadable.
func (f *File) Header() *outline.Header {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.header == nil {
		_ = f.read(false) // Text reports the error
	}
	if f.header == nil {
		f.header = new(outline.ScanHeader(f.text))
	}
	return f.header
}

// headSize is more than the header of a generated file takes.
const headSize = 16 << 10

// read sets the text. Unless whole is set, it sets only the header of a large
// generated file. Those are a third of many trees, and are seldom needed.
func (f *File) read(whole bool) error {
	if f.text != nil {
		return nil
	}
	// O_NONBLOCK spares the four system calls with which os would set and clear it.
	file, err := os.OpenFile(f.Path(), os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	if !whole && info.Size() > 2*headSize {
		var head [headSize]byte
		n, _ := file.ReadAt(head[:], 0)
		if header := outline.ScanHeader(head[:n]); header.Generated && header.Package != "" {
			f.header = &header
			return nil
		}
	}
	text := make([]byte, info.Size())
	if _, err := io.ReadFull(file, text); err != nil {
		return err
	}
	f.text = text
	f.Folder.tree.read.Add(info.Size())
	return nil
}
