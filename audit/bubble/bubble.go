// Package bubble converts tests that spend their time waiting to run on the fake time
// of package testing/synctest. It runs the tests to find them, and again to prove each
// change. It writes none of the user's files.
//
// A test's body goes into synctest.Test. If the test then fails, these cures are tried:
//
//   - If it leaves a goroutine running: a deferred Close, Stop or Shutdown for what it
//     made, and t.Context() in place of context.Background().
//   - If it leaves one blocked: a buffer for the last send, or a deferred close or wg.Done.
//   - If it leaves one asleep: a last sleep, in which that can finish.
//   - If it polls in a loop that never waits: a sleep of a millisecond in the loop.
//   - If its table holds channels or times: a function that makes the table, which each
//     subtest calls in its own bubble.
//   - If it fails an assertion: synctest.Wait() after each wait.
//   - If it still fails, or runs other code: a first sleep until an ordinary date, since
//     a bubble begins at midnight on 1 January 2000.
package bubble

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"go/version"
	"maps"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/bridgectl/bridgectl/audit"
	"github.com/bridgectl/bridgectl/audit/internal/gotool"
)

// Options say which tests to convert.
type Options struct {
	// Patterns name packages as for go test. The default is "./...".
	Patterns []string
	// Tags, Run and Timeout are go test's flags. Run selects among top-level tests.
	Tags, Run string
	Timeout   time.Duration
	// Progress, if set, is told what is being done. Calls may overlap.
	Progress func(doing string)
}

// A Result is what became of the tests that wait.
type Result struct {
	Tests []Test // by package, and then in the order in which they run
	// Files holds every test file, by absolute path, of the packages that have a change.
	Files map[string]audit.Rewrite
	// Errors name the packages that could not be tried.
	Errors []error
}

// A Test is one that waits. It was converted unless it has a Reason.
type Test struct {
	Package, Name string
	Before, After time.Duration
	Reason        string
	// Path and Line are the place of the reason, or else of the test.
	Path string
	Line int
}

// A listed package is what go list says of one.
type listed struct {
	ImportPath, Dir           string
	TestGoFiles, XTestGoFiles []string
	Module                    *struct{ Path, Dir, GoMod, GoVersion string }
}

// synctestNeeds is the first version of Go that has synctest.Test.
const synctestNeeds = "1.25"

// Convert runs the tests of some packages, and returns the changes that it could prove.
func Convert(ctx context.Context, opts Options) (*Result, error) {
	if opts.Progress == nil {
		opts.Progress = func(string) {}
	}
	if strings.Contains(opts.Run, "/") {
		return nil, fmt.Errorf("--run %q names subtests, and a test is converted as a whole", opts.Run)
	}
	pkgs, err := list(ctx, opts)
	if err != nil {
		return nil, err
	}
	scratch, err := os.MkdirTemp("", "bridgectl-synctest")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(scratch)

	// Tests that wait leave the processors free, so more run at once than go test would allow.
	shared := &session{Options: opts, scratch: scratch, slots: make(chan struct{}, 8*runtime.GOMAXPROCS(0)), busy: make(chan struct{}, runtime.GOMAXPROCS(0))}
	suites, errs := make([]*suite, len(pkgs)), make([]error, len(pkgs))
	var work sync.WaitGroup
	for i, pkg := range pkgs {
		suites[i] = &suite{session: shared, listed: pkg}
		work.Go(func() { errs[i] = suites[i].convert(ctx) })
	}
	work.Wait()
	if ctx.Err() != nil {
		return nil, fmt.Errorf("interrupted, and no file was changed: %w", ctx.Err())
	}

	ranAny := slices.ContainsFunc(suites, func(s *suite) bool { return len(s.baseline.order) > 0 })
	if opts.Run != "" && !ranAny && errors.Join(errs...) == nil {
		return nil, fmt.Errorf("no test matches --run %q", opts.Run)
	}

	r := &Result{Files: map[string]audit.Rewrite{}}
	for i, s := range suites {
		if errs[i] != nil {
			r.Errors = append(r.Errors, fmt.Errorf("%s: %w", s.ImportPath, errs[i]))
			continue
		}
		for _, c := range s.candidates {
			if !c.works {
				r.Tests = append(r.Tests, c.Test)
			}
		}
		maps.Copy(r.Files, s.files)
	}
	return r, nil
}

// list returns the packages that have tests.
func list(ctx context.Context, opts Options) (pkgs []listed, err error) {
	patterns := opts.Patterns
	if len(patterns) == 0 {
		patterns = []string{"./..."}
	}
	all, err := gotool.List[listed](ctx, "", append([]string{"-tags=" + opts.Tags, "-json=ImportPath,Dir,TestGoFiles,XTestGoFiles,Module", "--"}, patterns...)...)
	if err != nil {
		return nil, err
	}
	for _, pkg := range all {
		switch m := pkg.Module; {
		case len(slices.Concat(pkg.TestGoFiles, pkg.XTestGoFiles)) == 0:
		case m == nil:
			return nil, fmt.Errorf("%s is in no module", pkg.ImportPath)
		case version.Compare("go"+m.GoVersion, "go"+synctestNeeds) < 0:
			return nil, fmt.Errorf("%s says go %s, and testing/synctest needs %s: run `go get go@%[3]s.0`, and try again", m.GoMod, cmp.Or(m.GoVersion, "1.16"), synctestNeeds)
		default:
			pkgs = append(pkgs, pkg)
		}
	}
	if pkgs == nil {
		return nil, fmt.Errorf("%s has no tests", strings.Join(patterns, " "))
	}
	return pkgs, nil
}
