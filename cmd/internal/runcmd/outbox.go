package runcmd

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/bridgectl/bridgectl/cmd/internal/app"
	"github.com/bridgectl/bridgectl/internal/display"
	"github.com/bridgectl/bridgectl/internal/flagvalue"
	"github.com/bridgectl/bridgectl/internal/urltext"
	"github.com/bridgectl/bridgectl/runtime"
	"github.com/bridgectl/bridgectl/runtime/store"
	"github.com/bridgectl/bridgectl/transport/open"
)

func newOutbox() *cobra.Command {
	cmd := app.Group("outbox", "List, replay and purge what waits in the outbox", newOutboxList(), newOutboxReplay(), newOutboxPurge())
	cmd.Long = `The outbox has a queue for each target of a route. When a route or a target is removed
or renamed, its queue is kept. Each command takes the route file, or --store, to find
the store. Only with the file can list mark the queues that have lost their route.`
	return cmd
}

// queues are those that a command works on.
type queues struct {
	stored
	target string
}

// command makes an outbox command, which is given the chosen queues that hold messages.
func (q *queues) command(cmd *cobra.Command, run func(*cobra.Command, []store.Backlog) error) *cobra.Command {
	q.addFlags(cmd)
	cmd.Flags().StringVar(&q.target, "target", "", "only the queue of the target with this `NAME`, as outbox list shows it")
	cmd.Args = cobra.MaximumNArgs(1)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if err := refuseEmpty(cmd, args); err != nil {
			return err
		}
		if err := q.open(cmd, first(args)); err != nil {
			return err
		}
		defer q.store.Close()
		backlogs, err := q.store.Backlogs(cmd.Context())
		if err != nil {
			return err
		}
		return run(cmd, slices.DeleteFunc(backlogs, func(b store.Backlog) bool {
			return b.Depth == 0 || q.route != "" && b.Route != q.route || !q.choosesTarget(b.Target)
		}))
	}
	return cmd
}

// choosesTarget takes a target's name as it is stored, or as it is shown.
func (q *queues) choosesTarget(name string) bool {
	return q.target == "" || q.target == name || q.target == urltext.Display(name)
}

// one makes sure that the flags have chosen a single queue.
func (q *queues) one(backlogs []store.Backlog) (store.Backlog, error) {
	switch {
	case q.route == "" || len(backlogs) > 1:
		return store.Backlog{}, errors.New("choose one queue with --route and, if it has several, --target; outbox list shows them")
	case len(backlogs) == 0:
		return store.Backlog{}, errors.New("no such queue holds messages; outbox list shows those that do")
	case q.target == "" && q.inFile(backlogs[0].Queue):
		return store.Backlog{}, fmt.Errorf("the route still delivers to %s; if that is the queue you mean, name it with --target", urltext.Display(backlogs[0].Target))
	}
	return backlogs[0], nil
}

// inFile reports whether a route file was given, and one of its routes drains a queue.
func (q *queues) inFile(queue store.Queue) bool {
	return q.outline != nil && q.outline.Drains(queue)
}

func newOutboxList() *cobra.Command {
	var q queues
	format := "text"
	cmd := &cobra.Command{
		Use:     "list [FILE]",
		Short:   "List the queues that hold messages",
		Example: "  bridgectl outbox list routes.yaml",
	}
	flagvalue.Choice(cmd.Flags(), &format, "format", "how to print the result", "text", "json")
	return q.command(cmd, func(cmd *cobra.Command, backlogs []store.Backlog) error {
		list := []runtime.OutboxHealth{}
		for _, b := range backlogs {
			list = append(list, runtime.HealthOf(b, q.outline != nil && !q.inFile(b.Queue)))
		}
		if format == "json" {
			return json.NewEncoder(cmd.OutOrStdout()).Encode(list)
		}
		if len(list) == 0 {
			cmd.PrintErrln("No messages wait in the outbox.")
		}
		w := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0)
		printOutboxes(w, list)
		return w.Flush()
	})
}

