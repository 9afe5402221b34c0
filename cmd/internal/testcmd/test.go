package testcmd

import (
	"errors"
	"os"

	"github.com/spf13/cobra"

	"github.com/bridgectl/bridgectl/bridgetest/history"
	"github.com/bridgectl/bridgectl/bridgetest/plan"
	"github.com/bridgectl/bridgectl/cmd/internal/app"
	"github.com/bridgectl/bridgectl/internal/display"
)

type testOptions struct {
	*plan.Plan
	out       string
	exploring exploring
}

func newTest() *cobra.Command {
	var o testOptions
	cmd := &cobra.Command{
		Use:   "test [SCENARIO]",
		Short: "Put tagged traffic through any bridge, and say what was lost",
		Long: `Test subscribes, proves with a probe that the path is live, sends, waits and
verifies. A scenario file also starts processes and injects faults; any flag can
be a key in it, and the command line overrides those.

Exit status: 0 pass, 1 fail, 2 inconclusive or could not run.`,
		Example: `  bridgectl test --send mqtt://edge/in/a --receive 'mqtt://cloud/in/#' --count 10000 --ordered
  bridgectl test examples/scenarios/http.yaml --format html > report.html
  bridgectl test examples/scenarios/http.yaml --explore 1m`,
		Args: cobra.MaximumNArgs(1),
		RunE: o.run,
	}
	o.Plan = plan.New(cmd.Flags())
	cmd.Flags().StringVar(&o.out, "out", "", "keep the dumps and logs in this new `FOLDER` (default: a temporary one, kept unless the test passes)")
	o.exploring.register(cmd)
	return cmd
}

func (o *testOptions) run(cmd *cobra.Command, args []string) (err error) {
	ctx, judging, stop := app.Signals(cmd.Context())
	defer stop()
	if len(args) > 0 {
		o.Scenario = args[0]
	}
	o.Console = console(cmd)
	if o.Self, err = os.Executable(); err != nil {
		return err
	}
	if o.exploring.asked(cmd) {
		return o.explore(ctx, cmd)
	}
	work, err := plan.NewWork(o.out)
	if err != nil {
		return err
	}
	ran := false
	defer func() {
		switch telling := ran || work.HasLogs(); {
		case o.out == "" && (err == nil || !telling):
			err = errors.Join(err, os.RemoveAll(string(work)))
		case !telling:
			err = errors.Join(err, work.Empty()) // so that the command can be tried again
		default:
			cmd.PrintErrln("The dumps and logs are in", display.Printable(string(work)))
		}
	}()
	held, release := holdSignals(ctx)
	err = o.Run(held, work)
	release()
	if err != nil {
		return plainly(err)
	}
	ran = true
	return plainly(o.judge(judging, cmd, history.Folder(work)))
}
