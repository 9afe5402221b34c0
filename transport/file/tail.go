package file

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"math"
	"os"

	"github.com/google/uuid"

	"github.com/bridgectl/bridgectl/internal/jsonl"
	"github.com/bridgectl/bridgectl/transport"
	"github.com/bridgectl/bridgectl/transport/internal/session"
)

// A tail reads what is added to a file.
type tail struct {
	path   string
	log    *slog.Logger
	intake transport.Intake
	acks   *session.Acks[position]

	file *os.File
	at   cursor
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
		if err := t.read(ctx, replaced); err != nil || !replaced {
			return err
		}
		t.close()
	}
	f, err := openRegular(t.path)
	if errors.Is(err, os.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	t.file = f
	return t.read(ctx, false)
}

// read leaves an unfinished line for later, unless this is the file's last reading.
func (t *tail) read(ctx context.Context, last bool) error {
	now, err := cursorIn(t.file, t.at.Offset)
	if err != nil {
		return err
	}
	if now.position != t.at.position {
		t.log.Warn("the file is not the one that was read so far; reading it from its start", "file", t.path)
		now = cursor{}
	}
	t.at = now
	lines := bufio.NewScanner(io.NewSectionReader(t.file, t.at.Offset, math.MaxInt64-t.at.Offset))
	lines.Buffer(nil, jsonl.MaxRecord)
	lines.Split(wholeLines)
	for lines.Scan() {
		if err := t.deliver(ctx, lines.Bytes(), last); err != nil {
			return err
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return fmt.Errorf("%s: the line at byte %d is over %d bytes", t.path, t.at.Offset, jsonl.MaxRecord)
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

func (t *tail) deliver(ctx context.Context, line []byte, last bool) error {
	text := bytes.TrimRight(line, "\r\n")
	messages, unreadable := jsonl.Decode(text)
	if unreadable != nil {
		if line[len(line)-1] != '\n' && !last {
			return nil // it is still being written
		}
		messages = []jsonl.Message{{Payload: bytes.Clone(text)}}
		unreadable = fmt.Errorf("%s: the line at byte %d: %w", t.path, t.at.Offset, unreadable)
	}
	next := t.at.after(line)
	for i, e := range messages {
		done := t.at.position
		if i == len(messages)-1 {
			done = next.position
		}
		if e.ID == "" {
			e.ID = uuid.NewString()
		}
		if err := t.intake.Deliver(ctx, transport.Delivery{Envelope: transport.Envelope(e), Ack: t.acks.Add(done), Err: unreadable}); err != nil {
			return err
		}
	}
	t.at = next
	return nil
}

func (t *tail) close() {
	if t.file != nil {
		t.file.Close()
		t.file, t.at = nil, cursor{}
	}
}
