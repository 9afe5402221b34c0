package params

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
)

// File returns the path of a file to read, or "". A relative one counts from the
// reader's folder, or from the working folder if the file is only there.
func (p *Reader) File(name string) string {
	path := p.String(name)
	if path == "" || p.dir == "" || filepath.IsAbs(path) {
		return path
	}
	beside := filepath.Join(p.dir, path)
	switch {
	case beside == filepath.Clean(path) || !exists(path):
		return beside
	case !exists(beside):
		return path
	case !sameContent(beside, path):
		p.Fail(fmt.Errorf("%s: %s differs from %s in the working folder; give the absolute path of the one that you mean", name, beside, path))
	}
	return beside
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func sameContent(a, b string) bool {
	first, errFirst := os.ReadFile(a)
	second, errSecond := os.ReadFile(b)
	return errFirst == nil && errSecond == nil && bytes.Equal(first, second)
}
