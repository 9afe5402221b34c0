package bubble

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/bridgectl/bridgectl/audit"
)

// checkWhole runs all the tests with the proven changes, and takes back those that then fail.
func (s *suite) checkWhole(ctx context.Context) error {
	for {
		kept := s.reached(proven)
		if len(kept) == 0 {
			return nil
		}
		files, err := s.source.rewrite(kept, s.baseline, false)
		if err != nil {
			return err
		}
		program, err := s.build(ctx, files)
		if err != nil {
			return err
		}
		whole := s.runAll(ctx, program)
		broken := s.brokenIn(whole)
		if broken != "" && !slices.ContainsFunc(kept, func(c *candidate) bool { return c.Name == broken }) {
			whole = s.runAll(ctx, program) // a test that was left on real time may just be flaky
			broken = s.brokenIn(whole)
		}
		if broken == "" {
			for _, c := range kept {
				c.After = whole.took(c.Name)
			}
			return s.keep(files)
		}
		if i := slices.IndexFunc(kept, func(c *candidate) bool { return c.Name == broken }); i >= 0 {
			kept[i].Reason = "it passes alone, and fails among the package's other tests: " + firstProblem(whole.output)
			continue
		}
		for _, c := range s.culprits(ctx, program, kept, broken) {
			c.Reason = broken + " fails once it is converted"
		}
	}
}

// culprits returns the converted tests beside which another test fails, or all if none does that alone.
func (s *suite) culprits(ctx context.Context, program string, converted []*candidate, broken string) []*candidate {
	var passes sync.Map
	limit := 3*s.baseline.took(broken) + 10*time.Second
	forEach(converted, s.slots, func(c *candidate) {
		if s.run(ctx, program, false, only(c.Name, broken), "-test.timeout="+limit.String()).ok {
			passes.Store(c, true)
		}
	})
	guilty := slices.DeleteFunc(slices.Clone(converted), func(c *candidate) bool {
		_, innocent := passes.Load(c)
		return innocent
	})
	if len(guilty) == 0 {
		return converted
	}
	return guilty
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
