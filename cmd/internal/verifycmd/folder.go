package verifycmd

import (
	"fmt"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/bridgectl/bridgectl/bridgetest/flags"
	"github.com/bridgectl/bridgectl/bridgetest/history"
)

func (c *command) runFolder(cmd *cobra.Command, folder history.Folder) (err error) {
	cmd.Flags().Visit(func(f *pflag.Flag) {
		if f.Name != "format" {
			err = fmt.Errorf("a test's folder holds the checks that were in force, so --%s does not go with it; to judge by others, name its %s and %s, or a branch's numbered one",
				f.Name, history.SentFile, history.ReceivedFile)
		}
	})
	if err != nil {
		return err
	}
	reports, err := folder.Verify(cmd.Context())
	if err != nil {
		return flags.Hint(err)
	}
	return Print(cmd.OutOrStdout(), c.Format, reports...)
}
