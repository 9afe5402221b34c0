package testcmd

import (
	"cmp"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/bridgectl/bridgectl/bridgetest/ends"
	"github.com/bridgectl/bridgectl/bridgetest/flags"
	"github.com/bridgectl/bridgectl/bridgetest/record"
	"github.com/bridgectl/bridgectl/cmd/internal/app"
	"github.com/bridgectl/bridgectl/internal/display"
	"github.com/bridgectl/bridgectl/internal/urltext"
	"github.com/bridgectl/bridgectl/transport/exec"
	"github.com/bridgectl/bridgectl/transport/open"
)

type recordOptions struct {
	record.Recording
	output    output
	readyFile string
}

func newRecord() *cobra.Command {
	o := recordOptions{Recording: record.Recording{Patience: ends.Default()}}
	o.Quiet = 0
	cmd := &cobra.Command{
		Use:   "record URL",
		Short: "Write what arrives at a URL to a dump",
		Long: `Record prints "Subscribed" once nothing can be missed, and writes each message
before it acknowledges it. It ends on --expect, on --quiet or on Ctrl-C, and leaves
no session behind. From a queue it consumes. If the bridge wraps or filters messages,
--expect needs the same --unwrap and --expect-if as verify.

Exit status: 0 done, 1 some of --expect never came, 2 could not run or may have
missed messages itself.`,
		Example: `  bridgectl record 'mqtt://localhost/out/#' --out received.jsonl --expect sent.jsonl
  bridgectl record amqp://localhost/orders --out received.jsonl --quiet 5s`,
		Args: cobra.ExactArgs(1),
		RunE: o.run,
	}
	o.output.register(cmd)
	cmd.Flags().StringVar(&o.Expect, "expect", "", "end once all that this sent `DUMP` owes has arrived; it need not exist yet")
	flags.RegisterOwed(cmd.Flags(), &o.Promise)
	cmd.Flags().Lookup("expect-if").Usage = "wait only for the messages of --expect for which `CONDITION` holds"
	cmd.Flags().StringVar(&o.readyFile, "ready-file", "", "write a line to this `FILE` or named pipe once subscribed")
	durationFlag(cmd, &o.Quiet, "quiet", "end once nothing has arrived for so long (default with --expect: 1s)")
	durationFlag(cmd, &o.Timeout, "timeout", "how long to wait for the subscription, or for the rest of --expect")
	return cmd
}

func (o *recordOptions) run(cmd *cobra.Command, args []string) (err error) {
	if o.Expect == "" && (len(o.Promise.Unwrap) > 0 || o.Promise.ExpectIf != "") {
		return errors.New("--unwrap and --expect-if go only with --expect; the dump has each message as it arrived")
	}
	if err := o.Promise.Validate(); err != nil {
		return err
	}
	ctx, _, stop := app.Signals(cmd.Context())
	defer stop()
	if o.From, err = open.Receiver(args[0], console(cmd).Transports()); err != nil {
		return fmt.Errorf("%s: %w", urltext.Show(args[0]), err)
	}
	if o.Expect != "" && o.Quiet == 0 {
		o.Quiet = ends.Default().Quiet
	}
	if o.Expect != "" && flags.SamePath(o.Expect, o.output.path) {
		return errors.New("--expect and --out name the same dump")
	}
	isFile, err := o.output.isFile()
	if err = cmp.Or(flags.Apart(args[0], o.output.path), err); err != nil {
		return err
	}
	out, err := create(o.output.path, cmd.OutOrStdout())
	if err != nil {
		return err
	}
	o.Out = out
	if file, ok := out.(*os.File); ok && isFile && ends.Consumes(o.From) {
		o.Out = synced{file} // the dump will have the only copy
	}
	subscribed := false
	o.Subscribed = func() error {
		subscribed = true
		state := "Subscribed to"
		if _, isCommand := o.From.(*exec.Receiver); isCommand {
			state = "Started" // whether it has subscribed, only it knows
		}
		cmd.PrintErrln(state, display.Printable(urltext.Show(args[0])))
		if o.readyFile == "" {
			return nil
		}
		return os.WriteFile(o.readyFile, []byte("subscribed\n"), 0o666)
	}

	got, err := o.Run(ctx)
	err = errors.Join(plainly(err), out.Close())
	if !subscribed {
		if isFile && got.Messages == 0 {
			err = errors.Join(err, os.Remove(o.output.path))
		}
		return err
	}
	cmd.PrintErrf("Recorded %s.\n", display.Count(got.Messages, "message"))
	complete := o.Expect != "" && got.Missing == 0 && ctx.Err() == nil
	switch {
	case err != nil || complete:
		return err
	case got.Trouble != "":
		return errors.New("the dump may lack messages: " + got.Trouble)
	case got.Missing > 0 && ctx.Err() == nil:
		cmd.PrintErrf("%s of %s did not arrive within %s.\n", display.Count(got.Missing, "message"), display.Printable(o.Expect), o.Timeout)
		return app.ErrFailed
	}
	return nil
}
