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
	"github.com/bridgectl/bridgectl/cmd/internal/app"
	"github.com/bridgectl/bridgectl/internal/atomicfile"
	"github.com/bridgectl/bridgectl/internal/display"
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
		Short: "Remove stale entries, or move them to where their code has gone",
		Long: `Prune removes stale entries. One whose code now stands in another of the audited
files moves there, with its justification. An entry that holds one case of a
select gets all its cases. Every other entry stays as it is.`,
		Example: "  bridgectl allowlist prune",
	})
}

// editsLists makes cmd audit its paths, and save what edit makes of the result.
func editsLists(edit func(*audit.Result) ([]audit.ListChange, error), cmd *cobra.Command) *cobra.Command {
	var s scope
	s.register(cmd)
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		return saveLists(cmd.OutOrStdout(), func() ([]audit.ListChange, error) {
			result, err := audit.Run(s.options(paths))
			if err != nil {
				return nil, err
			}
			return edit(result)
		})
	}
	return cmd
}

func newAdd() *cobra.Command {
	var j allowlist.Justification
	cmd := &cobra.Command{
		Use:     "add FILE:LINE --class CLASS --reason REASON",
		Short:   "Allow the findings on one line, or justify their entries anew",
		Example: `  bridgectl allowlist add drivers/relay.go:41 --class ESSENTIAL --reason "the relay gives no signal"`,
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			file, line, err := parsePosition(args[0])
			if err != nil {
				return err
			}
			return saveLists(cmd.OutOrStdout(), func() ([]audit.ListChange, error) {
				return audit.Allow(file, line, j)
			})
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

// saveLists writes the changes that plan returns, and says what they were.
func saveLists(stdout io.Writer, plan func() ([]audit.ListChange, error)) error {
	changes, err := writeLocked(plan)
	if err != nil {
		return err
	}
	var report strings.Builder
	if len(changes) == 0 {
		report.WriteString("Nothing to change.\n")
	}
	local := localPaths("")
	for _, c := range changes {
		fmt.Fprintf(&report, "%s: %s\n", display.Printable(local(c.Path)), describeChange(c))
		for _, s := range c.Moved {
			move := fmt.Sprintf("%s -> %s:%d: %s", s.Path, s.MovedTo.File, s.MovedTo.Line, s.Code)
			fmt.Fprintf(&report, "  %s\n", display.Printable(move))
		}
	}
	_, err = io.WriteString(stdout, report.String())
	return err
}

// writeLocked keeps other edits out from before plan reads the lists until its
// changes are written.
func writeLocked(plan func() ([]audit.ListChange, error)) ([]audit.ListChange, error) {
	unlock, err := lockLists()
	if err != nil {
		return nil, err
	}
	defer unlock()

	changes, err := plan()
	if err != nil {
		return nil, err
	}
	files := map[string][]byte{}
	for _, c := range changes {
		files[c.Path] = c.Data
	}
	return changes, atomicfile.WriteAll(files)
}

func describeChange(c audit.ListChange) string {
	var parts []string
	count := func(n int, verb string) {
		if n > 0 {
			parts = append(parts, display.Count(n, "entry")+" "+verb)
		}
	}
	count(c.Added, "added")
	count(c.Justified, "justified")
	count(c.Removed, "removed")
	count(len(c.Moved), "moved")
	count(c.Completed, "completed")
	if parts == nil {
		return "created"
	}
	return strings.Join(parts, ", ")
}
