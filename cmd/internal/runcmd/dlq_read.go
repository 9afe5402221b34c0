package runcmd

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/bridgectl/bridgectl/internal/display"
	"github.com/bridgectl/bridgectl/internal/flagvalue"
	"github.com/bridgectl/bridgectl/internal/urltext"
	"github.com/bridgectl/bridgectl/runtime/store"
	"github.com/bridgectl/bridgectl/testcontent/dump"
)

func newList() *cobra.Command {
	var s selection
	return s.printer(&cobra.Command{
		Use:     "list [FILE] [ID...]",
		Short:   "List dead letters",
		Long:    "List prints a line for each dead letter. With --format json it prints a dump, whose\nrecords have the added keys letter, route, target and reason.",
		Example: "  bridgectl dlq list routes.yaml --route orders\n  bridgectl dlq list --store bridge.db --format json",
	}, "ID\tTIME\tROUTE\tTARGET\tREASON\n", func(w io.Writer, l store.Letter) {
		fmt.Fprintf(w, "%d\t%s\t%s\t%s\t%s\n", l.ID, l.Time.UTC().Format(time.RFC3339), display.Printable(l.Route), targetOf(l), display.Printable(l.Reason))
	})
}

func newShow() *cobra.Command {
	var s selection
	return s.printer(&cobra.Command{
		Use:     "show [FILE] ID...",
		Short:   "Show dead letters with their messages",
		Example: "  bridgectl dlq show routes.yaml 7",
		Args: func(_ *cobra.Command, args []string) error {
			if !slices.ContainsFunc(args, isID) {
				return errors.New("give the ID of a letter; dlq list shows them")
			}
			return nil
		},
	}, "", func(w io.Writer, l store.Letter) {
		e := l.Envelope
		fmt.Fprintf(w, "Letter:\t%d\nTime:\t%s\nRoute:\t%s\nTarget:\t%s\nReason:\t%s\nMessage ID:\t%s\nSubject:\t%s\n", l.ID, l.Time.UTC().Format(time.RFC3339),
			display.Printable(l.Route), targetOf(l), display.Printable(l.Reason), display.Printable(e.ID), display.Printable(e.Subject))
		for _, name := range slices.Sorted(maps.Keys(e.Headers)) {
			fmt.Fprintf(w, "Header:\t%s: %s\n", display.Printable(name), display.Printable(e.Headers[name]))
		}
		fmt.Fprintf(w, "Payload:\t%s\n\n", display.Printable(string(e.Payload)))
	})
}

func isID(arg string) bool {
	_, err := strconv.ParseInt(arg, 10, 64)
	return err == nil
}

// withoutSecrets hides a webhook's path, which a stored reason may repeat.
func withoutSecrets(l store.Letter) store.Letter {
	shown := urltext.Display(l.Target)
	l.Reason = strings.ReplaceAll(l.Reason, l.Target, shown)
	l.Target = shown
	return l
}

func targetOf(l store.Letter) string {
	if l.Target == "" {
		return "(a step)"
	}
	return display.Printable(l.Target)
}

// printer makes a command that prints letters, as text with row or as JSON Lines.
func (s *selection) printer(cmd *cobra.Command, heading string, row func(io.Writer, store.Letter)) *cobra.Command {
	format := "text"
	flagvalue.Choice(cmd.Flags(), &format, "format", "how to print the result; json is a dump that verify and send read", "text", "json")
	return s.command(cmd, func(cmd *cobra.Command) error {
		w := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0)
		for letters, err := range s.pages(cmd.Context()) {
			if err != nil {
				return err
			}
			for _, l := range letters {
				l = withoutSecrets(l)
				if format == "json" {
					err = errors.Join(err, printJSON(cmd.OutOrStdout(), l))
					continue
				}
				fmt.Fprint(w, heading)
				row(w, l)
				heading = ""
			}
			if err := errors.Join(err, w.Flush()); err != nil {
				return err
			}
		}
		return nil
	})
}

// printJSON prints a record of a dump, with what the letter adds as further keys.
func printJSON(w io.Writer, l store.Letter) error {
	letter, err := json.Marshal(struct {
		Letter int64  `json:"letter"`
		Route  string `json:"route"`
		Target string `json:"target"`
		Reason string `json:"reason"`
	}{l.ID, l.Route, l.Target, l.Reason})
	if err == nil {
		_, err = fmt.Fprintf(w, "%s,%s", strings.TrimSuffix(string(letter), "}"), dump.Append(nil, l.Envelope, l.Time, dump.Acked)[1:])
	}
	return err
}
