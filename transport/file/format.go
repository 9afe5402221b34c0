package file

import (
	"bytes"
	"fmt"
	"io"
	"os"
)

// openRegular looks first, since opening a pipe would wait for its writer.
func openRegular(path string) (*os.File, error) {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a regular file", path)
	}
	return os.Open(path)
}

// checkFormat refuses a file that would be one dead letter after another.
func checkFormat(f *os.File) error {
	head, err := io.ReadAll(io.NewSectionReader(f, 0, headSize))
	head = bytes.TrimSpace(bytes.TrimPrefix(head, []byte("\uFEFF")))
	if err != nil || len(head) == 0 {
		return err
	}
	first, _, more := bytes.Cut(head, []byte("\n"))
	indented := more && len(bytes.TrimSpace(first)) == 1
	if head[0] != '{' || indented || bytes.IndexByte(first, 0) >= 0 {
		return fmt.Errorf("%s is not JSON Lines in plain UTF-8, with one message a line", f.Name())
	}
	return nil
}
