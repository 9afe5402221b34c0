package bubble

import (
	"cmp"
	"context"
	"fmt"
	"os"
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
	noRace     bool
	candidates []*candidate
	files      map[string]audit.Rewrite
}

// A candidate is a test that waits.
type candidate struct {
	Test
	alone  run // how it runs today, by itself
	recipe recipe
	proven bool
}

func (c *candidate) isPending() bool { return !c.proven && c.Reason == "" }

// worthwhile is the least that a test must wait to be worth a change.
const worthwhile = 100 * time.Millisecond

const defaultTimeout = 10 * time.Minute

func (s *suite) convert(ctx context.Context) (err error) {
	s.Progress("running the tests of " + s.ImportPath)
	if s.original, err = s.build(ctx, nil, s.covering()); err != nil {
		return err
	}
	s.baseline = s.runAll(ctx, s.original)
	if !s.baseline.ok && !slices.ContainsFunc(s.baseline.order, func(name string) bool { return s.baseline.tests[name].status == "FAIL" }) {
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
		c.Path, c.Line = s.source.placeOf(c.Name)
		c.Reason = cmp.Or(c.Reason, s.source.whyNot(c.Name))
	}
	for round := 1; slices.ContainsFunc(s.candidates, (*candidate).isPending); round++ {
		s.Progress(fmt.Sprintf("trying %s on fake time, round %d", s.ImportPath, round))
		if err := s.tryPending(ctx); err != nil {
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
			s.candidates = append(s.candidates, &candidate{Test: Test{Package: s.ImportPath, Name: name, Before: took}})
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
			if !c.alone.ok {
				c.Reason = "it fails today when it runs alone"
			}
		}
	})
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

// tryPending compiles the next attempt at every pending test into one program, and runs each.
func (s *suite) tryPending(ctx context.Context) error {
	pending := slices.DeleteFunc(slices.Clone(s.candidates), func(c *candidate) bool { return !c.isPending() })
	files, err := s.source.rewrite(pending, s.baseline, true)
	if err != nil {
		return err
	}
	program := ""
	if !s.noRace {
		program, err = s.build(ctx, files, s.covering(), "-race")
		s.noRace = err != nil // if it is the code that does not build, the next attempt says so
	}
	if s.noRace {
		if program, err = s.build(ctx, files, s.covering()); err != nil {
			return err
		}
	}
	forEach(pending, s.slots, func(c *candidate) { s.try(ctx, program, c) })
	return ctx.Err()
}

// checkWhole runs all the tests with the proven changes, and takes back those that then fail.
func (s *suite) checkWhole(ctx context.Context) error {
	for {
		proven := slices.DeleteFunc(slices.Clone(s.candidates), func(c *candidate) bool { return c.Reason != "" })
		if len(proven) == 0 {
			return nil
		}
		files, err := s.source.rewrite(proven, s.baseline, false)
		if err != nil {
			return err
		}
		program, err := s.build(ctx, files)
		if err != nil {
			return err
		}
		whole := s.runAll(ctx, program)
		broken := s.brokenIn(whole)
		if broken != "" && !slices.ContainsFunc(proven, func(c *candidate) bool { return c.Name == broken }) {
			whole = s.runAll(ctx, program) // a test that was left on real time may just be flaky
			broken = s.brokenIn(whole)
		}
		if broken == "" {
			for _, c := range proven {
				c.After = whole.took(c.Name)
			}
			return s.keep(files)
		}
		if i := slices.IndexFunc(proven, func(c *candidate) bool { return c.Name == broken }); i >= 0 {
			proven[i].Reason = "it passes alone, and fails among the package's other tests: " + firstProblem(whole.output)
			continue
		}
		for _, c := range proven {
			c.Reason = broken + " fails once this package's tests are converted"
		}
	}
}

// brokenIn returns the first test that passed before, and did not in a run.
func (s *suite) brokenIn(r run) string {
	broken := slices.DeleteFunc(slices.Clone(s.baseline.order), func(name string) bool {
		return s.baseline.tests[name].status != "PASS" || r.tests[name].status == "PASS"
	})
	// One that says it failed is a likelier cause than one that never ran.
	if i := slices.IndexFunc(broken, func(name string) bool { return r.tests[name].status == "FAIL" }); i >= 0 {
		return broken[i]
	}
	if len(broken) == 0 && s.baseline.ok && !r.ok {
		return "TestMain"
	}
	return cmp.Or(broken...)
}

// keep records the new files beside the others, whose sleeps may now run only on fake time too.
func (s *suite) keep(changed map[string][]byte) error {
	s.files = map[string]audit.Rewrite{}
	for _, name := range slices.Concat(s.TestGoFiles, s.XTestGoFiles) {
		path := filepath.Join(s.Dir, name)
		text, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		s.files[path] = audit.Rewrite{Old: text, New: text}
	}
	for path, text := range changed {
		s.files[path] = audit.Rewrite{Old: s.source.texts[path], New: text}
	}
	return nil
}
