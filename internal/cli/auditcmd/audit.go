package auditcmd

import (
	"bufio"
	"io"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/bridgectl/bridgectl/audit"
	"github.com/bridgectl/bridgectl/audit/policy"
	"github.com/bridgectl/bridgectl/internal/cli/app"
)

type auditOptions struct {
	scope
	format string
}

// scope is the part of the tree that a command works on.
type scope struct {
	only string
}

func (s *scope) register(cmd *cobra.Command) {
	app.Choice(cmd, &s.only, "only", "leave out the other kind of file, and its allowlist", "production", "tests")
}

func (s *scope) options(paths []string) audit.Options {
	// Syntax trees die young and the live heap is tiny, so by default the
	// collector would run a dozen times.
	debug.SetGCPercent(300)
	return audit.Options{Paths: paths, Only: map[string]policy.Kind{"production": policy.Production, "tests": policy.Test}[s.only]}
}

func newAudit() *cobra.Command {
	opts := auditOptions{format: "text"}
	cmd := &cobra.Command{
		Use:   "audit [PATH...]",
		Short: "Find waits that bypass the Clock or cannot be cancelled, and sleeps in tests",
		Long: `Audit reads every Go file below the paths, whatever its build tags or module.

Exit status: 0 clean, 1 findings or stale allowlist entries, 2 could not run or
could not be sure.`,
		Example: `  bridgectl audit
  bridgectl audit --only tests ./internal/...
  bridgectl audit --format json`,
		RunE: func(cmd *cobra.Command, paths []string) error { return runAudit(cmd.OutOrStdout(), opts, paths) },
	}
	opts.register(cmd)
	app.Choice(cmd, &opts.format, "format", "how to print the result", "text", "json")
	return cmd
}

func runAudit(stdout io.Writer, opts auditOptions, paths []string) error {
	result, err := audit.Run(opts.options(paths))
	if err != nil {
		return err
	}
	out := bufio.NewWriter(stdout)
	if opts.format == "json" {
		err = printJSON(out, result)
	} else {
		printText(out, result)
	}
	if err != nil {
		return err
	}
	if err := out.Flush(); err != nil {
		return err
	}
	return verdict(result)
}

// verdict is the same whatever the format.
func verdict(r *audit.Result) error {
	if err := r.Sure(); err != nil {
		return err
	}
	if len(r.Findings)+len(r.Stale) > 0 {
		return app.ErrFailed
	}
	return nil
}
