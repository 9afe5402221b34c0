package bubble

import (
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	// hangAfter is how long a run on fake time may take, beyond what its work explains.
	hangAfter = 2 * time.Second
	// repeatFor is about the processor time for the repeats on each number of processors.
	repeatFor              = 300 * time.Millisecond
	minRepeats, maxRepeats = 2, 40
)

// try proves a test's conversion, or changes its recipe for another round, or gives the reason why not.
func (s *suite) try(ctx context.Context, program string, c *candidate) {
	limit := hangAfter + min(40*c.alone.cpu, c.Before) // the race detector slows work down
	first := s.run(ctx, program, false, only(c.Name), "-test.timeout="+limit.String())
	last := first
	if first.ok {
		repeats := min(max(int(repeatFor/max(first.cpu-c.alone.cpu, time.Millisecond)), minRepeats), maxRepeats)
		within(s.busy, func() {
			timeout := 2*limit + 6*time.Duration(repeats)*first.cpu
			last = s.run(ctx, program, true, only(c.Name), "-test.cpu=1,2,4", fmt.Sprint("-test.count=", repeats), "-test.failfast", "-test.timeout="+timeout.String())
		})
	}
	if !last.ok {
		if f := s.diagnose(last.output); !s.source.improve(c, f.kind) {
			s.reject(c, f)
		}
		return
	}
	switch site, block := emptyMeasure(last.output), s.uncovered(ctx, c, last); {
	case last.tests[c.Name].status != "PASS":
		c.Reason = "it skips itself on fake time"
	case site != 0:
		c.Reason, c.Line = "it measures how long real work takes, which is always zero on fake time", site
	case block != "" && s.source.improve(c, otherPath):
	case block != "":
		file, position, _ := strings.Cut(strings.TrimPrefix(block, s.Module.Path), ":")
		line, _, _ := strings.Cut(position, ".")
		c.Reason, c.Path = "on fake time it no longer reaches this code", filepath.Join(s.Module.Dir, file)
		c.Line, _ = strconv.Atoi(line)
	case last.took(c.Name) > c.Before*2/3:
		c.Reason = "it is no faster on fake time"
	default:
		c.proven = true
	}
}

// uncovered returns a block that the test runs today and not on fake time. What it
// does not run in each of two runs today was never its to cover.
func (s *suite) uncovered(ctx context.Context, c *candidate, trial run) string {
	lost := slices.DeleteFunc(slices.Sorted(maps.Keys(c.alone.covered)), func(block string) bool { return trial.covered[block] })
	if len(lost) == 0 {
		return ""
	}
	again := s.runOriginal(ctx, c)
	if i := slices.IndexFunc(lost, func(block string) bool { return again.covered[block] || !again.ok }); i >= 0 {
		return lost[i]
	}
	return ""
}

var measured = regexp.MustCompile(measureMark + ` (\d+) (true|false)`)

// emptyMeasure returns the line of a difference of times that was zero whenever it was taken, or 0.
func emptyMeasure(output string) int {
	all := measured.FindAllStringSubmatch(output, -1)
	for _, m := range all {
		if !slices.ContainsFunc(all, func(other []string) bool { return other[1] == m[1] && other[2] == "false" }) {
			line, _ := strconv.Atoi(m[1]) // the pattern admits nothing else
			return line
		}
	}
	return 0
}

func (s *suite) reject(c *candidate, f failure) {
	c.Reason = f.reason
	if f.path == "" {
		return
	}
	c.Path, c.Line = f.path, f.line
	if tried := s.source.tried[f.path]; tried != nil {
		_, c.Line = tried.Origins()(f.line)
	}
}
