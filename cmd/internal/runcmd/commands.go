// Package runcmd holds the commands of the route runtime.
package runcmd

import (
	"errors"
	"fmt"
	"log/slog"
	"strings"

	"github.com/spf13/cobra"

	"github.com/bridgectl/bridgectl/cmd/internal/app"
	"github.com/bridgectl/bridgectl/internal/display"
	"github.com/bridgectl/bridgectl/internal/yamlfile"
	"github.com/bridgectl/bridgectl/runtime/routefile"
	"github.com/bridgectl/bridgectl/transport"
)

// Commands returns run, validate, dlq, outbox, wait and status.
func Commands() []*cobra.Command {
	return []*cobra.Command{newRun(), newValidate(), newDLQ(), newOutbox(), newWait(), newStatus()}
}

// routes says where a command's routes come from: a file, or two flags.
type routes struct {
	single routefile.Single
}

func (r *routes) register(cmd *cobra.Command) {
	cmd.Flags().StringVar(&r.single.From, "from", "", "the source `URL` of a single route, in place of a file")
	cmd.Flags().StringArrayVar(&r.single.To, "to", nil, "a target `URL` of the route that --from starts (repeatable)")
	cmd.Flags().StringVar(&r.single.ID, "id", "", "the `ID` of the route that --from starts (default: derived from its URLs)")
	cmd.PreRunE = func(cmd *cobra.Command, _ []string) error {
		if cmd.Flags().Changed("from") != cmd.Flags().Changed("to") {
			return errors.New("give both --from and --to")
		}
		if cmd.Flags().Changed("id") && r.single.ID == "" {
			return errors.New("--id must not be empty")
		}
		if r.single.From == "" && (r.single.ID != "" || r.single.Fresh) {
			return errors.New("--id and --fresh go with --from and --to; a route file has the keys id and position")
		}
		return nil
	}
}

func (r *routes) load(path string, opts transport.Options) (*routefile.File, error) {
	switch {
	case (path == "") == (r.single.From == ""):
		return nil, errors.New("give either a route file, or --from and --to")
	case path != "":
		return routefile.Load(path, opts)
	}
	return routefile.FromURLs(r.single, opts)
}

func first(args []string) string {
	if len(args) == 0 {
		return ""
	}
	return args[0]
}

func newValidate() *cobra.Command {
	return &cobra.Command{
		Use:   "validate FILE",
		Short: "Check a route file without connecting to anything",
		Long: `Validate names the line of every fault in a route file.

Exit status: 0 valid, 1 not valid, 2 could not be read.`,
		Example: "  bridgectl validate routes.yaml",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			data, err := yamlfile.Read(args[0])
			if err != nil {
				return err
			}
			file, err := routefile.Parse(args[0], data, transport.Options{Logger: slog.New(slog.DiscardHandler)})
			if err != nil {
				for line := range strings.SplitSeq(err.Error(), "\n") {
					cmd.PrintErrln(display.Printable(line))
				}
				return app.ErrFailed
			}
			_, err = fmt.Fprintf(cmd.OutOrStdout(), "%s is valid: %s\n", display.Printable(args[0]), display.Count(len(file.Routes), "route"))
			return err
		},
	}
}
