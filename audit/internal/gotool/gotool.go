// Package gotool runs the go command and test programs on changed copies of a user's
// files. The user's own stay as they are.
package gotool

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"time"
)

// Command returns a command that ends with ctx.
func Command(ctx context.Context, dir, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir = dir
	cmd.WaitDelay = time.Second // a child that a test left behind may hold its output open
	return cmd
}

// Run runs a [Command], and returns its output. The processes that it starts end with it.
func Run(cmd *exec.Cmd) (string, error) {
	end, err := isolate(cmd)
	if err != nil {
		return "", err
	}
	defer end()
	out, err := cmd.CombinedOutput()
	return string(out), err
}

// Overlay writes files, by the absolute path that each stands in for, into a folder
// below scratch, each as NUMBER-NAME, which is what the compiler calls it. It returns the flag that has the go command use them.
func Overlay(scratch string, files map[string][]byte) (flag string, err error) {
	dir, err := os.MkdirTemp(scratch, "overlay")
	if err != nil {
		return "", err
	}
	replace := map[string]string{}
	for path, text := range files {
		replace[path] = filepath.Join(dir, fmt.Sprint(len(replace), "-", filepath.Base(path)))
		if err := os.WriteFile(replace[path], text, 0o600); err != nil {
			return "", err
		}
	}
	index, err := json.Marshal(map[string]map[string]string{"Replace": replace})
	if err != nil {
		return "", err
	}
	path := filepath.Join(dir, "overlay.json")
	return "-overlay=" + path, os.WriteFile(path, index, 0o600)
}
