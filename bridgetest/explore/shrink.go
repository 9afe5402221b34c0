package explore

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/bridgectl/bridgectl/testcontent"
)

const (
	// leastShrinking is the time for shrinking, unless the exploration's own is longer.
	leastShrinking = 30 * time.Second
	// leastTimeout is the shortest wait for a missing message while shrinking.
	leastTimeout = time.Second

	// The small scenario is run leastRepeats times, and up to mostRepeats within repeating.
	leastRepeats, mostRepeats = 3, 10
	repeating                 = 10 * time.Second
)

// shrink makes the finding as small as it can be, and counts how often that fails.
func (s *search) shrink(ctx context.Context, failed schedule, reports testcontent.Reports) error {
	if err := s.keep(failed, reports); err != nil {
		return err
	}
	fmt.Fprintln(s.Notes, "Shrinking it.")
	// A run that loses a message waits out its timeout, so the candidates get a short one.
	// What is only late can then look lost, and so the result must fail with the whole timeout.
	quick := min(max(leastTimeout, 2*s.recovery), s.cast.timeout)
	for _, timeout := range []time.Duration{quick, s.cast.timeout} {
		until := s.Clock.Now().Add(max(leastShrinking, s.Duration))
		small := smallest(failed, func(candidate schedule) bool {
			// Twice, since a scenario that fails now and then is of little use.
			for range 2 {
				if ctx.Err() != nil || s.Clock.Now().After(until) {
					return false
				}
				again, err := s.runner.run(ctx, candidate, timeout)
				if err != nil && timeout < s.cast.timeout {
					timeout = s.cast.timeout // the path may take longer than that to come alive
					again, err = s.runner.run(ctx, candidate, timeout)
				}
				if err != nil || !failsAlike(reports, again) {
					return false
				}
			}
			return true
		})
		if small.size() == failed.size() {
			break
		}
		if fails, err := s.repeat(ctx, small, reports); fails || err != nil {
			return err
		}
	}
	_, err := s.repeat(ctx, failed, reports)
	return err
}

// repeat runs a schedule as the user would, and makes it the finding if it fails.
func (s *search) repeat(ctx context.Context, candidate schedule, first testcontent.Reports) (fails bool, err error) {
	runs, failures := 0, 0
	until := s.Clock.Now().Add(repeating)
	for ctx.Err() == nil && (runs < leastRepeats || runs < mostRepeats && s.Clock.Now().Before(until)) {
		reports, err := s.runner.run(ctx, candidate, 0)
		if ctx.Err() != nil {
			break
		}
		runs++
		if err != nil || !failsAlike(first, reports) {
			fmt.Fprintf(s.Notes, "Repeat %d: %s: did not fail\n", runs, candidate)
			continue
		}
		fmt.Fprintf(s.Notes, "Repeat %d: %s: fail\n", runs, candidate)
		failures++
		if err := s.keep(candidate, reports); err != nil {
			return false, err
		}
	}
	if f := s.result.Finding; f.Schedule == candidate.String() {
		f.Repeats, f.Failures = runs, failures
	}
	return failures > 0, nil
}

// failsAlike reports whether a run fails a check that the first one failed.
func failsAlike(first, again testcontent.Reports) bool {
	failed := failedChecks(first)
	return slices.ContainsFunc(failedChecks(again), func(name string) bool { return slices.Contains(failed, name) })
}

func failedChecks(reports testcontent.Reports) (names []string) {
	for _, r := range reports {
		for _, c := range r.Checks {
			if c.Verdict == testcontent.Fail {
				names = append(names, c.Name)
			}
		}
	}
	return names
}

// smallest returns the schedule with the fewest faults, and then messages, that still fails.
func smallest(s schedule, fails func(schedule) bool) schedule {
	return fewestMessages(fewestFaults(s, fails), fails)
}

// fewestFaults leaves out all the faults, then halves of them, and so on down to single ones.
func fewestFaults(s schedule, fails func(schedule) bool) schedule {
	// What one fault leaves broken, another may be there to mend. No bridge survives the first alone.
	tied := slices.ContainsFunc(s.faults, func(f fault) bool { return f.kind == nil && !f.Undone() })
	for size := len(s.faults); size > 0; size /= 2 {
		for i := 0; i < len(s.faults); {
			candidate := s.without(i, min(i+size, len(s.faults)))
			if (!tied || len(candidate.faults) == 0) && fails(candidate) {
				s = candidate
			} else {
				i += size
			}
		}
	}
	return s
}

// fewestMessages tries a single message, and then bisects until less than a tenth is left to gain.
func fewestMessages(s schedule, fails func(schedule) bool) schedule {
	best, passes := s, 0
	for count := 1; count < best.count && (best.count-passes)*10 > best.count && count > passes; count = (passes + best.count) / 2 {
		if candidate := s.scaled(count); candidate.count < best.count && fails(candidate) {
			best = candidate
		} else {
			passes = count
		}
	}
	return best
}
