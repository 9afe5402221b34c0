package file

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"

	"github.com/bridgectl/bridgectl/internal/atomicfile"
)

// The most that a mark's digests cover.
const (
	headSize = 4096
	tailSize = 1024
)

// A mark is a place in a file, with what tells that file from others.
type mark struct {
	Offset int64 `json:"offset"`
	// Head is a digest of the file's first HeadSize bytes. Without any, there is no file.
	Head     string `json:"head"`
	HeadSize int    `json:"head_size,omitempty"`
	// Tail is a checksum of the bytes before Offset, or 0 if they are not known.
	Tail uint32 `json:"tail,omitempty"`
	// File is the identity that the system gives the file, if it gives one.
	File string `json:"file,omitempty"`
}

func digest(head []byte) string { return fmt.Sprintf("%.16x", sha256.Sum256(head)) }

// A position is how far a file and its rotated copies have been read. The first
// version of an offset file has only Offset and Head.
type position struct {
	mark
	Rotated *rotated `json:"rotated,omitempty"`
}

// rotated is what is known of the files before the current one. Positions share it, so it is never changed.
type rotated struct {
	// Folder is the identity of the folder. In a copy of that, no file has kept its own.
	Folder string `json:"folder,omitempty"`
	// Done has the fingerprints of the files that are not to be read.
	Done []fingerprint `json:"done,omitempty"`
	// Previous is the end of the last of them, to which a writer may still add.
	Previous mark `json:"previous,omitzero"`
}

// loadPosition returns the zero position if none is stored.
func loadPosition(path string) (p position, err error) {
	data, err := os.ReadFile(path)
	if errors.Is(err, os.ErrNotExist) {
		return p, nil
	}
	if err == nil && (json.Unmarshal(data, &p) != nil || p.Offset < 0 || p.HeadSize < 0) {
		err = fmt.Errorf("%s holds no offset; delete it to read the file from its start", path)
	}
	if p.HeadSize == 0 {
		p.HeadSize = int(min(p.Offset, headSize))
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
