// Package cli assembles the commands of bridgectl.
package cli

import (
	"github.com/bridgectl/bridgectl/internal/cli/auditcmd"
	"github.com/bridgectl/bridgectl/internal/cli/runcmd"
	"github.com/bridgectl/bridgectl/internal/cli/testcmd"
	"github.com/bridgectl/bridgectl/internal/cli/verifycmd"
)

// Main runs bridgectl and returns its exit status.
func Main() int {
	commands := append(append(runcmd.Commands(), testcmd.Commands()...), verifycmd.New())
	return auditcmd.Main("bridgectl", "Audit the timing of Go code, and test message bridges", commands...)
}
