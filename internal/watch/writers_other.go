//go:build !linux

package watch

// Writers would follow the writers of a file, of which this system tells nothing.
type Writers struct{}

// NewWriters starts to follow those of a file.
func NewWriters(string) *Writers { return nil }

// State is always [Unknown].
func (*Writers) State() State { return Unknown }

// Close ends the watch.
func (*Writers) Close() {}
