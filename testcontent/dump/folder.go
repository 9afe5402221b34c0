package dump

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sort"
	"strings"
	"sync"

	"github.com/bridgectl/bridgectl/testcontent/internal/spool"
)

// Files returns the paths of the files in a folder and in the folders below it,
// in name order. It leaves out what has a name that starts with a dot.
func Files(folder string) (paths []string, err error) {
	entries, err := os.ReadDir(folder)
	if err != nil {
		return nil, err
	}
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), ".") {
			continue
		}
		found := []string{filepath.Join(folder, entry.Name())}
		if entry.IsDir() {
			if found, err = Files(found[0]); err != nil {
				return nil, err
			}
		}
		paths = append(paths, found...)
	}
	return paths, nil
}

// NewFilesReader starts to read files as one dump, which is called name. Each
// may be compressed, and may have its own header row, but all have one format.
// The lines of their records are counted on from file to file; see [Reader.Place].
func NewFilesReader(name string, paths []string, opts Options) (*Reader, error) {
	r, err := newReader(opts)
	if err != nil {
		return nil, err
	}
	r.files = &files{name: name, waiting: paths}
	if opts.Reread {
		if r.files.spooled, err = spool.CreateTemp(); err != nil {
			return nil, err
		}
		r.again = r.files.spooled
	}
	// The first file that has a record decides the format.
	first := new(Chunk)
	err = r.start(name, strings.NewReader(""), first)
	for err == nil && first.isEmpty() && len(r.files.waiting) > 0 {
		err = r.nextFile(first)
	}
	if err != nil {
		return nil, errors.Join(err, r.Close())
	}
	r.settle(first)
	return r, nil
}

// files are those of a dump that has several.
type files struct {
	name    string
	waiting []string
	spooled *os.File // the text of them all, if it is to be read again

	mu    sync.RWMutex
	begun []part
}

// A part is a file that has been begun.
type part struct {
	name        string
	linesBefore int
	offset      int64
	codec       *codec
}

// nextFile ends the current file, and fills c with the start of the next.
func (r *Reader) nextFile(c *Chunk) error {
	if r.files == nil || len(r.files.waiting) == 0 {
		return io.EOF
	}
	if err := r.input.close(); err != nil {
		return err
	}
	path := r.files.waiting[0]
	r.files.waiting = r.files.waiting[1:]
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	r.linesBefore += r.framer.line
	r.at += int64(len(r.rest))
	offset := r.at
	err = r.start(path, file, c)
	r.input.closers = append(r.input.closers, file.Close)
	if err != nil {
		return err
	}
	if r.codec != nil && r.current.format != r.Format() {
		return fmt.Errorf("%s: %w: it is %s, and the files before it in %s are %s; a folder is one dump, so name such files one by one",
			path, ErrNoFormat, r.current.format, r.files.name, r.Format())
	}
	r.files.mu.Lock()
	defer r.files.mu.Unlock()
	r.files.begun = append(r.files.begun, part{path, r.linesBefore, offset, r.current})
	return nil
}

// last returns the last part that is not past something.
func (f *files) last(past func(part) bool) (p part, ok bool) {
	f.mu.RLock()
	defer f.mu.RUnlock()
	i := sort.Search(len(f.begun), func(i int) bool { return past(f.begun[i]) })
	if i == 0 {
		return p, false
	}
	return f.begun[i-1], true
}

// Place returns the file that holds a record's line, and the line in that file.
// For line 0 it returns the dump's name. It may be called at any time.
func (r *Reader) Place(line int) (name string, lineInFile int) {
	if r.files == nil {
		return r.name, line
	}
	p, ok := r.files.last(func(p part) bool { return p.linesBefore >= line })
	if !ok {
		return r.files.name, line
	}
	return p.name, line - p.linesBefore
}
