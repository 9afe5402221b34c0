package dump

import (
	"fmt"
	"io"
	"iter"
)

// Records yields the records of a dump, up to the first that cannot be read.
func Records(name string, from io.Reader, opts Options) iter.Seq2[*Record, error] {
	return func(yield func(*Record, error) bool) {
		reader, err := NewReader(name, from, opts)
		if err != nil {
			yield(nil, err)
			return
		}
		defer reader.Close()
		for r, err := range reader.Records() {
			if err == nil && r.Err != nil {
				err = fmt.Errorf("%s:%d: %w", name, r.Line, r.Err)
			}
			if !yield(r, err) || err != nil {
				return
			}
		}
	}
}
