package dump

import (
	"io"
	"sync"
)

// An aheadReader reads a slow source on a goroutine of its own, a few blocks
// ahead. Unpacking gzip takes about as long as all else, and so gets a whole core.
type aheadReader struct {
	filled, free chan block
	stop         chan struct{}
	running      sync.WaitGroup

	current block
	taken   int // of its text
}

// A block is some text, and the error that followed it.
type block struct {
	text []byte
	err  error
}

const (
	blockSize   = 256 << 10
	blocksAhead = 8
)

// readInAdvance needs a source whose Read returns promptly, since Close waits for that.
func readInAdvance(src io.Reader) *aheadReader {
	a := &aheadReader{filled: make(chan block, blocksAhead), free: make(chan block, blocksAhead), stop: make(chan struct{})}
	for range blocksAhead - 1 { // the last is the current one
		a.free <- block{}
	}
	a.running.Go(func() {
		defer close(a.filled)
		for b := (block{}); b.err == nil; a.filled <- b {
			select {
			case b = <-a.free:
				b.text, b.err = appendFrom(b.text[:0], src, blockSize)
			case <-a.stop:
				return
			}
		}
	})
	return a
}

func (a *aheadReader) Read(p []byte) (int, error) {
	if a.taken == len(a.current.text) {
		if a.current.err != nil {
			return 0, a.current.err
		}
		a.free <- a.current
		next, open := <-a.filled
		if !open {
			next.err = io.ErrClosedPipe
		}
		a.current, a.taken = next, 0
	}
	n := copy(p, a.current.text[a.taken:])
	a.taken += n
	return n, nil
}

// Close returns once the source is no longer being read.
func (a *aheadReader) Close() error {
	close(a.stop)
	a.running.Wait()
	return nil
}
