// Package testlog collects what a program writes, for a test to wait on.
package testlog

import (
	"strings"

	"github.com/bridgectl/bridgectl/internal/wait"
)

// A Log is all that has been written so far. Its zero value is ready, and it is
// safe for concurrent use.
type Log struct {
	guard wait.Guard
	text  strings.Builder
}

func (l *Log) Write(p []byte) (n int, err error) {
	l.guard.Change(func() { n, err = l.text.Write(p) })
	return n, err
}

func (l *Log) String() (text string) {
	l.guard.Do(func() { text = l.text.String() })
	return text
}

// Changed is notified of each write.
func (l *Log) Changed() *wait.Signal { return &l.guard.Changed }
