package timing_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/analysis/checker"
	"golang.org/x/tools/go/packages"

	"github.com/bridgectl/bridgectl/analyzers/timing"
	"github.com/bridgectl/bridgectl/internal/fixture"
)

func TestFixtures(t *testing.T) {
	w := fixture.Extract(t, "testdata/*.txtar")
	tool := filepath.Join(t.TempDir(), "timingaudit.exe")
	if out, err := exec.CommandContext(t.Context(), "go", "build", "-o", tool, "../../cmd/timingaudit").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	d := drivers{w, tool}
	for _, driver := range []struct {
		name  string
		run   func(*testing.T) []string
		wants fixture.Wants
	}{
		{"audit", d.audit, w.Wants},
		{"analyzer", d.analyzer, w.Built(t)},
		{"vet", d.vet, w.Built(t)},
	} {
		t.Run(driver.name, func(t *testing.T) {
			t.Parallel()
			if err := driver.wants.Compare(w.Dir, driver.run(t)); err != nil {
				t.Error(err)
			}
		})
	}
}

type drivers struct {
	*fixture.Workspace
	tool string
}

func (d drivers) audit(t *testing.T) (reports []string) {
	for _, module := range d.Modules {
		stdout, _ := d.failing(t, d.tool, "audit", "--format", "json", module)
		var result struct {
			Findings []struct {
				File, Rule, Message string
				Class               timing.Class
				Line                int
			}
		}
		if err := json.Unmarshal([]byte(stdout), &result); err != nil {
			t.Fatalf("%s: %v", module, err)
		}
		for _, f := range result.Findings {
			reports = append(reports, fmt.Sprintf("%s/%s:%d: %s: %s (%s: %s)", module, f.File, f.Line, f.Rule, f.Message, f.Class, f.Class.Remedy()))
		}
	}
	return reports
}

func (d drivers) vet(t *testing.T) []string {
	_, stderr := d.failing(t, "go", "vet", "-vettool", d.tool, "work")
	return slices.DeleteFunc(strings.Split(stderr, "\n"), func(line string) bool { return line == "" || line[0] == '#' })
}

// failing runs a command that must exit with the status for findings.
func (d drivers) failing(t *testing.T, name string, args ...string) (stdout, stderr string) {
	t.Helper()
	var out, errOut strings.Builder
	cmd := exec.CommandContext(t.Context(), name, args...)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = d.Dir, d.Env(), &out, &errOut
	err := cmd.Run()
	if exit, ok := errors.AsType[*exec.ExitError](err); !ok || exit.ExitCode() != 1 {
		t.Fatalf("%s: got %v, want exit status 1\n%s%s", cmd, err, &out, &errOut)
	}
	return out.String(), errOut.String()
}

func (d drivers) analyzer(t *testing.T) (reports []string) {
	pkgs, err := packages.Load(&packages.Config{Context: t.Context(), Mode: packages.LoadSyntax, Dir: d.Dir, Env: d.Env(), Tests: true}, "work")
	if err != nil {
		t.Fatal(err)
	}
	if packages.PrintErrors(pkgs) > 0 {
		t.Fatal("the fixtures do not compile")
	}
	graph, err := checker.Analyze([]*analysis.Analyzer{timing.Analyzer}, pkgs, nil)
	if err != nil {
		t.Fatal(err)
	}
	for _, action := range graph.Roots {
		if action.Err != nil {
			t.Errorf("%s: %v", action, action.Err)
		}
		for _, found := range action.Diagnostics {
			reports = append(reports, fmt.Sprintf("%s: %s", action.Package.Fset.PositionFor(found.Pos, false), found.Message))
		}
	}
	slices.Sort(reports)
	return slices.Compact(reports) // a package is analyzed with its tests and without
}
