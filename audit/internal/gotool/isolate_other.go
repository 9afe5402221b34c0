//go:build !linux

package gotool

import "os/exec"

// isolate leaves a command in the terminal's process group, which Ctrl-C reaches.
func isolate(*exec.Cmd) {}
