package auditcmd

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/bridgectl/bridgectl/analyzers/policy"
	"github.com/bridgectl/bridgectl/analyzers/timing"
)

func newExplain() *cobra.Command {
	var names []string
	for _, r := range timing.Rules() {
		names = append(names, r.Name)
	}
	return &cobra.Command{
		Use:       "explain [RULE]",
		Short:     "Give the reason for a rule, with a before and after",
		Example:   "  bridgectl explain uncancellable-wait",
		Args:      cobra.MaximumNArgs(1),
		ValidArgs: names,
		RunE: func(cmd *cobra.Command, args []string) error {
			text := "# Rules\n"
			for _, r := range timing.Rules() {
				text += "\n" + explain(r)
			}
			if len(args) == 1 {
				i := slices.Index(names, args[0])
				if i < 0 {
					return fmt.Errorf("unknown rule %q; the rules are %s", args[0], strings.Join(names, ", "))
				}
				text = explain(timing.Rules()[i])
			}
			_, err := io.WriteString(cmd.OutOrStdout(), text)
			return err
		},
	}
}

// explain writes a rule's documentation in Markdown that also reads well as it is.
func explain(r *timing.Rule) string {
	scope := "production code"
	if r.Applies == policy.Test {
		scope = "tests"
	}
	if r.OptIn {
		scope += ", if `enable` in `" + policy.ConfigFile + "` lists it"
	}
	return fmt.Sprintf("## %s\n\n%s\nIt applies to %s.\n\n%s\n\nBefore:\n\n```go\n%s\n```\n\nAfter:\n\n```go\n%s\n```\n",
		r.Name, r.Summary, scope, r.Why, r.Before, r.After)
}
