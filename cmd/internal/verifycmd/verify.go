// Package verifycmd holds the command verify.
package verifycmd

import (
	"context"
	"errors"
	"os"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/bridgectl/bridgectl/bridgetest/flags"
	"github.com/bridgectl/bridgectl/bridgetest/history"
	"github.com/bridgectl/bridgectl/internal/flagvalue"
	"github.com/bridgectl/bridgectl/testcontent"
	"github.com/bridgectl/bridgectl/testcontent/dump"
)

type command struct {
	flags.Checks
	each                       bool
	sentFormat, receivedFormat dump.Format
}

// New returns the command verify.
func New() *cobra.Command {
	var c command
	cmd := &cobra.Command{
		Use:   "verify {SENT RECEIVED... | FOLDER}",
		Short: "Prove from two dumps that a bridge lost, invented and damaged nothing",
		Long: `Verify matches the messages of two dumps by their test IDs (TIDs). A dump is a file,
a folder, a pipe or - for standard input, plain or compressed with gzip or zstd, and its
format is detected. Several RECEIVED dumps are read as one, in the order given; with --each,
each must have everything, and has its own verdict.

Given the folder of a test, it repeats that test's verdict and report. Given two dumps in
such a folder, it judges them by the flags, and by what the test saw of probes and faults.

Exit status: 0 pass, 1 fail, 2 inconclusive or could not run.`,
		Example: `  bridgectl verify sent.jsonl received.jsonl
  bridgectl verify sent.jsonl.gz part-1.json part-2.json --no-duplicates
  kcat -C -J -e -b localhost -t orders | bridgectl verify sent.jsonl -
  bridgectl verify in.jsonl out.jsonl --tid-field order.id --ignore-field meta.time
  bridgectl verify sent.jsonl received.jsonl --format html > report.html`,
		Args: func(_ *cobra.Command, names []string) error {
			if len(names) < 2 && (len(names) == 0 || !isFolder(names[0])) {
				return errors.New("want a SENT dump and at least one RECEIVED dump, or the folder of a test")
			}
			return nil
		},
		RunE: c.run,
	}
	c.Register(cmd.Flags())
	cmd.Flags().BoolVar(&c.each, "each", false, "take each RECEIVED for a branch of a fan-out, which must have everything")
	c.RegisterSides(cmd.Flags())
	flagvalue.Choice(cmd.Flags(), &c.sentFormat, "sent-format", "the `FORMAT` of SENT, in place of the detected one", dump.Formats()...)
	flagvalue.Choice(cmd.Flags(), &c.receivedFormat, "received-format", "the `FORMAT` of every RECEIVED, in place of the detected one", dump.Formats()...)
	return cmd
}

func (c *command) run(cmd *cobra.Command, names []string) error {
	if len(names) == 1 {
		collectOften()
		return c.runFolder(cmd, history.Folder(names[0]))
	}
	dumps, err := c.openDumps(names, cmd.InOrStdin())
	if err != nil {
		return err
	}
	defer dumps.close()
	sources := dumps.sources

	bar := newProgress(cmd.ErrOrStderr(), dumps.files)
	if c.each {
		bar.total = 0 // SENT is read again for each branch
	}
	c.Progress = bar.add
	c.ManyFaults = collectOften
	h := testcontent.History{Sent: sources[0], Received: sources[1:], Options: c.Options}
	for _, received := range names[1:] {
		h.BranchRuns = append(h.BranchRuns, history.RunOf(names[0], received))
	}
	reports, err := c.verify(cmd.Context(), h)
	bar.clear()
	if err != nil {
		return flags.Hint(err)
	}
	return Print(cmd.OutOrStdout(), c.Format, reports...)
}

func (c *command) verify(ctx context.Context, h testcontent.History) (testcontent.Reports, error) {
	if c.each {
		return h.VerifyEach(ctx)
	}
	if len(h.Received) == 1 {
		h.Run = h.BranchRuns[0]
	}
	report, err := h.Verify(ctx)
	return testcontent.Reports{report}, err
}

// collectOften keeps the garbage that many faults leave from doubling the heap.
// A passing run leaves next to none, and is spared the cost.
func collectOften() {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(40)
	}
}
