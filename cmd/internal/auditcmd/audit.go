package auditcmd

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/bridgectl/bridgectl/analyzers/policy"
	"github.com/bridgectl/bridgectl/audit"
	"github.com/bridgectl/bridgectl/audit/measure"
	"github.com/bridgectl/bridgectl/cmd/internal/app"
	"github.com/bridgectl/bridgectl/internal/flagvalue"
)

type auditOptions struct {
	scope
	format            string
	rules             []string
	fix, diff, report bool
	measure           bool
}

// scope is the part of the tree that a command works on.
type scope struct {
	only string
}

func (s *scope) register(cmd *cobra.Command) {
	flagvalue.Choice(cmd.Flags(), &s.only, "only", "leave out the other kind of file, and its allowlist", "production", "tests")
}

func (s *scope) options(paths []string) audit.Options {
	// Syntax trees die young and the live heap is tiny, so by default the
	// collector would run a dozen times.
	debug.SetGCPercent(175)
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
  bridgectl audit --rule uncancellable-wait
  bridgectl audit --format json
  bridgectl audit --report
  bridgectl audit --fix --diff`,
		RunE: func(cmd *cobra.Command, paths []string) error {
			return runAudit(cmd.Context(), cmd.OutOrStdout(), cmd.ErrOrStderr(), opts, paths)
		},
	}
	opts.register(cmd)
	flagvalue.Choice(cmd.Flags(), &opts.format, "format", "how to print the result", "text", "json", "sarif", "github")
	cmd.Flags().StringSliceVar(&opts.rules, "rule", nil, "show only the findings of the rule `NAME`, or with \"stale\" the stale entries (repeatable)")
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("rule", cobra.FixedCompletions(audit.RuleNames(), cobra.ShellCompDirectiveNoFileComp)))
	cmd.Flags().BoolVar(&opts.report, "report", false, "print the timing debt, allowed entries included, in place of the findings")
	cmd.Flags().BoolVar(&opts.measure, "measure", false, "with --report, run the tests once, and show what each sleep in them cost")
	cmd.Flags().BoolVar(&opts.fix, "fix", false, "move waits onto a Clock, and make them cancellable")
	cmd.Flags().BoolVar(&opts.diff, "diff", false, "print what --fix would change, and write nothing")
	cmd.MarkFlagsMutuallyExclusive("diff", "format")
	return cmd
}

func runAudit(ctx context.Context, stdout, stderr io.Writer, opts auditOptions, paths []string) error {
	if err := opts.check(); err != nil {
		return err
	}
	run := opts.options(paths)
	run.Measure = opts.report
	run.Rules = opts.rules
	result, err := audit.Run(run)
	if err != nil {
		return err
	}
	switch {
	case opts.diff:
		return cmp.Or(printDiff(stdout, stderr, result), verdict(result))
	case opts.fix:
		if result, err = applyFixes(stderr, result, run); err != nil {
			return err
		}
	}
	var costs *measure.Costs
	if opts.measure {
		if costs, err = measureSleeps(ctx, stderr, result); err != nil {
			return err
		}
	}
	out := bufio.NewWriter(stdout)
	if err := opts.print(out, result, costs); err != nil {
		return err
	}
	if err := out.Flush(); err != nil {
		return err
	}
	return verdict(result)
}

func (o auditOptions) check() error {
	switch {
	case o.measure && !o.report:
		return errors.New("--measure goes with --report")
	case o.report && o.diff:
		return errors.New("--report and --diff each replace the findings: use one of them")
	case o.report && o.format != "text" && o.format != "json":
		return fmt.Errorf("--report has no %s form: use --format text or json", o.format)
	}
	return nil
}

func (o auditOptions) print(w *bufio.Writer, r *audit.Result, costs *measure.Costs) error {
	switch {
	case o.report && o.format == "json":
		return printJSONReport(w, r, costs)
	case o.report:
		printReport(w, r, costs)
	case o.format == "json":
		return printJSON(w, r)
	case o.format == "sarif":
		return printSARIF(w, r)
	case o.format == "github":
		printGitHub(w, r)
	default:
		printText(w, r)
	}
	return nil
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
