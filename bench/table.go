package main

import (
	"fmt"
	"io"
	"time"
)

// A table prints each comparison as soon as it is made.
type table struct {
	w      io.Writer
	headed bool
}

// head prints the table's heading, unless it has been printed.
func (t *table) head() {
	if t.headed {
		return
	}
	t.headed = true
	fmt.Fprintln(t.w, "| Feature | Input | Time | Memory | Beside | Its time | Its memory | Speed ratio |")
	fmt.Fprintln(t.w, "|---|---|--:|--:|---|--:|--:|--:|")
}

// compare races ours with its peers. A ratio above 1 means that ours is faster.
func (t *table) compare(input string, rounds int, ours contender, peers ...contender) error {
	medians, err := race(rounds, append([]contender{ours}, peers...)...)
	if err != nil {
		return err
	}
	t.head()
	own := medians[0]
	for i, peer := range medians[1:] {
		fmt.Fprintf(t.w, "| %s | %s | %s | %s | %s | %s | %s | %.2f |\n", ours.name, input,
			own.times(), megabytes(own.peak), peers[i].name, peer.times(), megabytes(peer.peak), peer.wall.Seconds()/own.wall.Seconds())
	}
	return nil
}

// times gives the CPU time too, if that was measured.
func (s sample) times() string {
	if s.cpu == 0 {
		return duration(s.wall)
	}
	return fmt.Sprintf("%s (CPU %s)", duration(s.wall), duration(s.cpu))
}

func duration(d time.Duration) string {
	if d < time.Second {
		return fmt.Sprintf("%.3g ms", d.Seconds()*1000)
	}
	return fmt.Sprintf("%.3g s", d.Seconds())
}

func megabytes(n int64) string {
	if n == 0 {
		return ""
	}
	return fmt.Sprintf("%.0f MB", float64(n)/1e6)
}
