package testcmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/bridgectl/bridgectl/bridgetest"
	"github.com/bridgectl/bridgectl/bridgetest/ends"
	"github.com/bridgectl/bridgectl/bridgetest/history"
	"github.com/bridgectl/bridgectl/bridgetest/scenario"
	"github.com/bridgectl/bridgectl/cmd/internal/app"
	"github.com/bridgectl/bridgectl/cmd/internal/verifycmd"
	"github.com/bridgectl/bridgectl/internal/urltext"
	"github.com/bridgectl/bridgectl/testcontent"
	"github.com/bridgectl/bridgectl/transport"
	"github.com/bridgectl/bridgectl/transport/http"
	"github.com/bridgectl/bridgectl/transport/open"
)

type testOptions struct {
	trafficFlags
	verify        verifycmd.Options
	patience      ends.Patience
	send, receive string
	window        int
	out           string
}

func newTest() *cobra.Command {
	o := testOptions{patience: ends.Default(), window: bridgetest.DefaultWindow}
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
	f.StringVar(&o.receive, "receive", "", "the `URL` at which messages come out of the bridge")
	f.StringVar(&o.out, "out", "", "keep the dumps and logs in this new `FOLDER` (default: a temporary one, kept unless the test passes)")
	f.Func("window", fmt.Sprintf("let at most `N` messages be on their way (default %d)", o.window), func(text string) (err error) {
		o.window, err = parseCount(text)
		return err
	})
	durationFlag(cmd, &o.patience.Quiet, "quiet", "how long to wait for late duplicates once every message has arrived")
	durationFlag(cmd, &o.patience.Timeout, "timeout", "how long to wait for a connection, the probe, the answer to a send, or the next missing message")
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
		switch telling := ran || work.hasLogs(); {
		case o.out == "" && (err == nil || !telling):
			err = errors.Join(err, os.RemoveAll(string(work)))
		case !telling:
			err = errors.Join(err, work.empty()) // so that the command can be tried again
		default:
			cmd.PrintErrln("The dumps and logs are in", app.Printable(string(work)))
		}
	}()
	defer o.close()
	test, err := o.prepare(ctx, cmd, args, work)
	if err != nil {
		return err
	}
	err = work.run(ctx, test)
	app.ClearProgress(cmd.ErrOrStderr())
	if err != nil {
		return plainly(err)
	}
	ran = true
	return plainly(o.judge(judging, cmd, history.Folder(work)))
}

func (o *testOptions) prepare(ctx context.Context, cmd *cobra.Command, args []string, work workFolder) (test bridgetest.Test, err error) {
	s := new(scenario.Scenario)
	if len(args) > 0 {
		if strings.Contains(args[0], "://") {
			return test, errors.New("the argument is a scenario file; give URLs with --send and --receive")
		}
		s, err = scenario.Load(args[0], scenario.Options{Clock: o.patience.Clock, Work: string(work), Settings: settings(cmd, filepath.Dir(args[0]))})
		if err != nil {
			return test, err
		}
	}
	if o.send == "" || o.receive == "" {
		return test, errors.New("give both --send and --receive, or a scenario that has send and receive")
	}
	dumps := []string{work.path(history.SentFile), work.path(history.ReceivedFile), work.path(history.IgnoredFile)}
	if err := cmp.Or(apart(o.send, dumps...), apart(o.receive, dumps...)); err != nil {
		return test, err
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

	sending, err := o.sending(ctx, cmd, o.send, o.patience)
	if err != nil {
		return test, err
	}
	_, direct := sending.To.(*http.Sender)
	test = bridgetest.Test{
		Patience: o.patience, Traffic: sending.Traffic, To: sending.To, Checks: o.verify.Options, ProbesOwed: direct,
		Window: o.window, Stage: s.Stage, Faults: s.Faults, ProgressEvery: 100 * time.Millisecond,
	}
	if test.From, err = open.Receiver(o.receive, transports(cmd)); err != nil {
		return test, fmt.Errorf("%s: %w", urltext.Show(o.receive), err)
	}
	if n := len(s.Faults); n > 0 && s.Faults[n-1].After > test.Count {
		return test, fmt.Errorf("%s would begin after %d sent, and the count is only %d", s.Faults[n-1].Name, s.Faults[n-1].After, test.Count)
	}
	feeds := transport.CapabilitiesOf(test.To).Address.Feeds(transport.CapabilitiesOf(test.From).Address)
	if feeds != nil && feeds(test.Subject) {
		cmd.PrintErrln("Note: what is sent reaches the receiving URL directly, so a pass says nothing of a bridge.")
	}
	test.Progress = func(c bridgetest.Counts) {
		app.ShowProgress(cmd.ErrOrStderr(), fmt.Sprintf("%s sent, %s arrived", app.Number(c.Sent()), app.Number(c.Arrived)))
	}
	return test, nil
}
