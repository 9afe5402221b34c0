package runcmd

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/bridgectl/bridgectl/clock"
	"github.com/bridgectl/bridgectl/internal/display"
	"github.com/bridgectl/bridgectl/internal/flagvalue"
	"github.com/bridgectl/bridgectl/runtime"
	"github.com/bridgectl/bridgectl/runtime/monitor"
)

func newStatus() *cobra.Command {
	format, timeout := "text", 5*time.Second
	cmd := &cobra.Command{
		Use:   "status URL",
		Short: "Show the routes, targets and sessions of a running bridge",
		Long: `Status asks the monitor of a running bridge for its deep health.

Exit status: 0 if it answered, whatever its level; 2 if it did not.`,
		Example: "  bridgectl status http://127.0.0.1:8081",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			base, err := monitorURL(args[0])
			if err != nil {
				return err
			}
			ctx, cancel := clock.Real{}.WithTimeout(cmd.Context(), timeout)
			defer cancel()
			health, err := get[runtime.DeepHealth](ctx, base+monitor.DeepHealthPath)
			if err != nil {
				return fmt.Errorf("the level is %s: %w", runtime.Down, err)
			}
			if format == "json" {
				return json.NewEncoder(cmd.OutOrStdout()).Encode(health)
			}
			return printHealth(cmd.OutOrStdout(), health)
		},
	}
	flagvalue.Choice(cmd.Flags(), &format, "format", "how to print the result", "text", "json")
	cmd.Flags().Var((*flagvalue.Duration)(&timeout), "timeout", "how long to wait for the answer")
	return cmd
}

func printHealth(out io.Writer, h runtime.DeepHealth) error {
	w := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintf(w, "Level: %s\n\nROUTE\tSTATE\tREADY\tIN FLIGHT\tRECEIVED\tACKNOWLEDGED\tDEAD LETTERS\tRETRIES\tSTOPPED\n", h.Level)
	for _, r := range h.Routes {
		state := string(r.State)
		if r.Role != "" {
			state += ", " + string(r.Role)
		}
		fmt.Fprintf(w, "%s\t%s\t%t\t%d\t%d\t%d\t%d\t%d\t%d\n", display.Printable(r.ID), display.Printable(state),
			r.Ready, r.InFlight, r.Received, r.Acknowledged, r.DeadLettered, r.Retries, r.Stopped)
	}
	for _, r := range h.Routes {
		if r.SourceGaps > 0 {
			fmt.Fprintf(w, "\nGaps in the source of %s: %d. Messages may be lost; the log says where.\n", display.Printable(r.ID), r.SourceGaps)
		}
	}
	printTargets(w, h.Targets)
	if len(h.Sessions) > 0 {
		fmt.Fprint(w, "\nROUTE\tSESSION\tCONNECTED\tTOPICS\tERROR\n")
	}
	for _, s := range h.Sessions {
		fmt.Fprintf(w, "%s\t%s\t%t\t%s\t%s\n", display.Printable(s.Route), display.Printable(cmp.Or(s.Target, "source")),
			s.Connected, display.Printable(strings.Join(s.ActiveTopics, " ")), display.Printable(s.Error))
	}
	for _, s := range h.Sessions {
		if s.SessionExpiry != nil {
			fmt.Fprintf(w, "\nThe broker of %s keeps its backlog for only %s without a connection.\n",
				display.Printable(s.Route), time.Duration(*s.SessionExpiry)*time.Second)
		}
	}
	if h.StoreError != "" {
		fmt.Fprintf(w, "\nThe store does not answer: %s\n", display.Printable(h.StoreError))
	} else if len(h.Outboxes) > 0 {
		fmt.Fprintln(w)
	}
	printOutboxes(w, h.Outboxes)
	return w.Flush()
}

func printTargets(w io.Writer, targets []runtime.TargetHealth) {
	if len(targets) > 0 {
		fmt.Fprint(w, "\nROUTE\tTARGET\tSTATE\tFAILING SINCE\tSTUCK ON\tERROR\n")
	}
	for _, t := range targets {
		since, stuckOn := "", ""
		if !t.Since.IsZero() {
			since = t.Since.Format(time.RFC3339)
		}
		if m := t.StuckOn; m != nil {
			stuckOn = strings.TrimSpace(m.ID + " " + m.Subject)
		}
		fmt.Fprintf(w, "%s\t%s\t%s\t%s\t%s\t%s\n", display.Printable(t.Route), display.Printable(t.Target),
			display.Printable(string(t.State)), since, display.Printable(stuckOn), display.Printable(t.Error))
	}
}
