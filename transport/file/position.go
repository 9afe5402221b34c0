package file

import (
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

func positionIn(f io.ReaderAt, offset int64) (position, error) {
	digest := sha256.New()
	_, err := io.Copy(digest, io.NewSectionReader(f, 0, min(offset, headSize)))
	return position{offset, fmt.Sprintf("%x", digest.Sum(nil)[:16])}, err
}

// holdsFor reports whether f is still the file that was read so far.
func (p position) holdsFor(f *os.File) bool {
	info, err := f.Stat()
	if err != nil || info.Size() < p.Offset {
		return false
	}
	now, err := positionIn(f, p.Offset)
	return err == nil && now == p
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
