package fix_test

import (
	"go/format"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/aymanbagabas/go-udiff"
	"golang.org/x/tools/txtar"

	"github.com/bridgectl/bridgectl/audit"
	"github.com/bridgectl/bridgectl/audit/fix"
)

// In an archive, a line that starts with "-" is only in the file before the
// fix, and one that starts with "+" only after it.
func TestFixtures(t *testing.T) {
	for name, c := range map[string]struct{ archive, newline, clock string }{
		"LF":              {"fixes", "\n", ""},
		"CRLF":            {"fixes", "\r\n", ""},
		"own Clock":       {"moves", "\n", "internal/clock"},
		"own Clock, CRLF": {"moves", "\r\n", "internal/clock"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			archive, err := txtar.ParseFile("testdata/" + c.archive + ".txtar")
			if err != nil {
				t.Fatal(err)
			}
			dir, newline := t.TempDir(), c.newline
			for _, f := range archive.Files {
				write(t, filepath.Join(dir, f.Name), side(f.Data, '-', newline))
			}
			if c.clock != "" {
				initClock(t, filepath.Join(dir, c.clock))
			}
			fixAndBuild(t, dir)
			for _, f := range archive.Files {
				got, err := os.ReadFile(filepath.Join(dir, f.Name))
				if err != nil {
					t.Fatal(err)
				}
				if diff := udiff.Unified("want", f.Name, side(f.Data, '+', newline), string(got)); diff != "" {
					t.Error(diff)
				}
				if formatted, err := format.Source(got); newline == "\n" && err == nil && string(formatted) != string(got) && strings.HasSuffix(f.Name, ".go") {
					t.Errorf("%s is not formatted", f.Name)
				}
			}
			if again := fixAndBuild(t, dir); again != 0 {
				t.Errorf("a second run made %d fixes", again)
			}
		})
	}
}

func TestPackageThatDoesNotBuildIsSkipped(t *testing.T) {
	dir := t.TempDir()
	write(t, filepath.Join(dir, "go.mod"), "module m\n")
	const broken = "import \"time\"\nfunc f(c Clock) { <-time.After(1) }\n"
	write(t, filepath.Join(dir, "a", "a.go"), "package a\n"+broken)
	write(t, filepath.Join(dir, "b", "b.go"), "package b\n"+strings.ReplaceAll(broken, "c Clock", "c int")+"var _ = missing\n")

	// Package b can have no Clock in scope, so it is not even loaded.
	plan := fix.New(run(t, dir))
	if len(plan.Changes) != 0 || len(plan.Skipped) != 1 || !strings.Contains(plan.Skipped[0].Error(), "undefined: Clock") {
		t.Errorf("got %+v, want only package a skipped", plan)
	}
}

func TestLargeTestsAreLoadedOnlyForAFix(t *testing.T) {
	for param, fixes := range map[string]int{"time.Duration": 0, "context.Context": 1} {
		dir := t.TempDir()
		write(t, filepath.Join(dir, "go.mod"), "module m\n")
		write(t, filepath.Join(dir, "a.go"), "package m\nimport (\"context\"; \"time\")\nvar _ context.Context\nfunc f(p "+param+") error {\ntime.Sleep(1)\nreturn nil\n}\n")
		write(t, filepath.Join(dir, "a_test.go"), "package m\n//"+strings.Repeat(" ", 2<<20))

		packages := 0
		plan := fix.New(run(t, dir), func(doing string) { packages += strings.Count(doing, "fixing package") })
		if len(plan.Changes) != fixes || packages != fixes || len(plan.Left) != 1 {
			t.Errorf("with a %s: got %d changes, %d packages with tests and %d left", param, len(plan.Changes), packages, len(plan.Left))
		}
	}
}

