package main

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/bridgectl/bridgectl/clock"
)

var clk clock.Real

// A sample is the cost of doing a job once.
type sample struct {
	wall time.Duration
	peak int64         // resident bytes; 0 if not measured
	cpu  time.Duration // of the contender's own process; 0 if not measured
}

// A contender is one way to do a job.
type contender struct {
	name string
	run  func() (sample, error)
}

// command is a program, run in dir, that must exit with the given status. Its first
// run, which race does not time, measures its memory through GNU time: a child of
// this process would be charged with this one's.
func command(name, dir string, status int, argv ...string) contender {
	var peak int64
	return contender{name, func() (sample, error) {
		var stderr bytes.Buffer
		cmd := exec.Command(argv[0], argv[1:]...)
		if peak == 0 {
			cmd = exec.Command("time", append([]string{"--quiet", "--format", "\n%M"}, argv...)...)
		}
		cmd.Dir, cmd.Stderr = dir, &stderr
		start := clk.Now()
		err := cmd.Run()
		wall := clk.Now().Sub(start)
		if _, exited := errors.AsType[*exec.ExitError](err); err != nil && !exited {
			return sample{}, err
		}
		if got := cmd.ProcessState.ExitCode(); got != status {
			return sample{}, fmt.Errorf("%v: status %d, want %d\n%.2000s", argv, got, status, &stderr)
		}
		if peak == 0 {
			words := strings.Fields(stderr.String())
			if peak, err = strconv.ParseInt(words[len(words)-1], 10, 64); err != nil {
				return sample{}, err
			}
		}
		return sample{wall: wall, peak: peak << 10}, nil
	}}
}

// race warms each contender up, runs them in turn so that all meet the same
// noise, and returns each one's median.
func race(rounds int, contenders ...contender) ([]sample, error) {
	samples := make([][]sample, len(contenders))
	for round := range rounds + 1 {
		for i, c := range contenders {
			s, err := c.run()
			if err != nil {
				return nil, fmt.Errorf("%s: %w", c.name, err)
			}
			if round > 0 {
				samples[i] = append(samples[i], s)
			}
		}
	}
	medians := make([]sample, len(contenders))
	for i, runs := range samples {
		slices.SortFunc(runs, func(a, b sample) int { return cmp.Compare(a.wall, b.wall) })
		medians[i] = runs[len(runs)/2]
	}
	return medians, nil
}

// job is work done by this process, through a server if there is one.
func job(name string, through *server, f func() error) contender {
	return contender{name, func() (sample, error) {
		start := clk.Now()
		err := f()
		s := sample{wall: clk.Now().Sub(start)}
		if through != nil {
			s.peak = through.peak()
		}
		return s, err
	}}
}
