package bubble

import (
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

const (
	// hangAfter is how long a run on fake time may take, beyond what its work explains.
	hangAfter = 2 * time.Second
	// repeatFor is about the processor time for the repeats on each number of processors.
	repeatFor  = 150 * time.Millisecond
	maxRepeats = 40
)

// repeat runs a test on fake time: once, and then often, on several numbers of processors.
// slowdown bounds how many times as long its work takes in this program.
func (s *suite) repeat(ctx context.Context, program string, c *candidate, cover bool, slowdown time.Duration) (r run) {
	limit := hangAfter + slowdown*c.alone.cpu
	first := s.run(ctx, program, cover, only(c.Name), "-test.timeout="+limit.String())
	if !first.ok || cover && c.isNoFasterIn(first) {
		return first
	}
	repeats := min(max(int(repeatFor/max(first.cpu-startUp, time.Millisecond)), 1), maxRepeats)
	within(s.busy, func() {
		timeout := 2*limit + 6*time.Duration(repeats)*first.cpu
		r = s.run(ctx, program, cover, only(c.Name), "-test.cpu=1,2,4", fmt.Sprint("-test.count=", repeats), "-test.failfast", "-test.timeout="+timeout.String())
	})
	return r
}

func (c *candidate) isNoFasterIn(r run) bool { return r.took(c.Name) > c.Before*2/3 }

// try takes a test to the next stage of its proof, or changes its recipe for another round, or gives the reason why not.
func (s *suite) try(ctx context.Context, program string, c *candidate) {
	r := s.repeat(ctx, program, c, true, 10)
	if !r.ok {
		s.mend(c, s.diagnose(r.output))
		return
	}
	if c.isNoFasterIn(r) {
		c.Reason, c.works = "it is no faster on fake time", c.alone.cpu > c.Before/5+startUp
		return
	}
	switch empty, block := s.emptiness(r.output), s.uncovered(ctx, c, r); {
	case r.tests[c.Name].status != "PASS":
		c.Reason = "it skips itself on fake time"
	case empty != nil:
		s.mend(c, *empty)
	case block != "":
		file, position, _ := strings.Cut(strings.TrimPrefix(block, s.Module.Path), ":")
		line, _, _ := strings.Cut(position, ".")
		s.mend(c, failure{kind: otherPath, reason: "on fake time it no longer reaches this code", place: s.origin(filepath.Join(s.Module.Dir, file), line)})
	default:
		c.stage = passed
	}
}

// tryRacing is try for a test that has passed, under the race detector.
func (s *suite) tryRacing(ctx context.Context, program string, c *candidate) {
	if r := s.repeat(ctx, program, c, false, 60); !r.ok {
		s.mend(c, s.diagnose(r.output))
		return
	}
	c.stage = proven
}

// mend sends a test into another round with a better recipe, if there is one.
func (s *suite) mend(c *candidate, f failure) {
	if s.source.improve(c, f) {
		c.stage = untried
		return
	}
	c.Reason = f.reason
	if f.path != "" {
		c.Path, c.Line = f.path, f.line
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
