package bubble

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/bridgectl/bridgectl/audit"
)

// A suite is the tests of one package.
type suite struct {
	*session
	listed

	original   string // the program of the tests as they are
	baseline   run
	source     *source
	candidates []*candidate
	files      map[string]audit.Rewrite
}

// A candidate is a test that waits.
type candidate struct {
	Test
	alone  run // how it runs today, by itself
	recipe recipe
	stage  stage
	works  bool // it only seemed to wait, because the machine was busy
}

// A stage is how far the proof of a candidate's recipe has come.
type stage int

const (
	untried stage = iota
	passed        // it passes, and runs the same code
	proven        // it does so under the race detector too
)

// reached returns the candidates that are at a stage, and have not been given up.
func (s *suite) reached(at stage) []*candidate {
	return slices.DeleteFunc(slices.Clone(s.candidates), func(c *candidate) bool { return c.stage != at || c.Reason != "" })
}

// worthwhile is the least that a test must wait to be worth a change.
const worthwhile = 100 * time.Millisecond

const defaultTimeout = 10 * time.Minute

func (s *suite) convert(ctx context.Context) (err error) {
	s.Progress("running the tests of " + s.ImportPath)
	if s.original, err = s.build(ctx, nil, s.covering()); err != nil {
		return err
	}
	s.baseline = s.runAll(ctx, s.original)
	if s.baseline.endedEarly() { // they may just be flaky
		s.baseline = s.runAll(ctx, s.original)
	}
	if s.baseline.endedEarly() {
		return fmt.Errorf("the tests end early: %s", firstProblem(s.baseline.output))
	}
	s.findCandidates(ctx)
	if len(s.candidates) == 0 {
		return nil
	}
	within(s.busy, func() { s.source, err = s.loadSource(ctx) })
	if err != nil {
		return err
	}
	for _, c := range s.candidates {
		if fn := s.source.tests[c.Name]; fn != nil {
			at := s.source.placeOf(fn)
			c.Path, c.Line = at.path, at.line
		}
		c.Reason = cmp.Or(c.Reason, s.source.whyNot(c.Name, s.baseline))
	}
	for round := 1; len(s.reached(untried))+len(s.reached(passed)) > 0; round++ {
		s.Progress(fmt.Sprintf("trying %s on fake time, round %d", s.ImportPath, round))
		if err := s.tryRound(ctx); err != nil {
			return err
		}
	}
	s.Progress("checking " + s.ImportPath + " as a whole")
	return s.checkWhole(ctx)
}

func (s *suite) runAll(ctx context.Context, program string) (r run) {
	within(s.slots, func() {
		r = s.run(ctx, program, false, "-test.run="+s.Run, "-test.timeout="+cmp.Or(s.Timeout, defaultTimeout).String())
	})
	return r
}

// findCandidates runs each slow test alone, to see what it covers and whether it waits or works.
func (s *suite) findCandidates(ctx context.Context) {
	for _, name := range s.baseline.order {
		if took := s.baseline.took(name); took >= worthwhile && strings.HasPrefix(name, "Test") {
			s.candidates = append(s.candidates, &candidate{Test: Test{Package: s.ImportPath, Name: name, Before: took}, recipe: newRecipe()})
		}
	}
	forEach(s.candidates, s.slots, func(c *candidate) {
		switch s.baseline.tests[c.Name].status {
		case "FAIL":
			c.Reason = "it fails today"
		case "SKIP":
			c.Reason = "it is skipped today"
		default:
			c.alone = s.runOriginal(ctx, c)
		}
	})
	for _, c := range s.reached(untried) {
		if !c.alone.ok { // the others beside it may have been too much for it
			c.alone = s.runOriginal(ctx, c)
		}
		if !c.alone.ok {
			c.Reason = "it fails today when it runs alone"
		}
	}
	s.candidates = slices.DeleteFunc(s.candidates, func(c *candidate) bool { return c.Reason == "" && c.alone.cpu > c.Before*4/5+startUp })
}

// startUp is about the processor time that a test program takes to do nothing.
const startUp = 20 * time.Millisecond

func (s *suite) runOriginal(ctx context.Context, c *candidate) run {
	return s.run(ctx, s.original, true, only(c.Name), "-test.timeout="+(3*c.Before+10*time.Second).String())
}

func forEach(all []*candidate, bound chan struct{}, f func(*candidate)) {
	var work sync.WaitGroup
	for _, c := range all {
		work.Go(func() { within(bound, func() { f(c) }) })
	}
	work.Wait()
}

// tryRound compiles the next attempt at every untried test into one program, and runs each.
// Once none is left, it does so under the race detector, which is slower to build and to run.
func (s *suite) tryRound(ctx context.Context) error {
	tests, flag, try := s.reached(untried), s.covering(), s.try
	racing := len(tests) == 0
	if racing {
		tests, flag, try = s.reached(passed), "-race", s.tryRacing
	}
	files, err := s.source.rewrite(tests, s.baseline, !racing)
	if err != nil {
		return err
	}
	program, err := s.build(ctx, files, flag)
	switch {
	case err == nil:
		forEach(tests, s.slots, func(c *candidate) { try(ctx, program, c) })
	case racing: // the same code has been built without it, so there is no race detector here
		for _, c := range tests {
			c.stage = proven
		}
	case !s.blameBuild(tests, err):
		return err
	}
	return ctx.Err()
}

// blameBuild gives up the tests whose conversion does not compile, and reports whether there are any.
func (s *suite) blameBuild(tests []*candidate, failed error) (found bool) {
	for _, m := range compileError.FindAllStringSubmatch(failed.Error(), -1) {
		at := s.origin(filepath.Join(s.Dir, m[1]), m[2])
		wrong := s.source.funcAt(at)
		for _, c := range tests {
			fn := s.source.tests[c.Name]
			if slices.Contains(s.source.withHelpers(fn), wrong) || wrong == nil && s.source.placeOf(fn).path == at.path {
				c.Reason, c.Path, c.Line = "its conversion does not compile: "+m[3], at.path, at.line
				found = true
			}
		}
	}
	return found
}
