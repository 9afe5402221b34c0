package testcmd

import (
	"context"
	"os"

	"github.com/spf13/cobra"

	"github.com/bridgectl/bridgectl/internal/bridgetest"
	"github.com/bridgectl/bridgectl/internal/cli/app"
	"github.com/bridgectl/bridgectl/testcontent"
	"github.com/bridgectl/bridgectl/testcontent/dump"
)

func (o *testOptions) judge(ctx context.Context, cmd *cobra.Command, work workFolder, result *bridgetest.Result) error {
	var sources []testcontent.Source
	for _, name := range []string{sentDump, receivedDump} {
		f, err := os.Open(work.path(name))
		if err != nil {
			return err
		}
		defer f.Close()
		sources = append(sources, testcontent.Source{Name: name, Reader: f, Format: dump.JSONL})
	}
	report, err := o.verify.Verify(ctx, sources[0], sources[1:])
	if err != nil {
		return err
	}
	doubted := result.Judge(report)
	verdict := o.verify.Print(cmd.OutOrStdout(), report, result.Outages...)
	if verdict == nil {
		return nil
	}
	if result.Ignored > 0 {
		cmd.PrintErrf("Ignored %s with no TID, or with another run's.\n", app.Count(result.Ignored, "message"))
	}
	intro := "To repeat the verdict:"
	if doubted {
		intro = "To see the counts again, without the doubts that only this run can know:"
	}
	cmd.PrintErrf("\n%s\n  %s\n", intro, shellLine(o.verify.Command(work.path(sentDump), work.path(receivedDump))))
	return verdict
}
