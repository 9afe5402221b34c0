package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

var transcript = regexp.MustCompile("(?s)```console\n(.*?)```")

// Each console block of the README is run from the top of the checkout, and
// must print what the README shows.
func TestReadmeTranscripts(t *testing.T) {
	readme, err := os.ReadFile("../../README.md")
	if err != nil {
		t.Fatal(err)
	}
	blocks := transcript.FindAllStringSubmatch(string(readme), -1)
	if len(blocks) == 0 {
		t.Fatal("the README has no transcript")
	}
	for _, block := range blocks {
		var got strings.Builder
		dir := "../.."
		for line := range strings.Lines(block[1]) {
			command, ok := strings.CutPrefix(line, "$ ")
			if !ok {
				continue
			}
			got.WriteString(line)
			argv := strings.Fields(command)
			if argv[0] == "cd" {
				dir = filepath.Join(dir, argv[1])
				continue
			}
			cmd := exec.CommandContext(t.Context(), argv[0], argv[1:]...)
			cmd.Dir, cmd.Stdout, cmd.Stderr = dir, &got, &got
			err := cmd.Run()
			if cmd.ProcessState == nil {
				t.Fatal(err)
			}
		}
		if got.String() != block[1] {
			t.Errorf("the README shows\n%s\nbut the commands print\n%s", block[1], &got)
		}
	}
}
