//go:build integration

package integration

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
)

// A step of a tutorial is a command, with the output that the page shows for it.
type step struct{ command, output string }

var tutorialBlock = regexp.MustCompile("(?s)```(console|yaml)\n(.*?)```")

// stepsOf reads the console blocks of a page, and its files, each of which has its name in its first line.
func stepsOf(page string) (steps []step) {
	for _, block := range tutorialBlock.FindAllStringSubmatch(page, -1) {
		if block[1] == "yaml" {
			name, _, _ := strings.Cut(strings.TrimPrefix(block[2], "# "), "\n")
			steps = append(steps, step{command: fmt.Sprintf("cat > %s <<'END'\n%sEND\n", name, block[2])})
			continue
		}
		for line := range strings.Lines(block[2]) {
			if command, ok := strings.CutPrefix(line, "$ "); ok {
				steps = append(steps, step{command: command})
			} else {
				steps[len(steps)-1].output += line
			}
		}
	}
	return steps
}

// Each tutorial is run in one shell, from the top of the checkout, and must print what it shows.
func TestTutorials(t *testing.T) {
	for _, name := range []string{"audit", "loss", "outage"} {
		t.Run(name, func(t *testing.T) {
			steps := stepsOf(string(orFatal(os.ReadFile("../docs/tutorials/" + name + ".md"))(t)))
			outputs := runSteps(t, steps)
			for i, s := range steps {
				pattern := strings.ReplaceAll(regexp.QuoteMeta(strings.TrimSpace(s.output)), "…", ".*")
				if !regexp.MustCompile("(?s)^" + pattern + "$").MatchString(strings.TrimSpace(outputs[i])) {
					t.Fatalf("for %s the page shows\n%s\nbut it prints\n%s", s.command, s.output, outputs[i])
				}
			}
		})
	}
}

// runSteps returns the output of each step.
func runSteps(t *testing.T, steps []step) []string {
	t.Helper()
	const mark = "=== end of a step"
	var script strings.Builder
	for _, s := range steps {
		fmt.Fprintf(&script, "%secho '%s'\n", s.command, mark)
	}
	log := orFatal(os.Create(filepath.Join(t.TempDir(), "log")))(t)
	defer log.Close()
	shell := exec.CommandContext(t.Context(), "sh", "-c", script.String())
	shell.Dir, shell.Stdout, shell.Stderr = "..", log, log
	shell.Env = append(shell.Environ(), "TMPDIR="+t.TempDir(), "GORACE=atexit_sleep_ms=0",
		"PATH="+filepath.Dir(orFatal(binary())(t))+string(filepath.ListSeparator)+os.Getenv("PATH"))
	shell.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	err := shell.Run()
	if shell.Process != nil {
		_ = syscall.Kill(-shell.Process.Pid, syscall.SIGKILL) // nothing is left unless a step has failed
	}
	printed := string(orFatal(os.ReadFile(log.Name()))(t))
	if err != nil {
		t.Fatalf("%v\n%s", err, printed)
	}
	return strings.Split(printed, mark)
}
