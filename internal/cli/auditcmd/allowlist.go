package auditcmd

import (
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/bridgectl/bridgectl/analyzers/allowlist"
	"github.com/bridgectl/bridgectl/audit"
	"github.com/bridgectl/bridgectl/internal/atomicfile"
	"github.com/bridgectl/bridgectl/internal/cli/app"
)

func newAllowlist() *cobra.Command {
	return app.Group("allowlist", "Edit the lists of waits that the audit lets pass", newBaseline(), newAdd(), newPrune())
}

func newBaseline() *cobra.Command {
	return editsLists((*audit.Result).Baseline, &cobra.Command{
		Use:   "baseline [PATH...]",
		Short: "Allow every current finding, so that only new ones fail the audit",
		Long: `Baseline adds an entry for every line that has a finding, under the class
BASELINE so that nobody takes it for a reviewed one. It creates missing lists.`,
		Example: `  bridgectl allowlist baseline
  bridgectl allowlist baseline --only tests ./internal/...`,
	})
}

func newPrune() *cobra.Command {
	return editsLists((*audit.Result).Prune, &cobra.Command{
		Use:   "prune [PATH...]",
		Short: "Remove stale entries, and bring the others up to date",
		Long: `Prune removes stale entries, refreshes line numbers, and completes entries that
hold only a call's first line. It leaves alone the entries for other paths.`,
		Example: "  bridgectl allowlist prune",
	})
}

// editsLists makes cmd audit its paths, and save what edit makes of the result.
func editsLists(edit func(*audit.Result) ([]audit.ListChange, error), cmd *cobra.Command) *cobra.Command {
	var s scope
	s.register(cmd)
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		result, err := audit.Run(s.options(paths))
		if err != nil {
			return err
		}
		changes, err := edit(result)
		if err != nil {
			return err
		}
		return saveLists(cmd.OutOrStdout(), changes)
	}
	return cmd
}

func newAdd() *cobra.Command {
	var j allowlist.Justification
	cmd := &cobra.Command{
		Use:     "add FILE:LINE --class CLASS --reason REASON",
		Short:   "Allow the finding on one line, or justify its entry anew",
		Example: `  bridgectl allowlist add drivers/relay.go:41 --class ESSENTIAL --reason "the relay gives no signal"`,
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			file, line, err := parsePosition(args[0])
			if err != nil {
				return err
			}
			changes, err := audit.Allow(file, line, j)
			if err != nil {
				return err
			}
			return saveLists(cmd.OutOrStdout(), changes)
		},
	}
	cmd.Flags().StringVar(&j.Class, "class", "", "the wait's `CLASS`: an upper-case word, such as REPLACEABLE, DEADLINE or ESSENTIAL")
	cmd.Flags().StringVar(&j.Reason, "reason", "", "the `REASON` why the wait stays, on one line")
	cobra.CheckErr(cmd.MarkFlagRequired("class"))
	cobra.CheckErr(cmd.MarkFlagRequired("reason"))
	return cmd
}

// fileAndLine also matches a position as the audit prints it, with a column.
var fileAndLine = regexp.MustCompile(`^(.+?):(\d{1,9})(?::\d+)?:?$`)

func parsePosition(arg string) (file string, line int, err error) {
	m := fileAndLine.FindStringSubmatch(arg)
	if m == nil {
		return "", 0, fmt.Errorf("%q is not FILE:LINE, such as relay.go:41", arg)
	}
	line, err = strconv.Atoi(m[2])
	return m[1], line, err
}

func saveLists(stdout io.Writer, changes []audit.ListChange) error {
	if len(changes) == 0 {
		_, err := fmt.Fprintln(stdout, "Nothing to change.")
		return err
	}
	files, local := map[string][]byte{}, localPaths("")
	var report strings.Builder
	for _, c := range changes {
		files[c.Path] = c.Data
		fmt.Fprintf(&report, "%s: %s\n", app.Printable(local(c.Path)), describeChange(c))
	}
	if err := atomicfile.WriteAll(files); err != nil {
		return err
	}
	_, err := io.WriteString(stdout, report.String())
	return err
}

func describeChange(c audit.ListChange) string {
	var parts []string
	count := func(n int, verb string) {
		if n > 0 {
			parts = append(parts, app.Count(n, "entry")+" "+verb)
		}
	}
	count(c.Added, "added")
	count(c.Justified, "justified")
	count(c.Removed, "removed")
	count(c.Refreshed, "refreshed")
	if parts == nil {
		return "created"
	}
	return strings.Join(parts, ", ")
}
