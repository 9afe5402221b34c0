package wait

import "sync"

// A Latch is a channel that is closed while something is started, and replaced
// when that stops. Its zero value is ready, and not set.
type Latch struct {
	mu  sync.Mutex
	ch  chan struct{}
	set bool
}

// Done returns a channel that is closed once the latch is set.
func (l *Latch) Done() <-chan struct{} {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.channel()
}

// Set closes the channel, or with false readies a new one.
func (l *Latch) Set(set bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	switch {
	case set && !l.set:
		close(l.channel())
	case !set && l.set:
		l.ch = nil
	}
	l.set = set
}

func (l *Latch) channel() chan struct{} {
	if l.ch == nil {
		l.ch = make(chan struct{})
	}
	return l.ch
}

// Closed reports whether a channel that is only ever closed has been.
func Closed(ch <-chan struct{}) bool {
	select {
	case <-ch:
		return true
	default:
		return false
	}
}
