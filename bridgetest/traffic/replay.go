package traffic

import (
	"bufio"
	"fmt"
	"io"
	"math"
	"os"
	"time"

	"github.com/bridgectl/bridgectl/testcontent/dump"
	"github.com/bridgectl/bridgectl/transport"
)

// A Replay is a copy of a dump's messages, in a temporary file. With it a dump may
// be a pipe, and one that is damaged is refused before anything is sent.
type Replay struct {
	Len  int
	file *os.File
}

// NewReplay reads a dump to its end or, unless that is 0, up to a limit.
func NewReplay(name string, from io.Reader, limit int) (*Replay, error) {
	file, err := os.CreateTemp("", "bridgectl-replay-")
	if err != nil {
		return nil, err
	}
	_ = os.Remove(file.Name()) // where an open file can go, not even a kill leaves it behind
	r := &Replay{file: file}
	if err := r.fill(name, from, limit); err != nil {
		r.Close()
		return nil, err
	}
	return r, nil
}

func (r *Replay) fill(name string, from io.Reader, limit int) error {
	out := bufio.NewWriter(r.file)
	for record, err := range dump.Records(name, from, dump.Options{}) {
		if err != nil {
			return err
		}
		if record.Damage != dump.Intact {
			return fmt.Errorf("%s:%d: the tool that wrote this dump did not keep the payload as it was", name, record.Line)
		}
		if _, err := out.Write(dump.Append(out.AvailableBuffer(), record.Envelope(), time.Time{}, dump.Acked)); err != nil {
			return err
		}
		r.Len++
		if r.Len == limit {
			break
		}
	}
	if r.Len == 0 {
		return fmt.Errorf("%s has no messages", name)
	}
	return out.Flush()
}

// Close removes the copy.
func (r *Replay) Close() {
	r.file.Close()
	_ = os.Remove(r.file.Name()) // it may be gone already
}

// messages yields them all, again and again.
func (r *Replay) messages(yield func(transport.Envelope, error) bool) {
	for {
		for record, err := range dump.Records(r.file.Name(), io.NewSectionReader(r.file, 0, math.MaxInt64), dump.Options{Format: dump.JSONL}) {
			if err != nil {
				yield(transport.Envelope{}, err)
				return
			}
			if !yield(record.Envelope(), nil) {
				return
			}
		}
	}
}
