package traffic

import (
	"bufio"
	"fmt"
	"io"
	"maps"
	"math"
	"os"
	"strings"
	"time"

	"github.com/bridgectl/bridgectl/internal/kafkawire"
	"github.com/bridgectl/bridgectl/testcontent/dump"
	"github.com/bridgectl/bridgectl/transport"
)

// A Replay is a copy of a file's messages, in a temporary file. With it the file may
// be a pipe, and one that is damaged is refused before anything is sent.
type Replay struct {
	Name   string
	Format dump.Format // in which it was read
	Len    int
	file   *os.File
}

// NewReplay reads a file to its end or, unless that is 0, up to a limit. The
// format is one of [Formats], or empty to detect it.
func NewReplay(name string, from io.Reader, format dump.Format, limit int) (*Replay, error) {
	if format == "" {
		var err error
		format, from, err = detect(name, from)
		if err != nil {
			return nil, err
		}
	}
	file, err := os.CreateTemp("", "bridgectl-replay-")
	if err != nil {
		return nil, err
	}
	_ = os.Remove(file.Name()) // where an open file can go, not even a kill leaves it behind
	r := &Replay{Name: name, Format: format, file: file}
	if err := r.fill(from, limit); err != nil {
		r.Close()
		return nil, err
	}
	return r, nil
}

func (r *Replay) fill(from io.Reader, limit int) error {
	records := dump.Records(r.Name, from, dump.Options{Format: r.Format})
	if r.Format == Lines {
		records = readLines(r.Name, from)
	}
	out := bufio.NewWriter(r.file)
	for record, err := range records {
		if err != nil {
			return fmt.Errorf("%w (read as %s)", err, r.Format)
		}
		if record.Damage != dump.Intact {
			return fmt.Errorf("%s:%d: the tool that wrote this dump did not keep the payload as it was", r.Name, record.Line)
		}
		// A replay is a new message. With the old one's trail, a route would take it for an echo.
		e := withKafkaParts(record)
		maps.DeleteFunc(e.Headers, func(name, _ string) bool { return strings.EqualFold(name, transport.ViaHeader) })
		if _, err := out.Write(dump.Append(out.AvailableBuffer(), e, time.Time{}, dump.Acked)); err != nil {
			return err
		}
		r.Len++
		if r.Len == limit {
			break
		}
	}
	if r.Len == 0 {
		return fmt.Errorf("%s has no messages", r.Name)
	}
	return out.Flush()
}

// withKafkaParts returns a record's message, with its key and its tombstone in headers.
func withKafkaParts(r *dump.Record) transport.Envelope {
	e := r.Envelope()
	if e.Headers == nil && (r.HasKey || r.Tombstone) {
		e.Headers = map[string]string{}
	}
	if r.HasKey {
		kafkawire.SetKey(e.Headers, r.Key)
	}
	if r.Tombstone {
		e.Headers[kafkawire.Tombstone] = "true"
	}
	return e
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
