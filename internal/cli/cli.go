// Package cli assembles the commands of bridgectl.
package cli

import (
	"slices"

	"github.com/spf13/cobra"

	"github.com/bridgectl/bridgectl/internal/cli/auditcmd"
	"github.com/bridgectl/bridgectl/internal/cli/runcmd"
	"github.com/bridgectl/bridgectl/internal/cli/testcmd"
	"github.com/bridgectl/bridgectl/internal/cli/verifycmd"
)

// Main runs bridgectl and returns its exit status.
func Main() int {
	commands := slices.Concat([]*cobra.Command{verifycmd.New()}, testcmd.Commands(), runcmd.Commands())
	return auditcmd.Main("bridgectl", "Audit the timing of Go code, and test message bridges", commands...)
}
