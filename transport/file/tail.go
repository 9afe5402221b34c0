package file

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/google/uuid"

	"github.com/bridgectl/bridgectl/clock"
	"github.com/bridgectl/bridgectl/internal/jsonl"
	"github.com/bridgectl/bridgectl/transport"
	"github.com/bridgectl/bridgectl/transport/internal/session"
)

// blockSize is how much is read at once, unless a line is longer.
const blockSize = 64 << 10

// A tail reads what is added to a file, through its rotations.
type tail struct {
	path   string
	clock  clock.Clock
	log    *slog.Logger
	intake transport.Intake
	acks   *session.Acks[position]
	gaps   *atomic.Int64
	// appeared has the files that have had the name, open, so that they outlast their deletion.
	appeared chan *segment
	// opening keeps a file from appearing during a survey. One that appeared just after
	// would be read too early, and one that was left out would be read again after its copy.
	opening *sync.Mutex

	current, previous *segment
	missing           *segment // the current one, closed, while its content is not where it was
	held              []*segment
	rotated           *rotated
	caughtUp          bool // the last reading found nothing to deliver
	buf               []byte

	copy     fingerprint // of the last copy that was seen before its original was emptied
	copySeen time.Time
}

func (t *tail) position() position {
	p := position{Rotated: t.rotated}
	if t.current != nil {
		p.mark = t.current.at
	} else if t.missing != nil {
		p.mark = t.missing.at
	}
	return p
}

// catchUp delivers all that there is now.
func (t *tail) catchUp(ctx context.Context) (err error) {
	for more := true; more && err == nil; {
		t.readPrevious(ctx)
		if t.current != nil {
			err = t.read(ctx, t.current, false)
			if err == nil && t.current.isAt(t.path) {
				return nil
			}
		}
		if err == nil {
			more, err = t.moveOn(ctx)
		}
		if errors.Is(err, errRewritten) {
			t.current.close()
			t.missing, t.current = t.current, nil
			more, err = true, nil
		}
	}
	return err
}

// readPrevious delivers what a writer has added to the file before the current one, while that keeps its name.
func (t *tail) readPrevious(ctx context.Context) {
	s := t.previous
	if s == nil {
		return
	}
	last := !s.isAt(s.name) || s.compressed() || s.unreadable != nil
	if err := t.read(ctx, s, last); err != nil || last {
		s.close()
		t.previous = nil
	}
}

// read leaves an unfinished line for later, unless this is the file's last reading.
func (t *tail) read(ctx context.Context, s *segment, last bool) error {
	for size := blockSize; ctx.Err() == nil; {
		if s.unreadable != nil {
			if last && s == t.current {
				t.lose(s.name, s.at.Offset, s.unreadable)
			}
			return nil
		}
		block, start, err := s.next(t.buf, size)
		if err != nil && s.compressed() {
			s.unreadable = err
		} else if err != nil {
			return err
		}
		if size == blockSize {
			t.buf = block
		}
		from := s.at.Offset
		atEnd := len(block) < start+size
		if err := t.deliverLines(ctx, s, block, min(start, len(block)), atEnd, last); err != nil {
			return err
		}
		switch {
		case s.at.Offset > from:
			size = blockSize
		case s.unreadable != nil:
		case atEnd:
			t.caughtUp = t.caughtUp || s == t.current
			return nil
		case size >= jsonl.MaxRecord:
			return fmt.Errorf("%s: the line at byte %d is over %d bytes", s.name, from, jsonl.MaxRecord)
		default:
			size *= 2
		}
	}
	return ctx.Err()
}

// deliverLines delivers those of block[start:], which is at the segment's mark.
func (t *tail) deliverLines(ctx context.Context, s *segment, block []byte, start int, atEnd, last bool) error {
	for end := start; start < len(block); start = end {
		rest := block[start:]
		// A writer that does not append leaves a hole in a file that was emptied.
		if hole := len(rest) - len(bytes.TrimLeft(rest, "\x00")); hole > 0 {
			end += hole
			s.at.Offset += int64(hole)
			s.at.Tail = tailSum(block[:end])
			continue
		}
		line, _, ended := bytes.Cut(rest, []byte("\n"))
		if !ended && !atEnd {
			return nil
		}
		end = min(start+len(line)+1, len(block))
		line = bytes.TrimRight(line, "\r")
		messages, unreadable := jsonl.Decode(line)
		if !ended && !last && (unreadable != nil || endsInDigit(line)) {
			return nil // it is still being written
		}
		if unreadable != nil {
			messages = []jsonl.Message{{Payload: bytes.Clone(line)}}
			unreadable = fmt.Errorf("%s: the line at byte %d: %w", s.name, s.at.Offset, unreadable)
		}
		before := t.position()
		s.at.Offset += int64(end - start)
		s.at.Tail = tailSum(block[:end])
		if s == t.previous {
			t.noteLateLine()
		}
		if err := t.deliver(ctx, messages, unreadable, before); err != nil {
			return err
		}
	}
	return nil
}

func endsInDigit(line []byte) bool {
	return len(line) > 0 && '0' <= line[len(line)-1] && line[len(line)-1] <= '9'
}

// noteLateLine records that the previous file has grown, and so has another fingerprint.
func (t *tail) noteLateLine() {
	was := t.previous.fingerprint()
	t.previous.restat()
	done := slices.DeleteFunc(slices.Clone(t.rotated.Done), func(f fingerprint) bool { return f == was })
	t.rotated = &rotated{Folder: t.rotated.Folder, Done: append(done, t.previous.fingerprint()), Previous: t.previous.at}
}

// deliver delivers the messages of one line. Only the last moves the position past it.
func (t *tail) deliver(ctx context.Context, messages []jsonl.Message, unreadable error, done position) error {
	t.caughtUp = false
	for i, e := range messages {
		if i == len(messages)-1 {
			done = t.position()
		}
		if e.ID == "" {
			e.ID = uuid.NewString()
		}
		if err := t.intake.Deliver(ctx, transport.Delivery{Envelope: transport.Envelope(e), Ack: t.acks.Add(done), Err: unreadable}); err != nil {
			return err
		}
	}
	return nil
}

func (t *tail) lose(name string, offset int64, why error) {
	t.gaps.Add(1)
	t.log.Error("any lines after this offset are lost", "file", name, "offset", offset, "error", why)
}

func (t *tail) close() {
	for len(t.appeared) > 0 {
		(<-t.appeared).close()
	}
	closeAll(append(t.held, t.current, t.previous))
}
