//go:build integration

package integration

import (
	"go/build"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/bridgectl/bridgectl/audit"
)

// Every statement in the standard library that is plainly a sleep is found.
func TestAuditFindsTheSleepsThatRipgrepFinds(t *testing.T) {
	src := filepath.Join(build.Default.GOROOT, "src")
	result, err := audit.Run(audit.Options{Paths: []string{src}})
	if err != nil {
		t.Fatal(err)
	}
	if err := result.Sure(); err != nil {
		t.Fatal(err)
	}
	found := map[string]bool{}
	for _, f := range result.Findings {
		found[filepath.Join(result.Root, f.File)+":"+strconv.Itoa(f.Line)] = true
	}

	// Tests are left out, since a sleep in a synctest bubble is fine.
	out, err := exec.Command(need(t, "rg"), "-n", "--no-ignore", "-t", "go", "-g", "!{vendor,testdata,_*,*_test.go}",
		`^\s*time\.Sleep\(`, result.Root).Output()
	if err != nil {
		t.Fatal(err)
	}
	sleeps := regexp.MustCompile(`(?m)^.+?:\d+`).FindAllString(string(out), -1)
	if len(sleeps) < 10 {
		t.Fatalf("ripgrep found only these sleeps:\n%s", strings.Join(sleeps, "\n"))
	}
	for _, position := range sleeps {
		if !found[position] {
			t.Errorf("no finding at %s", position)
		}
	}
}
