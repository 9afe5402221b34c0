package main

import (
	"os/exec"
	"regexp"
	"strings"
	"testing"
)

var (
	commandList      = regexp.MustCompile(`(?s)Available Commands:\n(.*?\n)\n`)
	lowerPlaceholder = regexp.MustCompile(`(?m)^ +--[a-z-]+ [a-z]+  `)
)

// TestHelp reads the help of every command but cobra's own two.
func TestHelp(t *testing.T) {
	if seen := checkHelp(t); seen < 20 {
		t.Errorf("found only %d commands", seen)
	}
}

// checkHelp checks a command and those below it, and returns how many there are.
func checkHelp(t *testing.T, path ...string) int {
	t.Helper()
	name := strings.TrimSpace("bridgectl " + strings.Join(path, " "))
	cmd := exec.CommandContext(t.Context(), "bridgectl", append([]string{"help"}, path...)...)
	cmd.Env = append(cmd.Environ(), "GORACE=atexit_sleep_ms=0")
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v", name, err)
	}
	help := string(out)
	if !strings.Contains(help, "\nExamples:\n  "+name) {
		t.Errorf("%s has no example:\n%s", name, help)
	}
	if flag := lowerPlaceholder.FindString(help); flag != "" {
		t.Errorf("%s: the placeholder of %s is not in upper case", name, strings.TrimSpace(flag))
	}
	seen := 1
	for _, list := range commandList.FindAllStringSubmatch(help, 1) {
		for line := range strings.Lines(list[1]) {
			if sub := strings.Fields(line)[0]; sub != "help" && sub != "completion" {
				seen += checkHelp(t, append(path, sub)...)
			}
		}
	}
	return seen
}
