package file

import (
	"bytes"
	"encoding/json"
	"fmt"
)

// checkFormat refuses a file that would be one dead letter after another.
func (s *segment) checkFormat() error {
	if s.compressed() || s.unreadable != nil || !beginsJSONLines(s.head) {
		return fmt.Errorf("%s is not JSON Lines in plain UTF-8, with one message a line", s.name)
	}
	return nil
}

func beginsJSONLines(head []byte) bool {
	head = bytes.Trim(bytes.TrimPrefix(head, []byte("\uFEFF")), "\x00 \t\r\n")
	first, _, more := bytes.Cut(head, []byte("\n"))
	first = bytes.TrimSpace(first)
	if len(first) == 0 || json.Valid(first) {
		return true
	}
	indented := more && len(first) == 1
	unfinished := first[0] == '{' || !more && (first[0] == '[' || first[0] == '"')
	return unfinished && !indented && bytes.IndexByte(first, 0) < 0
}
