package testcmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/bridgectl/bridgectl/bridgetest/explore"
	"github.com/bridgectl/bridgectl/bridgetest/plan"
	"github.com/bridgectl/bridgectl/clock"
	"github.com/bridgectl/bridgectl/cmd/internal/app"
	"github.com/bridgectl/bridgectl/internal/display"
	"github.com/bridgectl/bridgectl/testcontent"
	"github.com/bridgectl/bridgectl/testcontent/report"
)

// An exploring holds the flags that make a test an exploration.
type exploring struct {
	duration time.Duration
	seed     uint64
}

func (e *exploring) register(cmd *cobra.Command) {
	durationFlag(cmd, &e.duration, "explore", "try faults on the scenario for so long, and shrink the first run that fails")
	cmd.Flags().Uint64Var(&e.seed, "seed", 0, "draw the schedules of --explore from the number `N` (default: a random one)")
}

// asked reports whether the command is an exploration, or a mistaken attempt at one.
func (*exploring) asked(cmd *cobra.Command) bool {
	return cmd.Flags().Changed("explore") || cmd.Flags().Changed("seed")
}

// mostSeeds keeps a seed short enough to type.
const mostSeeds = 1_000_000

func (o *testOptions) explore(ctx context.Context, cmd *cobra.Command) error {
	switch {
	case o.exploring.duration == 0:
		return errors.New("--seed needs --explore")
	case o.Scenario == "":
		return errors.New("--explore needs a scenario, whose processes, links and receivers it breaks")
	case !cmd.Flags().Changed("seed"):
		o.exploring.seed = rand.Uint64N(mostSeeds)
	}
	e := explore.Exploration{
		Scenario: o.Scenario, Self: o.Self, Duration: o.exploring.duration, Seed: o.exploring.seed,
		Clock: clock.Real{}, Notes: cmd.ErrOrStderr(),
	}
	err := cmd.Flags().ParseAll(app.Args(ctx), func(f *pflag.Flag, value string) error {
		if !slices.Contains([]string{"explore", "seed", "out"}, f.Name) {
			e.Flags = append(e.Flags, explore.Flag{Name: f.Name, Value: value})
		}
		return nil
	})
	if err != nil {
		return err
	}
	work, err := plan.NewWork(o.out)
	if err != nil {
		return err
	}
	held, release := holdSignals(ctx)
	result, err := e.Run(held, work)
	release()
	if left, _ := os.ReadDir(string(work)); len(left) == 0 && o.out == "" {
		err = errors.Join(err, os.Remove(string(work)))
	} else if len(left) > 0 && err != nil {
		cmd.PrintErrln("The dumps and logs are in", display.Printable(string(work)))
	}
	if err != nil {
		return plainly(err)
	}
	return printExploration(cmd, result)
}

// printExploration writes the report of the run that decided, and the summary. Beside
// a report for programs, the summary goes to standard error.
func printExploration(cmd *cobra.Command, r *explore.Result) error {
	out, summary := cmd.OutOrStdout(), cmd.ErrOrStderr()
	isText := r.Format == report.Text
	if isText {
		summary = out
	}
	// A report that passes must not stand for an exploration that does not.
	if r.Reports != nil && r.Reports.Verdict() == r.Verdict && (r.Finding != nil || !isText) {
		if err := r.Format.Write(out, r.Reports...); err != nil {
			return err
		}
		fmt.Fprintln(summary)
	}
	err := r.WriteSummary(summary)
	if r.Finding != nil {
		cmd.PrintErrf("\nTo run it again:\n  %s\n", shellLine([]string{"bridgectl", "test", r.Finding.Scenario}))
	}
	switch r.Verdict {
	case testcontent.Pass:
		return err
	case testcontent.Fail:
		return cmp.Or(err, app.ErrFailed)
	}
	return cmp.Or(err, app.ErrUnsure)
}
