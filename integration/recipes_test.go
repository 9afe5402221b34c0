//go:build integration

package integration

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

const (
	sleeper      = "package p\n\nimport \"time\"\n\nfunc F() {\n\ttime.Sleep(1)\n}\n"
	sleeperEntry = "p.go:6:time.Sleep(1)\n"
)

// Each recipe fails on a sleep, and passes once the sleep is allowed.
func TestRecipes(t *testing.T) {
	tool := recipe(t, "go tool")
	for _, tc := range []struct{ name, program, setup, script string }{
		{"Makefile", "make", "", "make audit-timings audit-test-timings"},
		{"go tool", "go", tool[0], tool[1]},
		{"go vet", "go", "", recipe(t, "go vet")[0]},
	} {
		t.Run(tc.name, func(t *testing.T) {
			need(t, tc.program)
			checkout, err := filepath.Abs("..")
			must(t, err)
			dir := filepath.Join(t.TempDir(), "app")
			write(t, dir, "go.mod", "module example.com/app\n\ngo 1.26.0\n")
			write(t, dir, "p.go", sleeper)
			write(t, dir, "p_test.go", "package p\n")
			write(t, dir, "Makefile", recipe(t, "Makefile")[0])
			must(t, os.Symlink(checkout, filepath.Join(dir, "..", "bridgectl")))
			shell := func(script string) (string, int) { return runIn(t, dir, nil, need(t, "sh"), "-ec", script) }

			if out, status := shell(tc.setup); status != 0 {
				t.Fatalf("setting up: status %d\n%s", status, out)
			}
			if out, status := shell(tc.script); status == 0 || !strings.Contains(out, "p.go:6:2: raw-wait") {
				t.Errorf("with a sleep: status %d\n%s", status, out)
			}
			write(t, dir, "audit/timing-allowlist.txt", sleeperEntry)
			if out, status := shell(tc.script); status != 0 {
				t.Errorf("with the sleep allowed: status %d\n%s", status, out)
			}
		})
	}
}

// recipe returns the code blocks under a heading of docs/ci.md.
func recipe(t *testing.T, heading string) (blocks []string) {
	t.Helper()
	page, err := os.ReadFile("../docs/ci.md")
	must(t, err)
	_, section, _ := strings.Cut(string(page), "\n## "+heading+"\n")
	section, _, _ = strings.Cut(section, "\n## ")
	for _, m := range regexp.MustCompile("(?s)```\\w+\n(.*?)```").FindAllStringSubmatch(section, -1) {
		blocks = append(blocks, m[1])
	}
	if len(blocks) == 0 {
		t.Fatalf("docs/ci.md has no code under %q", heading)
	}
	return blocks
}

// runIn returns a program's output and exit status. A nil env is the test's own.
func runIn(t *testing.T, dir string, env []string, program string, args ...string) (string, int) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Dir, cmd.Env = dir, env
	out, err := cmd.CombinedOutput()
	if _, exited := errors.AsType[*exec.ExitError](err); !exited {
		must(t, err)
	}
	return string(out), cmd.ProcessState.ExitCode()
}

func write(t *testing.T, dir, name, text string) {
	t.Helper()
	name = filepath.Join(dir, name)
	must(t, os.MkdirAll(filepath.Dir(name), 0o750))
	must(t, os.WriteFile(name, []byte(text), 0o600))
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
