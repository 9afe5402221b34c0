package testcmd

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/bridgectl/bridgectl/bridgetest/flags"
	"github.com/bridgectl/bridgectl/bridgetest/history"
	"github.com/bridgectl/bridgectl/cmd/internal/verifycmd"
)

// judge gives the verdict as verify would, from the folder alone.
func (o *testOptions) judge(ctx context.Context, cmd *cobra.Command, folder history.Folder) error {
	reports, err := folder.Verify(ctx)
	if err != nil {
		return flags.Hint(err)
	}
	verdict := verifycmd.Print(cmd.OutOrStdout(), o.Checks.Format, reports...)
	if verdict != nil {
		cmd.PrintErrf("\nTo repeat the verdict:\n  %s\n", shellLine([]string{"bridgectl", "verify", string(folder)}))
	}
	return verdict
}
