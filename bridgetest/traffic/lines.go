package traffic

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"iter"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/bridgectl/bridgectl/testcontent/dump"
)

// Lines is the format in which each line that is not blank is a payload, whatever
// it holds. Unlike [dump.Bare], it looks for no JSON, and is not unpacked.
const Lines dump.Format = "lines"

func readLines(name string, from io.Reader) iter.Seq2[*dump.Record, error] {
	return func(yield func(*dump.Record, error) bool) {
		lines := bufio.NewScanner(decoded(from))
		lines.Buffer(nil, dump.DefaultMaxRecord)
		n := 1
		for ; lines.Scan(); n++ {
			line := lines.Bytes()
			if bytes.IndexByte(line, 0) >= 0 {
				yield(nil, fmt.Errorf("%s:%d: this is not text; if the file is compressed, unpack it", name, n))
				return
			}
			if len(bytes.TrimSpace(line)) > 0 && !yield(&dump.Record{Line: n, Payload: line}, nil) {
				return
			}
		}
		if err := lines.Err(); err != nil {
			yield(nil, fmt.Errorf("%s:%d: %w", name, n, err))
		}
	}
}

// decoded follows a byte order mark, if there is one.
func decoded(from io.Reader) io.Reader {
	return transform.NewReader(from, unicode.BOMOverride(transform.Nop))
}
