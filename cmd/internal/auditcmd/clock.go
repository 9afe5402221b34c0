package auditcmd

import (
	"fmt"
	"maps"
	"slices"

	"github.com/spf13/cobra"

	"github.com/bridgectl/bridgectl/audit/fix"
	"github.com/bridgectl/bridgectl/cmd/internal/app"
	"github.com/bridgectl/bridgectl/internal/atomicfile"
	"github.com/bridgectl/bridgectl/internal/display"
)

func newClock() *cobra.Command {
	return app.Group("clock", "Give a module a Clock of its own", &cobra.Command{
		Use:   "init FOLDER",
		Short: "Write a Clock and its fake into a folder of your module",
		Long: `Init writes a Clock with no dependencies into FOLDER, and its fake into FOLDER/clocktest.
It records the folder in audit/timing.yaml, so that "audit --fix" moves waits onto it.
It refuses a folder that has Go files. The fake needs Go 1.21.`,
		Example: "  bridgectl clock init internal/clock",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			files, err := fix.ClockFiles(args[0])
			if err != nil {
				return err
			}
			if err := atomicfile.WriteAll(files); err != nil {
				return err
			}
			local := localPaths("")
			for _, path := range slices.Sorted(maps.Keys(files)) {
				fmt.Fprintln(cmd.OutOrStdout(), "Wrote", display.Printable(local(path)))
			}
			return nil
		},
	})
}
