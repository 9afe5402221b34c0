// Package stage runs the processes and the links that a test's faults act on.
package stage

import (
	"context"
	"fmt"
	"slices"
)

// A Stage is the processes and links of a scenario. Its zero value has none.
type Stage struct {
	Links     []*Link
	Processes []*Process // started in order, each once the one before is ready
}

// Begin starts everything. If a process later ends by itself, crashed is told.
func (s *Stage) Begin(ctx context.Context, crashed func(error)) error {
	for _, l := range s.Links {
		if err := l.open(ctx); err != nil {
			return fmt.Errorf("link %s: %w", l.Name, err)
		}
	}
	for _, p := range s.Processes {
		p.crashed = crashed
		if err := p.start(ctx); err != nil {
			return err
		}
	}
	return nil
}

// Bypassed names the links that a fault broke in vain, since nothing ever used them.
func (s *Stage) Bypassed() (names []string) {
	for _, l := range s.Links {
		if l.broken.Load() && !l.used.Load() {
			names = append(names, l.Name)
		}
	}
	return names
}

// End leaves nothing running.
func (s *Stage) End() {
	for _, p := range slices.Backward(s.Processes) {
		p.end()
	}
	for _, l := range s.Links {
		l.close()
	}
}
