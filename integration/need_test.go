//go:build integration

// Package integration tests bridgectl with real programs and servers.
package integration

import (
	"os"
	"os/exec"
	"testing"
)

// need returns the path of a program. Without it the test is skipped, except
// in CI, where nothing may be.
func need(t *testing.T, program string) string {
	t.Helper()
	if program == "nats-server" {
		return orFatal(natsServerProgram())(t)
	}
	path, err := exec.LookPath(program)
	if err != nil && os.Getenv("CI") == "true" {
		t.Fatal(err)
	} else if err != nil {
		t.Skip(err)
	}
	return path
}
