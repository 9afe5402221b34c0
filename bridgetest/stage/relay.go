package stage

import (
	"bytes"
	"context"
	"errors"
	"io"
	"sync"
	"sync/atomic"
	"time"

	"github.com/bridgectl/bridgectl/internal/wait"
)

// A direction is one way through a link, which all its connections share.
type direction struct {
	losing atomic.Bool

	mu        sync.Mutex
	busyUntil time.Time // with the bytes so far, at the rate of busyWith
	busyWith  *slowness
}

type slowness struct {
	latency time.Duration
	rate    int // bytes a second; 0 for any number
	over    chan struct{}
}

// Slow delays all that passes by a latency, and limits it to so many bytes a second
// unless the rate is 0. Both hold in each direction.
func (l *Link) Slow(latency time.Duration, rate int) {
	l.broken.Store(true)
	if before := l.slowness.Swap(&slowness{latency, rate, make(chan struct{})}); before != nil {
		close(before.over)
	}
}

// A packet is some bytes on their way. If it was read while the link was slow, it is due at a time.
type packet struct {
	data []byte
	slow *slowness
	due  time.Time
}

const (
	packetSize   = 32 << 10
	packetsAhead = 64
	// packetsASecond makes a limited rate a trickle, and not a burst after a silence.
	packetsASecond = 50
)

var errHole = errors.New("the stream has lost bytes")

// relay copies one direction of a connection until it ends. It reads ahead, so that
// latency delays each byte once, and does not limit the rate too. After an error, the
// caller must close the source.
func (l *Link) relay(ctx context.Context, to io.Writer, from io.Reader, way *direction) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	packets := make(chan packet, packetsAhead)
	var readErr error
	go func() {
		defer close(packets)
		_, readErr = io.CopyBuffer(packer{ctx, l, way, packets}, struct{ io.Reader }{from}, make([]byte, packetSize))
	}()
	for p := range packets {
		if p.slow != nil {
			if err := wait.ChangeOr(ctx, l.Clock, p.slow.over, p.due.Sub(l.Clock.Now())); err != nil {
				return err
			}
		}
		if err := l.flowing(ctx); err != nil {
			return err
		}
		if way.losing.Load() {
			return l.lose(ctx, packets, way)
		}
		if _, err := to.Write(p.data); err != nil {
			return err
		}
	}
	return errors.Join(readErr, l.flowing(ctx))
}

// lose drops packets until the link is restored or their source ends.
func (l *Link) lose(ctx context.Context, packets <-chan packet, way *direction) error {
	for {
		restored := l.resumed.Next()
		if !way.losing.Load() {
			return errHole
		}
		select {
		case _, open := <-packets:
			if !open {
				return errHole
			}
		case <-restored:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// flowing waits out a stall, and fails after a cut.
func (l *Link) flowing(ctx context.Context) error {
	_ = l.resumed.Until(ctx, func() bool { return !l.stalled.Load() })
	return ctx.Err()
}

// A packer cuts what is written to it into packets.
type packer struct {
	ctx     context.Context
	link    *Link
	way     *direction
	packets chan<- packet
}

func (w packer) Write(data []byte) (int, error) {
	for rest := data; len(rest) > 0; {
		p, size := packet{slow: w.link.slowness.Load()}, len(rest)
		if p.slow != nil {
			size, p.due = w.way.book(p.slow, w.link.Clock.Now(), size)
		}
		p.data, rest = bytes.Clone(rest[:size]), rest[size:]
		select {
		case w.packets <- p:
		case <-w.ctx.Done():
			return 0, w.ctx.Err()
		}
	}
	return len(data), nil
}

// book says how many of some bytes make the next packet, and when that is due.
func (d *direction) book(s *slowness, now time.Time, most int) (size int, due time.Time) {
	if s.rate == 0 {
		return most, now.Add(s.latency)
	}
	size = min(most, max(s.rate/packetsASecond, 1))
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.busyWith != s || d.busyUntil.Before(now) {
		d.busyWith, d.busyUntil = s, now
	}
	d.busyUntil = d.busyUntil.Add(time.Duration(size) * time.Second / time.Duration(s.rate))
	return size, d.busyUntil.Add(s.latency)
}