func TestByteOrderMarkStaysOnAFormattedFile(t *testing.T) {
	dir := t.TempDir()
	write(t, filepath.Join(dir, "go.mod"), "module m\n")
	write(t, filepath.Join(dir, "a.go"), "\ufeffpackage m\n\nimport \"time\"\n\ntype s struct{ n int }\n\nfunc (x s) f() <-chan time.Time { return time.After(time.Second) }\n")
	initClock(t, filepath.Join(dir, "clock"))

	changes := fix.New(run(t, dir)).Changes
	if len(changes) != 1 {
		t.Fatalf("got %d changes, want 1", len(changes))
	}
	got := string(changes[0].New)
	if !strings.HasPrefix(got, "\ufeffpackage m") || !strings.Contains(got, "\tn     int\n\tclock clock.OrReal\n") {
		t.Errorf("got\n%s", got)
	}
}

func TestSelectWithACaseOnItsFirstLineIsLeft(t *testing.T) {
	dir := t.TempDir()
	write(t, filepath.Join(dir, "go.mod"), "module m\n")
	write(t, filepath.Join(dir, "a.go"), `package m
import ("context"; "time")
func f(ctx context.Context, t, u *time.Timer) error {
	select { case <-t.C:
		println()
	case <-u.C:
	}
	return nil
}
`)
	plan := fix.New(run(t, dir))
	if len(plan.Changes) != 0 || len(plan.Left) != 1 {
		t.Errorf("got %d changes and %d left, want 0 and 1", len(plan.Changes), len(plan.Left))
	}
}

func TestEachFindingThatIsLeftHasItsReason(t *testing.T) {
	archive, err := txtar.ParseFile("testdata/moves.txtar")
	if err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	for _, f := range archive.Files {
		write(t, filepath.Join(dir, f.Name), side(f.Data, '-', "\n"))
	}
	initClock(t, filepath.Join(dir, "internal/clock"))
	left := fix.New(run(t, dir)).Left
	for _, f := range left {
		_, want, marked := strings.Cut(f.Text, "// left: ")
		if !marked || !strings.Contains(string(f.Why), want) {
			t.Errorf("%s:%d is left, since %s", f.File, f.Line, f.Why)
		}
	}
	marks := 0
	for _, f := range archive.Files {
		marks += strings.Count(side(f.Data, '-', "\n"), "// left: ")
	}
	if len(left) != marks {
		t.Errorf("%d findings are left, want %d", len(left), marks)
	}
}

func initClock(t *testing.T, folder string) {
	t.Helper()
	files, err := fix.ClockFiles(folder)
	if err != nil {
		t.Fatal(err)
	}
	for path, text := range files {
		write(t, path, string(text))
	}
}

func side(data []byte, mark byte, newline string) string {
	var b strings.Builder
	for line := range strings.Lines(string(data)) {
		if line[0] == mark {
			b.WriteString(line[1:])
		} else if line[0] != '-' && line[0] != '+' {
			b.WriteString(line)
		}
	}
	return strings.ReplaceAll(b.String(), "\n", newline)
}

func run(t *testing.T, dir string) *audit.Result {
	t.Helper()
	result, err := audit.Run(audit.Options{Paths: []string{dir}})
	if err != nil {
		t.Fatal(err)
	}
	return result
}

// fixAndBuild applies the fixes, compiles the result, and counts the fixes.
func fixAndBuild(t *testing.T, dir string) (fixes int) {
	t.Helper()
	plan := fix.New(run(t, dir))
	for _, err := range plan.Skipped {
		t.Error(err)
	}
	lists, err := plan.Lists()
	if err != nil {
		t.Fatal(err)
	}
	for _, l := range lists {
		write(t, l.Path, string(l.Data))
	}
	for _, c := range plan.Changes {
		write(t, c.Path, string(c.New))
		fixes += c.Fixes
	}
	build := exec.CommandContext(t.Context(), "go", "test", "-vet=off", "-run=^$", "./...")
	build.Dir = dir
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	return fixes
}

func write(t *testing.T, path, text string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o750); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}
