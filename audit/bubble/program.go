package bubble

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/bridgectl/bridgectl/audit/internal/gotool"
	"github.com/bridgectl/bridgectl/clock"
)

// A session is what the suites of one conversion share.
type session struct {
	Options
	scratch string
	names   atomic.Int64
	// slots bounds the tests that run on real time, and busy all that needs a processor.
	slots, busy chan struct{}
}

func (s *session) newPath(suffix string) string {
	return filepath.Join(s.scratch, fmt.Sprint(s.names.Add(1), suffix))
}

// within calls f once there is room in a bound. Each f ends soon after its context.
func within(bound chan struct{}, f func()) {
	bound <- struct{}{}
	defer func() { <-bound }()
	f()
}

// build compiles the package's tests with some files replaced, and returns the program.
func (s *suite) build(ctx context.Context, files map[string][]byte, flags ...string) (string, error) {
	overlay, err := gotool.Overlay(s.scratch, files)
	if err != nil {
		return "", err
	}
	program := s.newPath(".exe")
	args := slices.Concat([]string{"test", "-c", "-vet=off", "-o", program, "-tags=" + s.Tags, overlay}, flags)
	var out string
	within(s.busy, func() { out, err = gotool.Run(gotool.Command(ctx, s.Dir, "go", args...)) })
	if err != nil {
		return "", fmt.Errorf("the tests do not build: %s", cmp.Or(strings.TrimSpace(out), err.Error()))
	}
	return program, nil
}

// covering has a program record which of the module's statements it runs.
func (s *suite) covering() string { return "-coverpkg=" + s.Module.Path + "/..." }

// A run is the outcome of a test program.
type run struct {
	output string
	ok     bool
	began  time.Time
	cpu    time.Duration
	// tests has each test and subtest that ended, and order the top-level ones as they did.
	tests   map[string]outcome
	order   []string
	covered map[string]bool // the blocks of statements, if they were asked for
}

type outcome struct {
	status  string // PASS, FAIL or SKIP
	elapsed time.Duration
}

// ended matches the lines that package testing marks as its own.
var ended = regexp.MustCompile("\x16 *--- (PASS|FAIL|SKIP): (\\S+) \\(([0-9.]+s)\\)")

func (s *suite) run(ctx context.Context, program string, cover bool, flags ...string) run {
	profile := s.newPath(".cover")
	if cover {
		flags = append(flags, "-test.coverprofile="+profile)
	}
	cmd := gotool.Command(ctx, s.Dir, program, append([]string{"-test.v=test2json", "-test.paniconexit0"}, flags...)...)
	cmd.Env = append(cmd.Environ(), "GORACE=atexit_sleep_ms=0", "GOTRACEBACK=all")
	began := clock.Real{}.Now()
	out, err := gotool.Run(cmd)
	r := run{began: began, output: out, ok: err == nil, tests: map[string]outcome{}, covered: map[string]bool{}}
	if cmd.ProcessState != nil {
		r.cpu = cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
	}
	for _, m := range ended.FindAllStringSubmatch(out, -1) {
		elapsed, _ := time.ParseDuration(m[3]) // the pattern admits nothing else
		if !strings.Contains(m[2], "/") {
			r.order = append(r.order, m[2])
		}
		if earlier, repeated := r.tests[m[2]]; repeated {
			elapsed = min(elapsed, earlier.elapsed)
		}
		r.tests[m[2]] = outcome{m[1], elapsed}
	}
	blocks, _ := os.ReadFile(profile) // a run that failed may have none
	for line := range strings.Lines(string(blocks)) {
		if block, counts, ok := strings.Cut(line, " "); ok && block != "mode:" && !strings.HasSuffix(counts, " 0\n") {
			r.covered[block] = true
		}
	}
	return r
}

// endedEarly reports whether a run crashed, or failed though none of its tests did.
func (r run) endedEarly() bool {
	anyFailed := slices.ContainsFunc(r.order, func(name string) bool { return r.tests[name].status == "FAIL" })
	return !r.ok && (!anyFailed || crashed.MatchString(r.output))
}

// took returns how long a test ran. Its own time leaves out that of parallel subtests.
func (r run) took(test string) (longest time.Duration) {
	for name, o := range r.tests {
		if name == test || strings.HasPrefix(name, test+"/") {
			longest = max(longest, o.elapsed)
		}
	}
	return longest
}

// waitsOutsideSubtests reports whether a test has subtests, and they take the smaller part of its time.
func (r run) waitsOutsideSubtests(test string) bool {
	subtests, sum := 0, time.Duration(0)
	for name, o := range r.tests {
		if strings.HasPrefix(name, test+"/") {
			subtests++
			sum += o.elapsed + rounding
		}
	}
	return subtests > 0 && sum < r.took(test)/3
}

// rounding is how much longer than package testing says a test may have taken.
const rounding = 5 * time.Millisecond

func only(tests ...string) string { return "-test.run=^(" + strings.Join(tests, "|") + ")$" }
