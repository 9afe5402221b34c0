package testcmd

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/bridgectl/bridgectl/bridgetest/history"
	"github.com/bridgectl/bridgectl/cmd/internal/verifycmd"
)

// judge gives the verdict as verify would, from the folder alone.
func (o *testOptions) judge(ctx context.Context, cmd *cobra.Command, folder history.Folder) error {
	report, err := verifycmd.VerifyFolder(ctx, folder)
	if err != nil {
		return err
	}
	verdict := o.verify.Print(cmd.OutOrStdout(), report)
	if verdict != nil {
		cmd.PrintErrf("\nTo repeat the verdict:\n  %s\n", shellLine([]string{"bridgectl", "verify", string(folder)}))
	}
	return verdict
}
