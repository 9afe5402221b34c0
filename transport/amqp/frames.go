package amqp

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"io"
	"net"
	"slices"

	"github.com/bridgectl/bridgectl/transport/internal/session"
)

// A lenient socket keeps the library from closing the connection over headers that
// RabbitMQ delivers and it refuses, which would bring back every message held.
//
// RabbitMQ sends all headers in one frame, whatever size was agreed. So the library
// is told that there is no limit, and the broker that its own is accepted.
type lenient struct {
	session.Filtered
	in       *bufio.Reader
	passing  int     // what is left of a frame that needs no change
	frameMax [4]byte // the broker's
}

func newLenient(raw net.Conn) net.Conn {
	l := &lenient{in: bufio.NewReaderSize(raw, 32<<10)}
	l.Filtered = session.Filtered{Conn: raw, Next: l.next}
	return l
}

// A frame is a kind, a channel, a size, a payload and an end byte.
const (
	headerKind = 2
	sizeAt     = 3
	payloadAt  = 7
	frameMaxAt = payloadAt + 6 // in tune and tune-ok
	flagsAt    = payloadAt + 12
)

// How the frames start in which the two sides agree on limits.
var (
	tune   = []byte{1, 0, 0, 0, 0, 0, 12, 0, 10, 0, 30}
	tuneOK = []byte{1, 0, 0, 0, 0, 0, 12, 0, 10, 0, 31}
)

func (l *lenient) Write(p []byte) (int, error) {
	if bytes.HasPrefix(p, tuneOK) {
		p = slices.Clone(p)
		copy(p[frameMaxAt:], l.frameMax[:])
	}
	return l.Conn.Write(p)
}

func (l *lenient) next() ([]byte, error) {
	if l.passing == 0 {
		head, err := l.in.Peek(payloadAt)
		if err != nil {
			return nil, err
		}
		size := payloadAt + int(binary.BigEndian.Uint32(head[sizeAt:])) + 1
		if head[0] == headerKind && size <= maxHeaderFrame || bytes.HasPrefix(tune, head) {
			return l.mended(size)
		}
		l.passing = size
	}
	if _, err := l.in.Peek(1); err != nil {
		return nil, err
	}
	part, err := l.in.Peek(min(l.passing, l.in.Buffered()))
	l.passing -= len(part)
	_, _ = l.in.Discard(len(part)) // they are buffered
	return part, err
}

// maxHeaderFrame is the most that RabbitMQ can be set to take in a message.
const maxHeaderFrame = 512 << 20

func (l *lenient) mended(size int) ([]byte, error) {
	frame := make([]byte, size)
	if _, err := io.ReadFull(l.in, frame); err != nil {
		return nil, err
	}
	if bytes.HasPrefix(frame, tune) {
		copy(l.frameMax[:], frame[frameMaxAt:])
		clear(frame[frameMaxAt:][:len(l.frameMax)])
	}
	if frame[0] != headerKind || len(frame) <= flagsAt+2 {
		return frame, nil
	}
	return wrapUnreadable(frame), nil
}

// rawHeadersHeader holds a message's headers as they were on the wire, if the library cannot read them.
const rawHeadersHeader = "amqp.raw-headers"

// wrapUnreadable returns a header frame whose table the library can read.
func wrapUnreadable(frame []byte) []byte {
	const hasType, hasEncoding, hasHeaders = 0x80, 0x40, 0x20
	flags, rest := frame[flagsAt], frame[flagsAt+2:]
	for _, flag := range []byte{hasType, hasEncoding} {
		if flags&flag != 0 {
			_, rest = cutSized(rest, 1)
		}
	}
	table, after := cutSized(rest, 4)
	if flags&hasHeaders == 0 || after == nil || isReadable(table, true, 0) {
		return frame
	}
	entry := append([]byte{byte(len(rawHeadersHeader))}, rawHeadersHeader+"x"...)
	entry = append(binary.BigEndian.AppendUint32(entry, uint32(len(table))), table...)
	frame = slices.Concat(frame[:len(frame)-len(rest)], binary.BigEndian.AppendUint32(nil, uint32(len(entry))), entry, after)
	binary.BigEndian.PutUint32(frame[sizeAt:], uint32(len(frame)-payloadAt-1))
	return frame
}

// The library's limits on a table or an array.
const (
	maxDepth  = 32
	maxFields = 8192
)

var fieldSizes = map[byte]int{'V': 0, 't': 1, 'b': 1, 'B': 1, 's': 2, 'u': 2, 'I': 4, 'i': 4, 'f': 4, 'D': 5, 'l': 8, 'd': 8, 'T': 8}

// isReadable reports whether the library takes the fields of a table, which are named, or an array.
func isReadable(fields []byte, named bool, depth int) bool {
	for n := 0; len(fields) > 0; n++ {
		if named {
			_, fields = cutSized(fields, 1)
		}
		if len(fields) == 0 || n == maxFields || depth > maxDepth {
			return false
		}
		kind := fields[0]
		if size, fixed := fieldSizes[kind]; fixed && size < len(fields) {
			fields = fields[1+size:]
			continue
		}
		value, rest := cutSized(fields[1:], 4)
		isText := kind == 'S' || kind == 'x'
		if rest == nil || !isText && (kind != 'F' && kind != 'A' || !isReadable(value, kind == 'F', depth+1)) {
			return false
		}
		fields = rest
	}
	return depth <= maxDepth
}

// cutSized cuts off a value that follows its size, of some bytes. If b is too short, rest is nil.
func cutSized(b []byte, width int) (value, rest []byte) {
	var size uint64
	for _, digit := range b[:min(width, len(b))] {
		size = size<<8 | uint64(digit)
	}
	if uint64(len(b)) < uint64(width)+size {
		return nil, nil
	}
	return b[width:][:size], b[width:][size:]
}
