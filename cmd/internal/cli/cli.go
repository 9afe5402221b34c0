// Package cli assembles the commands of bridgectl.
package cli

import (
	"context"
	"slices"

	"github.com/spf13/cobra"

	"github.com/bridgectl/bridgectl/cmd/internal/app"
	"github.com/bridgectl/bridgectl/cmd/internal/auditcmd"
	"github.com/bridgectl/bridgectl/cmd/internal/runcmd"
	"github.com/bridgectl/bridgectl/cmd/internal/testcmd"
	"github.com/bridgectl/bridgectl/cmd/internal/verifycmd"
)

// Main runs bridgectl and returns its exit status.
func Main(ctx context.Context, call app.Call) int {
	commands := slices.Concat([]*cobra.Command{verifycmd.New()}, testcmd.Commands(), runcmd.Commands())
	return auditcmd.Main(ctx, call, "bridgectl", "Audit the timing of Go code, and test message bridges", commands...)
}
