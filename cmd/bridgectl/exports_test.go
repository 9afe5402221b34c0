package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

var (
	exportCommand = regexp.MustCompile(`(?m)^bridgectl (verify sent\.jsonl (\S+) +--tid-field.*)$`)
	shellWord     = regexp.MustCompile(`'[^']*'|\S+`)
	// fourthOrder matches its record, as an indented object or as a line.
	fourthOrder = regexp.MustCompile(`(?m)^ *\{\n[^{]*"o-4",\n(?s:.*?)^ *\},?\n|^.*o-4.*\n`)
)

// The manual has a command for each file of examples/exports. It must pass, and
// fail once an order is lost or changed.
func TestManualVerifiesEveryExport(t *testing.T) {
	const examples = "../../examples/exports"
	page, err := os.ReadFile("../../docs/dumps.md")
	if err != nil {
		t.Fatal(err)
	}
	commands := map[string][]string{}
	for _, m := range exportCommand.FindAllStringSubmatch(string(page), -1) {
		for _, word := range shellWord.FindAllString(m[1], -1) {
			commands[m[2]] = append(commands[m[2]], strings.Trim(word, "'"))
		}
	}
	files, err := os.ReadDir(examples)
	if err != nil {
		t.Fatal(err)
	}
	for _, file := range files {
		name := file.Name()
		if name == "sent.jsonl" {
			continue
		}
		t.Run(name, func(t *testing.T) {
			if commands[name] == nil {
				t.Fatal("the manual has no command for it")
			}
			dir := t.TempDir()
			if err := os.CopyFS(dir, os.DirFS(examples)); err != nil {
				t.Fatal(err)
			}
			want := func(text, verdict string) {
				t.Helper()
				if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
					t.Fatal(err)
				}
				cmd := exec.CommandContext(t.Context(), "bridgectl", commands[name]...)
				cmd.Dir = dir
				out, err := cmd.CombinedOutput()
				if !strings.HasPrefix(string(out), verdict+"\n") || (err == nil) != strings.HasPrefix(verdict, "PASS") {
					t.Errorf("want %s, got %v:\n%s", verdict, err, out)
				}
			}
			text, err := os.ReadFile(filepath.Join(dir, name))
			if err != nil {
				t.Fatal(err)
			}
			whole := string(text)
			if name == "app.log" {
				want(whole, "FAIL: 5 sent, 4 received (and 1 untagged, ignored), 1 missing")
				whole = strings.Replace(whole, "could not store, dropping", "received", 1)
			}
			want(whole, "PASS: 5 sent, 5 received")
			want(fourthOrder.ReplaceAllString(whole, ""), "FAIL: 5 sent, 4 received, 1 missing")
			want(strings.ReplaceAll(whole, "o-4", "o-9"), "FAIL: 5 sent, 5 received, 1 missing, 1 unexpected")
			if name != "ids.txt" {
				want(strings.Replace(whole, "14.5", "14.6", 1), "FAIL: 5 sent, 5 received, 1 corrupted")
			}
		})
	}
}
