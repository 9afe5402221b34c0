package verifycmd

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/bridgectl/bridgectl/bridgetest/history"
	"github.com/bridgectl/bridgectl/testcontent"
)

// VerifyFolder judges the history that a test has written.
func VerifyFolder(ctx context.Context, folder history.Folder) (*testcontent.Report, error) {
	report, err := folder.Verify(ctx)
	return report, withHint(err)
}

func (c *command) runFolder(cmd *cobra.Command, folder history.Folder) (err error) {
	cmd.Flags().Visit(func(f *pflag.Flag) {
		if f.Name != "format" {
			err = fmt.Errorf("a test's folder holds the checks that were in force, so --%s does not go with it; to judge by others, name its %s and %s",
				f.Name, history.SentFile, history.ReceivedFile)
		}
	})
	if err != nil {
		return err
	}
	report, err := VerifyFolder(cmd.Context(), folder)
	if err != nil {
		return err
	}
	return c.Print(cmd.OutOrStdout(), report)
}
