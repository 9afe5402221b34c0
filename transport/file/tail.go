package file

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"

	"github.com/google/uuid"

	"github.com/bridgectl/bridgectl/testcontent/dump"
	"github.com/bridgectl/bridgectl/transport"
	"github.com/bridgectl/bridgectl/transport/driver"
)

// checkFormat refuses a file that would be one dead letter after another, and
// otherwise returns its size.
func checkFormat(f *os.File) (size int64, err error) {
	info, err := f.Stat()
	if err != nil {
		return 0, err
	}
	if !info.Mode().IsRegular() {
		return 0, fmt.Errorf("%s is not a regular file", f.Name())
	}
	head, err := io.ReadAll(io.NewSectionReader(f, 0, headSize))
	head = bytes.TrimSpace(bytes.TrimPrefix(head, []byte("\uFEFF")))
	first, _, _ := bytes.Cut(head, []byte("\n"))
	if err == nil && len(head) > 0 && (head[0] != '{' || bytes.IndexByte(first, 0) >= 0 || len(first) < len(head) && len(bytes.TrimSpace(first)) == 1) {
		err = fmt.Errorf("%s is not JSON Lines in plain UTF-8, one message a line; to send a dump of another kind, use bridgectl send --from", f.Name())
	}
	return info.Size(), err
}

// A tail reads what is added to a file.
type tail struct {
	path   string
	intake transport.Intake
	acks   *driver.Ledger[position]

	file    *os.File
	at      position
	decoder dump.LineDecoder
}

// catchUp delivers all that there is now. A file that was replaced is read to its end first.
func (t *tail) catchUp(ctx context.Context) error {
	if t.file != nil {
		held, err := t.file.Stat()
		if err != nil {
			return err
		}
		named, err := os.Stat(t.path)
		replaced := err == nil && !os.SameFile(held, named)
		if err := t.read(ctx); err != nil || !replaced {
			return err
		}
		t.close()
	}
	f, err := os.Open(t.path)
	if errors.Is(err, os.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	t.file = f
	return t.read(ctx)
}

func (t *tail) read(ctx context.Context) error {
	if !t.at.holdsFor(t.file) {
		t.at = position{}
	}
	lines := bufio.NewScanner(io.NewSectionReader(t.file, t.at.Offset, math.MaxInt64-t.at.Offset))
	lines.Buffer(nil, dump.DefaultMaxRecord)
	lines.Split(wholeLines)
	for lines.Scan() {
		if err := t.deliver(ctx, lines.Bytes()); err != nil {
			return err
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return fmt.Errorf("%s: the line at byte %d is over %d bytes", t.path, t.at.Offset, dump.DefaultMaxRecord)
	}
	return lines.Err()
}

// wholeLines keeps each line's end.
func wholeLines(data []byte, atEOF bool) (advance int, line []byte, _ error) {
	if advance = bytes.IndexByte(data, '\n') + 1; advance == 0 && atEOF {
		advance = len(data)
	}
	if advance == 0 {
		return 0, nil, nil
	}
	return advance, data[:advance], nil
}

func (t *tail) deliver(ctx context.Context, line []byte) (err error) {
	text := bytes.TrimRight(line, "\r\n")
	messages, unreadable := t.decoder.Decode(text)
	if unreadable != nil {
		if line[len(line)-1] != '\n' {
			return nil // it is still being written
		}
		messages = []transport.Envelope{{Payload: bytes.Clone(text)}}
		unreadable = fmt.Errorf("%s: the line at byte %d: %w", t.path, t.at.Offset, unreadable)
	}
	next := position{t.at.Offset + int64(len(line)), t.at.Head}
	if t.at.Offset < headSize {
		if next, err = positionIn(t.file, next.Offset); err != nil {
			return err
		}
	}
	for i, e := range messages {
		done := t.at
		if i == len(messages)-1 {
			done = next
		}
		if e.ID == "" {
			e.ID = uuid.NewString()
		}
		if err := t.intake.Deliver(ctx, transport.Delivery{Envelope: e, Ack: t.acks.Add(done), Err: unreadable}); err != nil {
			return err
		}
	}
	t.at = next
	return nil
}

func (t *tail) close() {
	if t.file != nil {
		t.file.Close()
		t.file, t.at = nil, position{}
	}
}
