// Package measure runs tests once, to see what each of their sleeps really costs. It
// changes none of the user's files.
//
// A select is timed until a case is chosen, and a range over a ticker once for each
// tick. Fake time counts as nothing. A goroutine's sleeps count for the test that it
// descends from. Timing adds about 6 µs to each call.
package measure

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/bridgectl/bridgectl/analyzers/policy"
	"github.com/bridgectl/bridgectl/analyzers/timing"
	"github.com/bridgectl/bridgectl/audit"
)

// A Sleep is a finding of the rule test-sleep, with what it cost in one run of the tests.
type Sleep struct {
	audit.Finding
	// Measured is false if no test program that ran held the sleep, as when a build
	// tag leaves its file out, or its package does not compile.
	Measured bool
	Calls    int // 0 if it was never reached
	// Unfinished counts the calls that still waited when their program ended. They add nothing to Total.
	Unfinished int
	Total      time.Duration // of real time
	// Tests are the top-level tests that reached it. One in another folder has that
	// folder's name before it, as in "store.TestOpen".
	Tests []string
}

// Costs are the sleeps of an audit, the dearest first.
type Costs struct {
	Sleeps []Sleep
	// Failures says what went wrong in each module whose tests did not all run and pass.
	Failures []string
}

// Run measures the sleeps that an audit has found, allowed or not.
func Run(ctx context.Context, r *audit.Result) (*Costs, error) {
	// The name is short because tests make their own folders, and sockets, below it.
	scratch, err := os.MkdirTemp(os.Getenv("GOTMPDIR"), "m")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(scratch)
	log, err := os.Create(filepath.Join(scratch, "log"))
	if err != nil {
		return nil, err
	}
	defer log.Close()

	c := &Costs{}
	for _, f := range slices.Concat(r.Findings, r.Allowed) {
		if f.Rule == timing.TestSleep {
			c.Sleeps = append(c.Sleeps, Sleep{Finding: f})
		}
	}
	modules := c.byModule(r.Root)
	for _, dir := range slices.Sorted(maps.Keys(modules)) {
		if dir == "" {
			c.Failures = append(c.Failures, "some test files are in no module, and go test needs a go.mod")
		} else if err := modules[dir].test(ctx, scratch, log.Name()); err != nil {
			c.Failures = append(c.Failures, err.Error())
		}
	}
	if ctx.Err() != nil {
		return nil, fmt.Errorf("interrupted: %w", ctx.Err())
	}

	events := bufio.NewScanner(log)
	for events.Scan() {
		if err := c.record(events.Text(), r.Root); err != nil {
			return nil, fmt.Errorf("the measurement %q is damaged: %w", events.Text(), err)
		}
	}
	slices.SortFunc(c.Sleeps, func(a, b Sleep) int {
		return cmp.Or(cmp.Compare(b.Total, a.Total), b.Calls-a.Calls, strings.Compare(a.File, b.File), a.Offset-b.Offset)
	})
	return c, events.Err()
}

// byModule groups the sleeps by the folder of their module, which is "" for those in none.
func (c *Costs) byModule(root string) map[string]*module {
	modules := map[string]*module{}
	for id, s := range c.Sleeps {
		file := filepath.Join(root, filepath.FromSlash(s.File))
		dir := policy.FindModule(filepath.Dir(file))
		if modules[dir] == nil {
			modules[dir] = &module{dir: dir, sleeps: map[string]map[int]audit.Finding{}}
		}
		m := modules[dir]
		if m.sleeps[file] == nil {
			m.sleeps[file] = map[int]audit.Finding{}
		}
		m.sleeps[file][id] = s.Finding
	}
	return modules
}

// record adds a line that the probe wrote: an event, the number of a sleep, and details.
func (c *Costs) record(line, root string) error {
	event, rest, _ := strings.Cut(line, " ")
	number, details, _ := strings.Cut(rest, " ")
	id, err := strconv.Atoi(number)
	if err != nil || id < 0 || id >= len(c.Sleeps) {
		return errors.New("it names no sleep")
	}
	s := &c.Sleeps[id]
	switch event {
	case "loaded":
		s.Measured = true
	case "began":
		s.Calls++
		s.Unfinished++
		var test, file string
		_, err = fmt.Sscanf(details, "%q %q", &test, &file)
		s.addTest(test, path.Dir(file), root)
	case "ended":
		var took int64
		took, err = strconv.ParseInt(details, 10, 64)
		s.Unfinished--
		s.Total += time.Duration(took)
	}
	return err
}

func (s *Sleep) addTest(name, dir, root string) {
	if name == "" {
		return
	}
	if !strings.HasSuffix(s.File, "_test.go") && dir != path.Join(filepath.ToSlash(root), path.Dir(s.File)) {
		name = path.Base(dir) + "." + name
	}
	if at, known := slices.BinarySearch(s.Tests, name); !known {
		s.Tests = slices.Insert(s.Tests, at, name)
	}
}
