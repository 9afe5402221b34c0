package stage

import (
	"bytes"
	"io"
	"sync"

	"github.com/bridgectl/bridgectl/internal/child"
	"github.com/bridgectl/bridgectl/internal/wait"
)

// An output passes what a process prints to its log, and looks for a text in it.
type output struct {
	log     io.Writer
	awaited []byte
	seen    wait.Latch
	censor  func(string) string

	mu   sync.Mutex
	tail []byte
}

const tailSize = 1024

func (o *output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.tail = append(o.tail, p...); bytes.Contains(o.tail, o.awaited) {
		o.seen.Set(true)
	}
	o.tail = o.tail[max(len(o.tail)-tailSize-len(o.awaited), 0):]
	return o.log.Write(p)
}

// lastWords returns the last line printed, to end an error with.
func (o *output) lastWords() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	text := string(bytes.TrimSpace(o.tail))
	if o.censor != nil {
		text = o.censor(text)
	}
	return child.LastWords(text)
}
