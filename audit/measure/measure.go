// Package measure runs tests once, to see what each of their sleeps really costs. It
// changes none of the user's files.
package measure

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/bridgectl/bridgectl/analyzers/policy"
	"github.com/bridgectl/bridgectl/analyzers/timing"
	"github.com/bridgectl/bridgectl/audit"
	"github.com/bridgectl/bridgectl/audit/internal/gotool"
)

// A Sleep is a finding of the rule test-sleep, with what it cost in one run of the tests.
type Sleep struct {
	audit.Finding
	// Measurable is false for a wait that is not a statement of its own, or is a select.
	Measurable bool
	Calls      int           // 0 if it was never reached
	Total      time.Duration // of real time
	Tests      []string      // that reached it, where the call stack shows one
}

// Costs are the sleeps of an audit, the dearest first.
type Costs struct {
	Sleeps []Sleep
	// Failures is what go test printed for the modules whose tests did not all pass.
	Failures []string
}

// Run measures the sleeps that an audit has found, allowed or not.
func Run(ctx context.Context, r *audit.Result) (*Costs, error) {
	scratch, err := os.MkdirTemp("", "bridgectl-measure")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(scratch)
	c, byFile := &Costs{}, map[string][]int{}
	for _, f := range slices.Concat(r.Findings, r.Allowed) {
		if f.Rule == timing.TestSleep {
			path := filepath.Join(r.Root, filepath.FromSlash(f.File))
			byFile[path] = append(byFile[path], len(c.Sleeps))
			c.Sleeps = append(c.Sleeps, Sleep{Finding: f})
		}
	}
	log := filepath.Join(scratch, "log")
	files, err := c.instrument(byFile, log)
	if err != nil {
		return nil, err
	}
	overlay, err := gotool.Overlay(scratch, files)
	if err != nil {
		return nil, err
	}
	patterns := patternsFor(slices.Sorted(maps.Keys(byFile)))
	for _, module := range slices.Sorted(maps.Keys(patterns)) {
		out, err := gotool.Run(gotool.Command(ctx, module, "go", append([]string{"test", "-count=1", "-vet=off", overlay}, patterns[module]...)...))
		if err != nil {
			c.Failures = append(c.Failures, cmp.Or(out, err.Error()))
		}
	}
	if ctx.Err() != nil {
		return nil, fmt.Errorf("interrupted: %w", ctx.Err())
	}
	return c, c.read(log)
}

// patternsFor returns, by module, the packages whose tests can reach some files.
func patternsFor(paths []string) map[string][]string {
	patterns := map[string][]string{}
	for _, path := range paths {
		pattern := filepath.Dir(path)
		module := cmp.Or(policy.FindModule(pattern), pattern)
		if !strings.HasSuffix(path, "_test.go") { // a helper, which any package may import
			pattern = "./..."
		}
		if !slices.Contains(patterns[module], pattern) {
			patterns[module] = append(patterns[module], pattern)
		}
	}
	return patterns
}

// instrument returns the files with each sleep timed. Lines keep their numbers.
func (c *Costs) instrument(byFile map[string][]int, log string) (map[string][]byte, error) {
	files := map[string][]byte{}
	for path, sleeps := range byFile {
		src, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		file, err := parser.ParseFile(token.NewFileSet(), path, src, parser.SkipObjectResolution)
		if err != nil {
			return nil, err
		}
		// The last goes first, so that the others stay where they are.
		slices.SortFunc(sleeps, func(a, b int) int { return c.Sleeps[b].Offset - c.Sleeps[a].Offset })
		timer, limit := "bridgectlTime", len(src)
		added := filepath.Join(filepath.Dir(path), "bridgectl_measure.go")
		if strings.HasSuffix(path, "_test.go") {
			timer, added = "bridgectlTimeTest", filepath.Join(filepath.Dir(path), "bridgectl_"+file.Name.Name+"_measure_test.go")
		}
		for _, i := range sleeps {
			start, end := statementAt(file, c.Sleeps[i].Offset)
			if end == 0 || end > limit {
				continue
			}
			c.Sleeps[i].Measurable, limit = true, start
			src = slices.Concat(src[:start], fmt.Appendf(nil, "%s(%d, func() { ", timer, i), src[start:end], []byte(" })"), src[end:])
		}
		files[path] = src
		files[added] = fmt.Appendf(nil, timerFile, file.Name.Name, timer, log)
	}
	return files, nil
}

// statementAt returns the offsets of the statement that is just the wait at an offset, or zeros.
func statementAt(file *ast.File, offset int) (start, end int) {
	pos := file.FileStart + token.Pos(offset)
	ast.Inspect(file, func(n ast.Node) bool {
		if n == nil || pos < n.Pos() || pos >= n.End() {
			return false
		}
		switch n := n.(type) {
		case *ast.ExprStmt:
			start, end = int(n.Pos()-file.FileStart), int(n.End()-file.FileStart)
		case *ast.CommClause:
			start, end = 0, 0
			return n.Comm == nil || pos >= n.Comm.End()
		case ast.Stmt:
			start, end = 0, 0
		}
		return true
	})
	return start, end
}

// timerFile is added to each package. The time of a bubble lies long before the program's start.
const timerFile = `package %[1]s

import (
	"fmt"
	"os"
	"runtime"
	"strings"
	"time"
)

var (
	%[2]sStart  = time.Now()
	%[2]sLog, _ = os.OpenFile(%[3]q, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0600)
)

func %[2]s(sleep int, wait func()) {
	began := time.Now()
	wait()
	took := time.Since(began)
	if began.Before(%[2]sStart) {
		took = 0
	}
	test := "-"
	var callers [64]uintptr
	frames := runtime.CallersFrames(callers[:runtime.Callers(2, callers[:])])
	for more := true; more; {
		var frame runtime.Frame
		frame, more = frames.Next()
		for _, name := range strings.Split(frame.Function[strings.LastIndex(frame.Function, "/")+1:], ".") {
			if strings.HasPrefix(name, "Test") && strings.HasSuffix(frame.File, "_test.go") {
				test = name
			}
		}
	}
	fmt.Fprintln(%[2]sLog, sleep, int64(took), test)
}
`

func (c *Costs) read(log string) error {
	data, err := os.ReadFile(log)
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		return err
	}
	for line := range bytes.Lines(data) {
		var (
			i    int
			took time.Duration
			test string
		)
		if _, err := fmt.Sscan(string(line), &i, &took, &test); err != nil {
			return fmt.Errorf("a measurement is damaged: %w", err)
		}
		s := &c.Sleeps[i]
		s.Calls++
		s.Total += took
		if at, known := slices.BinarySearch(s.Tests, test); !known && test != "-" {
			s.Tests = slices.Insert(s.Tests, at, test)
		}
	}
	slices.SortFunc(c.Sleeps, func(a, b Sleep) int {
		return cmp.Or(cmp.Compare(b.Total, a.Total), b.Calls-a.Calls, strings.Compare(a.File, b.File), a.Offset-b.Offset)
	})
	return nil
}
