package main

import (
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"bridgectl": main, "zoobridge": zooBridgeMain})
}

// TestScripts runs testdata/script. The scripts have bridgectl and timingaudit
// on their PATH, and their full paths in $BRIDGECTL and $TIMINGAUDIT.
func TestScripts(t *testing.T) {
	bin := t.TempDir()
	goCommand(t, "build", "-o", bin, "../timingaudit")
	t.Setenv("PATH", bin+string(filepath.ListSeparator)+os.Getenv("PATH"))

	// The user's build cache spares go vet from compiling the standard library.
	var vars map[string]string
	if err := json.Unmarshal(goCommand(t, "env", "-json", "GOCACHE", "GOMODCACHE"), &vars); err != nil {
		t.Fatal(err)
	}
	vars["GOPROXY"] = "off"
	vars["GORACE"] = "atexit_sleep_ms=0"
	vars["PATH"] = os.Getenv("PATH")
	vars["BRIDGECTL"] = must(t, exec.LookPath, "bridgectl")
	vars["TIMINGAUDIT"] = must(t, exec.LookPath, "timingaudit")
	vars["REPO"] = must(t, filepath.Abs, "../..")

	testscript.Run(t, testscript.Params{
		Dir:                 "testdata/script",
		RequireExplicitExec: true,
		Cmds:                map[string]func(*testscript.TestScript, bool, []string){"status": status, "write": write},
		Condition: func(name string) (bool, error) {
			if name != "cgo" {
				return false, errors.New("unknown condition " + name)
			}
			out, err := exec.CommandContext(t.Context(), "go", "env", "CGO_ENABLED").Output()
			return string(out) == "1\n", err
		},
		Setup: func(env *testscript.Env) error {
			for name, value := range vars {
				env.Setenv(name, value)
			}
			env.Setenv("XDG_CACHE_HOME", t.TempDir()) // for the lock on the allowlists
			return nil
		},
	})
}

// status is "status N PROGRAM ARG...": like exec, but for one exact exit status.
func status(ts *testscript.TestScript, neg bool, args []string) {
	if neg || len(args) < 2 {
		ts.Fatalf("usage: status N PROGRAM ARG...")
	}
	got := 0
	err := ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		got, err = exit.ExitCode(), nil
	}
	ts.Check(err)
	if strconv.Itoa(got) != args[0] {
		ts.Fatalf("exit status %d, want %s", got, args[0])
	}
}

// write is "write FILE TEXT". Both take Go's escapes, for the bytes that an
// archive cannot show.
func write(ts *testscript.TestScript, neg bool, args []string) {
	if neg || len(args) != 2 {
		ts.Fatalf("usage: write FILE TEXT")
	}
	unescape := func(s string) string {
		s, err := strconv.Unquote(`"` + s + `"`)
		ts.Check(err)
		return s
	}
	name := ts.MkAbs(unescape(args[0]))
	ts.Check(os.MkdirAll(filepath.Dir(name), 0o750))
	ts.Check(os.WriteFile(name, []byte(unescape(args[1])), 0o600))
}

func goCommand(t *testing.T, args ...string) []byte {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "go", args...)
	cmd.Stderr = t.Output()
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v", cmd, err)
	}
	return out
}

func must(t *testing.T, resolve func(string) (string, error), name string) string {
	t.Helper()
	path, err := resolve(name)
	if err != nil {
		t.Fatal(err)
	}
	return path
}
