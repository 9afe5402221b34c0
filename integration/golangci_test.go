//go:build integration

package integration

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/bridgectl/bridgectl/internal/fixture"
)

func TestGolangci(t *testing.T) {
	g := buildGolangci(t)
	t.Run("fixtures", g.fixtures)
	t.Run("warm cache", g.warmCache)
	t.Run("fix", g.fix)
}

// golangci is golangci-lint with the plugin, and the manual's configuration.
type golangci struct{ program, config string }

func buildGolangci(t *testing.T) golangci {
	dir := t.TempDir()
	write(t, dir, ".golangci.yml", recipe(t, "golangci-lint")[1])

	// Hiding bridgectl's requirements leaves golangci-lint's own versions in
	// force, so the build reuses what "make lint" compiled.
	ours, err := filepath.Abs("../go.mod")
	must(t, err)
	write(t, dir, "bare.mod", "module github.com/bridgectl/bridgectl\n\ngo 1.26.0\n")
	overlay, err := json.Marshal(map[string]map[string]string{"Replace": {ours: filepath.Join(dir, "bare.mod")}})
	must(t, err)
	write(t, dir, "overlay.json", string(overlay))

	g := golangci{filepath.Join(dir, "golangci.exe"), filepath.Join(dir, ".golangci.yml")}
	if out, status := runIn(t, "golangci", nil, "go", "build", "-overlay", filepath.Join(dir, "overlay.json"), "-o", g.program); status != 0 {
		t.Fatal(out)
	}
	return g
}

// linter returns a function that lints in dir, always with the same cache.
func (g golangci) linter(t *testing.T, dir string, env []string) func(...string) (string, int) {
	env = append(env, "GOLANGCI_LINT_CACHE="+t.TempDir())
	return func(args ...string) (string, int) {
		return runIn(t, dir, env, g.program, append([]string{
			"run", "--config", g.config, "--enable-only=timingaudit", "--allow-parallel-runners", "--path-mode=abs", "--show-stats=false",
			"--output.text.print-issued-lines=false", "--output.text.print-linter-name=false",
		}, args...)...)
	}
}

func (g golangci) fixtures(t *testing.T) {
	w := fixture.Extract(t, "../analyzers/timing/testdata/*.txtar")
	var patterns []string
	for _, module := range w.Modules {
		patterns = append(patterns, "./"+module+"/...")
	}
	lint := g.linter(t, w.Dir, w.Env())
	for _, cache := range []string{"cold", "warm"} {
		out, status := lint(patterns...)
		if err := w.Built(t).Compare(w.Dir, strings.Split(strings.TrimSpace(out), "\n")); err != nil || status != 1 {
			t.Errorf("%s cache: status %d\n%v", cache, status, err)
		}
	}
}

// An edit to each file of each kind of root counts at once, and so does undoing it.
func (g golangci) warmCache(t *testing.T) {
	for _, tc := range []struct{ name, workdir, root, pattern string }{
		{"here", ".", ".", "./..."},
		{"above", "p", ".", "./..."},
		{"nested", ".", "p", "./..."},
		{"beside", "other", "p", "../p/..."},
		{"nested and beside", "other", "p", "../..."},
	} {
		t.Run(tc.name, func(t *testing.T) {
			dir := t.TempDir()
			write(t, dir, "go.mod", "module example.com/app\n\ngo 1.26\n")
			write(t, dir, "other/audit/timing.yaml", "")
			write(t, dir, "p/p.go", sleeper)
			write(t, dir, "p/p_test.go", strings.Replace(sleeper, "F()", "G()", 1))
			lint := g.linter(t, filepath.Join(dir, tc.workdir), os.Environ())
			root := filepath.Join(dir, tc.root)
			pkg, err := filepath.Rel(tc.root, "p")
			must(t, err)

			expect := func(when string, rawWaits, testSleeps int) {
				t.Helper()
				out, status := lint(tc.pattern)
				if status != min(rawWaits+testSleeps, 1) ||
					strings.Count(out, "p.go:6:2: raw-wait") != rawWaits || strings.Count(out, "p_test.go:6:2: test-sleep") != testSleeps {
					t.Errorf("%s: status %d\n%s", when, status, out)
				}
			}
			expect("with no audit folder", 1, 1)
			for _, edit := range []struct {
				file, text           string
				rawWaits, testSleeps int
			}{
				{"audit/timing-allowlist.txt", pkg + "/" + sleeperEntry, 0, 1},
				{"audit/test-timing-allowlist.txt", pkg + "/p_test.go:6:time.Sleep(1)\n", 1, 0},
				{"audit/timing.yaml", "exclude: ['**/*.go']\n", 0, 0},
			} {
				write(t, root, edit.file, edit.text)
				expect("after writing "+edit.file, edit.rawWaits, edit.testSleeps)
				write(t, root, edit.file, "# nothing\n")
				expect("after emptying "+edit.file, 1, 1)
			}

			if out, _ := lint("--verbose", tc.pattern); !strings.Contains(out, "analyzers took 0s with no stages") {
				t.Errorf("with no edit, the cache was not used:\n%s", out)
			}
			write(t, root, "audit/timing.yaml", "bogus: true\n")
			if out, status := lint(tc.pattern); status < 2 || !strings.Contains(out, "timing.yaml:1: unknown key") {
				t.Errorf("with a bad configuration: status %d\n%s", status, out)
			}
		})
	}
}

func (g golangci) fix(t *testing.T) {
	const source = `package p

import "time"

type Clock interface {
	After(time.Duration) <-chan time.Time
}

func A(clk Clock) <-chan time.Time { return time.After(1) }

func B(clk Clock) <-chan time.Time { return time.After(2) }
`
	dir := t.TempDir()
	write(t, dir, "go.mod", "module example.com/app\n\ngo 1.26.0\n")
	write(t, dir, "p.go", source)
	lint := g.linter(t, dir, os.Environ())
	if out, status := lint(); status != 1 { // this fills the cache with findings that have no fixes
		t.Fatalf("before the fix: status %d\n%s", status, out)
	}
	out, status := lint("--fix")
	fixed, err := os.ReadFile(filepath.Join(dir, "p.go"))
	must(t, err)
	if status != 0 || string(fixed) != strings.ReplaceAll(source, "time.After(", "clk.After(") {
		t.Errorf("status %d\n%s\n%s", status, out, fixed)
	}
}
