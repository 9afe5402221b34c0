package testcmd

import (
	"cmp"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/bridgectl/bridgectl/bridgetest/ends"
	"github.com/bridgectl/bridgectl/bridgetest/flags"
	"github.com/bridgectl/bridgectl/cmd/internal/app"
	"github.com/bridgectl/bridgectl/internal/display"
	"github.com/bridgectl/bridgectl/transport/mqtt"
)

type sendOptions struct {
	flags.Traffic
	output   output
	patience ends.Patience
}

// mqttRate is the default pace to an MQTT broker, in messages a second. A subscriber
// can then pause for half a second before Mosquitto's default queue of 1,000 is full.
const mqttRate = 2000

func newSend() *cobra.Command {
	o := sendOptions{patience: ends.Default()}
	cmd := &cobra.Command{
		Use:   "send URL",
		Short: "Send tagged test messages, and write a dump of them",
		Long: `Send writes each message to the dump as acked, failed or unknown, and tries none
again. The dump has the suffix .partial until sending ends, by Ctrl-C too.
An MQTT broker drops what a subscriber is too slow for, and still acknowledges
it, so sending to one is paced unless --rate is given.

Exit status: 0 all acknowledged, 1 some were not, 2 could not run or was interrupted.`,
		Example: `  bridgectl send mqtt://localhost/in/orders --count 10000 --out sent.jsonl
  bridgectl send http://localhost:8080/in --from orders.jsonl --rate 100 --out sent.jsonl`,
		Args: cobra.ExactArgs(1),
		RunE: o.run,
	}
	o.Register(cmd.Flags())
	cmd.Flags().Lookup("rate").Usage += fmt.Sprintf(" (default: %d to MQTT, otherwise max)", mqttRate)
	o.output.register(cmd)
	cmd.Flags().Func("header", "give each message the header `NAME=VALUE` (repeatable)", func(text string) error {
		if _, ok := o.AddHeader(text); !ok {
			return errors.New("want NAME=VALUE")
		}
		return nil
	})
	durationFlag(cmd, &o.patience.Timeout, "timeout", "how long to wait for a connection, or for the answer to a send")
	return cmd
}

func (o *sendOptions) run(cmd *cobra.Command, args []string) error {
	ctx, _, stop := app.Signals(cmd.Context())
	defer stop()
	isFile, err := o.output.isFile()
	if err := cmp.Or(flags.Apart(args[0], o.output.path), err); err != nil {
		return err
	}
	defer o.Close()
	sending, err := o.Sending(ctx, console(cmd), args[0], o.patience)
	if err != nil {
		return plainly(err)
	}
	if _, toMQTT := sending.To.(*mqtt.Sender); toMQTT && !o.RateGiven {
		sending.Rate = mqttRate
		cmd.PrintErrf("Sending %s messages a second, to spare the broker's queue; --rate max lifts the limit.\n", display.Number(mqttRate))
	}
	path := o.output.path
	if isFile {
		path += ".partial" // so that record --expect never takes its start for the whole
	}
	out, err := create(path, cmd.OutOrStdout())
	if err != nil {
		return err
	}
	sending.Out = out
	counts, err := sending.Run(ctx)
	err = errors.Join(plainly(err), out.Close())
	if isFile && counts.Sent() == 0 {
		return errors.Join(err, os.Remove(path))
	}
	if isFile {
		err = errors.Join(err, os.Rename(path, o.output.path))
	}

	cmd.PrintErrf("Sent %s: %s acked, %s failed, %s unknown.\n",
		display.Count(counts.Sent(), "message"), display.Number(counts.Acked), display.Number(counts.Failed), display.Number(counts.Unknown))
	if err != nil || counts.FirstFailure == nil {
		return err
	}
	cmd.PrintErrln(display.Printable(fmt.Sprint("The first failure: ", counts.FirstFailure)))
	return app.ErrFailed
}
