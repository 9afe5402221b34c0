//go:build !unix

package gotool

import "os/exec"

// isolate leaves a command with the console, where Ctrl-C reaches it.
func isolate(*exec.Cmd) (end func(), err error) { return func() {}, nil }