func printOutboxes(w io.Writer, list []runtime.OutboxHealth) {
	if len(list) > 0 {
		fmt.Fprint(w, "ROUTE\tOUTBOX\tDEPTH\tOLDEST\n")
	}
	for _, o := range list {
		oldest := time.Duration(o.OldestSeconds * float64(time.Second)).Round(time.Second).String()
		if o.Orphaned {
			oldest += "  (orphaned: no route delivers these)"
		}
		fmt.Fprintf(w, "%s\t%s\t%d\t%s\n", display.Printable(o.Route), display.Printable(o.Target), o.Depth, oldest)
	}
}

func newOutboxReplay() *cobra.Command {
	var (
		q  queues
		to string
	)
	timeout := 30 * time.Second
	cmd := &cobra.Command{
		Use:   "replay [FILE] --route ID --to URL",
		Short: "Deliver a queue that no route drains any more",
		Long: `Replay sends a queue's messages, as the steps left them, in order. What the target
refuses becomes a dead letter. It cannot deliver the queue (steps), since it runs no
steps.

Exit status: 0 all were delivered, 1 some were not, 2 could not run.`,
		Example: "  bridgectl outbox replay routes.yaml --route orders --to http://127.0.0.1:9090/orders",
	}
	cmd.Flags().StringVar(&to, "to", "", "the target `URL` to deliver the queue to")
	cobra.CheckErr(cmd.MarkFlagRequired("to"))
	cmd.Flags().Var((*flagvalue.Duration)(&timeout), "timeout", "how long to keep trying a target that is down")
	return q.command(cmd, func(cmd *cobra.Command, backlogs []store.Backlog) error {
		ctx, _, stop := app.Signals(cmd.Context())
		defer stop()
		b, err := q.one(backlogs)
		if err != nil {
			return err
		}
		sender, err := open.Sender(to, open.Options{Logger: q.log, Route: b.Route})
		if err != nil {
			return err
		}
		letters := &countedLetters{DeadLetters: q.store}
		rt, err := runtime.New(runtime.Config{Logger: q.log, Store: q.store, DeadLetters: letters})
		if err != nil {
			return err
		}
		n, err := rt.ReplayOutbox(ctx, b.Queue, sender, timeout)
		if errors.Is(err, runtime.ErrDraining) {
			return err
		}
		fmt.Fprintf(cmd.OutOrStdout(), "Replayed %s of %s.\n", display.Number(n-letters.added), display.Count(max(n, int(b.Depth)), "message"))
		if letters.added > 0 {
			cmd.PrintErrf("The target refused %s; see bridgectl dlq.\n", display.Count(letters.added, "message"))
		}
		if err != nil {
			cmd.PrintErrln("Gave up:", display.Printable(err.Error()))
		}
		if err != nil || letters.added > 0 {
			return app.ErrFailed
		}
		return nil
	})
}

// countedLetters tells what a replay has dead-lettered from what it has delivered.
type countedLetters struct {
	store.DeadLetters
	added int
}

func (c *countedLetters) Swap(ctx context.Context, remove []int64, add ...store.Letter) ([]int64, error) {
	ids, err := c.DeadLetters.Swap(ctx, remove, add...)
	if err == nil {
		c.added += len(ids)
	}
	return ids, err
}

func newOutboxPurge() *cobra.Command {
	var q queues
	return q.command(&cobra.Command{
		Use:     "purge [FILE] --route ID",
		Short:   "Delete the messages of a queue that no route drains any more",
		Example: "  bridgectl outbox purge routes.yaml --route orders --target http://old.example/orders",
	}, func(cmd *cobra.Command, backlogs []store.Backlog) error {
		b, err := q.one(backlogs)
		if err == nil {
			err = runtime.PurgeOutbox(cmd.Context(), q.store, b)
		}
		if err == nil {
			_, err = fmt.Fprintf(cmd.OutOrStdout(), "Purged %s.\n", display.Count(int(b.Depth), "message"))
		}
		return err
	})
}
