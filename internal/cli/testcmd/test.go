package testcmd

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/bridgectl/bridgectl/internal/bridgetest"
	"github.com/bridgectl/bridgectl/internal/cli/app"
	"github.com/bridgectl/bridgectl/internal/cli/verifycmd"
	"github.com/bridgectl/bridgectl/internal/scenario"
	"github.com/bridgectl/bridgectl/testcontent"
	"github.com/bridgectl/bridgectl/testcontent/dump"
	"github.com/bridgectl/bridgectl/transport/driver"
	"github.com/bridgectl/bridgectl/transport/open"
)

type testOptions struct {
	traffic
	verify        verifycmd.Options
	patience      bridgetest.Patience
	send, receive string
	window        int
	out           string
}

func newTest() *cobra.Command {
	o := testOptions{patience: defaultPatience(), window: bridgetest.DefaultWindow}
	cmd := &cobra.Command{
		Use:   "test [SCENARIO]",
		Short: "Put tagged traffic through any bridge, and say what was lost",
		Long: `Test subscribes, proves with a probe that the path is live, sends, waits and
verifies. A scenario file also starts processes and injects faults; any flag can
be a key in it, and the command line overrides those.

Exit status: 0 pass, 1 fail, 2 inconclusive or could not run.`,
		Example: `  bridgectl test --send mqtt://edge/in/a --receive 'mqtt://cloud/in/#' --count 10000 --ordered
  bridgectl test examples/scenarios/http.yaml --format html > report.html`,
		Args: cobra.MaximumNArgs(1),
		RunE: o.run,
	}
	o.register(cmd)
	o.verify.Register(cmd)
	f := cmd.Flags()
	f.Lookup("header").Usage = "fail unless the header `NAME` survives; NAME=VALUE also sends it (repeatable)"
	f.StringVar(&o.send, "send", "", "the `URL` at which messages go into the bridge")
	f.StringVar(&o.receive, "receive", "", "the `URL` at which they come out")
	f.StringVar(&o.out, "out", "", "keep the dumps and logs in this new `FOLDER` (default: a temporary one, kept unless the test passes)")
	f.Func("window", fmt.Sprintf("let at most `N` messages be on their way (default %d)", o.window), func(text string) (err error) {
		o.window, err = parseCount(text)
		return err
	})
	durationFlag(cmd, &o.patience.Quiet, "quiet", "how long to wait for late duplicates")
	durationFlag(cmd, &o.patience.Timeout, "timeout", "give up once nothing has arrived for so long")
	return cmd
}

func (o *testOptions) run(cmd *cobra.Command, args []string) (err error) {
	ctx, judging, stop := app.Signals(cmd.Context())
	defer stop()
	work, err := newWorkFolder(o.out)
	if err != nil {
		return err
	}
	ran := false
	defer func() {
		if o.out == "" && (err == nil || !ran && !work.hasLogs()) {
			err = errors.Join(err, os.RemoveAll(string(work)))
		} else if ran || work.hasLogs() {
			cmd.PrintErrln("The dumps and logs are in", app.Printable(string(work)))
		}
	}()
	test, err := o.prepare(cmd, args, work)
	if err != nil {
		return err
	}
	result, err := work.run(ctx, test)
	if app.ClearProgress(); errors.Is(err, context.Canceled) {
		return errors.New("interrupted")
	} else if err != nil {
		return err
	}
	ran = true
	return o.judge(judging, cmd, work, result)
}

func (o *testOptions) prepare(cmd *cobra.Command, args []string, work workFolder) (test bridgetest.Test, err error) {
	s := new(scenario.Scenario)
	if len(args) > 0 {
		s, err = scenario.Load(args[0], scenario.Options{Clock: o.patience.Clock, Work: string(work), Settings: o.settings(cmd, filepath.Dir(args[0]))})
		if err != nil {
			return test, err
		}
	}
	if o.send == "" || o.receive == "" {
		return test, errors.New("give both --send and --receive, or a scenario that has send and receive")
	}
	for i, header := range o.verify.Headers {
		o.verify.Headers[i], _ = o.addHeader(header)
	}
	if err := o.verify.Validate(); err != nil {
		return test, err
	}
	if h, f := o.verify.TIDHeader, o.verify.TIDField; h != "" && !strings.EqualFold(h, testcontent.TIDHeader) || f != "" && f != testcontent.TIDField {
		return test, fmt.Errorf("test tags its own traffic, so a TID can only be in the header %s or the field %s", testcontent.TIDHeader, testcontent.TIDField)
	}

	test = bridgetest.Test{Window: o.window, Stage: &s.Stage, Faults: s.Faults, ProgressEvery: 100 * time.Millisecond}
	if test.Sending, err = o.sending(cmd, o.send, o.patience); err != nil {
		return test, err
	}
	if test.From, err = open.Receiver(o.receive, transports(cmd)); err != nil {
		return test, fmt.Errorf("%s: %w", driver.Redact(o.receive), err)
	}
	if n := len(s.Faults); n > 0 && test.Count > 0 && s.Faults[n-1].After > test.Count {
		return test, fmt.Errorf("%s would begin after %d sent, and the count is only %d", s.Faults[n-1].Name, s.Faults[n-1].After, test.Count)
	}
	test.Progress = func(c bridgetest.Counts) {
		app.ShowProgress(fmt.Sprintf("%s sent, %s arrived", app.Number(c.Sent()), app.Number(c.Arrived)))
	}
	return test, nil
}

// settings lets a scenario set each flag that the command line has not.
func (o *testOptions) settings(cmd *cobra.Command, dir string) map[string]func(string) error {
	settings := map[string]func(string) error{}
	cmd.Flags().VisitAll(func(f *pflag.Flag) {
		given := f.Changed
		settings[strings.ReplaceAll(f.Name, "-", "_")] = func(value string) error {
			if given {
				return nil
			}
			if f.Name == "from" && !filepath.IsAbs(value) {
				value = filepath.Join(dir, value)
			}
			return f.Value.Set(value)
		}
	})
	delete(settings, "help")
	delete(settings, "out")
	return settings
}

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
	cmd.PrintErrf("\n%s\n  %s\n", intro, app.ShellLine(o.verify.Command(work.path(sentDump), work.path(receivedDump))))
	return verdict
}
