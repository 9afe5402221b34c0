package runcmd

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/bridgectl/bridgectl/cmd/internal/app"
	"github.com/bridgectl/bridgectl/internal/display"
	"github.com/bridgectl/bridgectl/internal/flagvalue"
	"github.com/bridgectl/bridgectl/runtime"
	"github.com/bridgectl/bridgectl/runtime/routefile"
	"github.com/bridgectl/bridgectl/runtime/store"
	"github.com/bridgectl/bridgectl/transport"
)

func newPurge() *cobra.Command {
	var (
		s   selection
		all bool
	)
	cmd := &cobra.Command{
		Use:     "purge [FILE] [ID...]",
		Short:   "Delete dead letters for good",
		Example: "  bridgectl dlq purge routes.yaml 7 8\n  bridgectl dlq purge routes.yaml --route orders --all",
	}
	cmd.Flags().BoolVar(&all, "all", false, "delete every letter, or every one of --route")
	return s.command(cmd, func(cmd *cobra.Command) error {
		if all == (s.query.IDs != nil) {
			return errors.New("give either the IDs of the letters to delete, or --all")
		}
		byRoute, err := s.ids(cmd.Context())
		if err != nil {
			return err
		}
		ids := slices.Concat(slices.Collect(maps.Values(byRoute))...)
		if _, err := s.store.Swap(cmd.Context(), ids); err != nil {
			return err
		}
		_, err = fmt.Fprintf(cmd.OutOrStdout(), "Purged %s.\n", display.Count(len(ids), "letter"))
		return err
	})
}

func newReplay() *cobra.Command {
	s := selection{stored: stored{sends: true}}
	timeout := 30 * time.Second
	cmd := &cobra.Command{
		Use:   "replay [FILE] [ID...]",
		Short: "Send dead letters again, and remove those that are delivered",
		Long: `Replay sends each letter to the target that refused it, and to no other. One that
failed in a step runs the steps again, and goes to every target; each that refuses it
gets a new letter. With no IDs it replays every letter.
Replays of one route take turns, so that no letter is sent by two.
It needs the routes: their file, or the --from, --to and --id that run was given.

Exit status: 0 all delivered, 1 some remain, 2 could not run.`,
		Example: "  bridgectl dlq replay routes.yaml\n  bridgectl dlq replay routes.yaml 7 8",
	}
	s.register(cmd)
	cmd.Flags().Var((*flagvalue.Duration)(&timeout), "timeout", "how long to keep trying a target that is down, or to wait for another replay")
	return s.command(cmd, func(cmd *cobra.Command) error { return s.replay(cmd, timeout) })
}

func (s *selection) replay(cmd *cobra.Command, timeout time.Duration) error {
	if s.file == nil {
		return errors.New("a replay needs the route file, or --from and --to")
	}
	ctx, _, stop := app.Signals(cmd.Context())
	defer stop()
	routes, err := s.replayRoutes()
	if err != nil {
		return err
	}
	rt, err := runtime.New(runtime.Config{Logger: s.log, DeadLetters: s.store}, routes...)
	if err != nil {
		return err
	}
	// The IDs are fixed first, since a replay and a running bridge both add letters.
	byRoute, err := s.ids(ctx)
	if err != nil {
		return err
	}
	total, replayed := 0, 0
	for _, id := range slices.Sorted(maps.Keys(byRoute)) {
		total += len(byRoute[id])
		route, err := rt.Route(id)
		for ids := range slices.Chunk(byRoute[id], pageSize) {
			var letters []store.Letter
			gone := len(ids) // those that another command has dealt with
			if err == nil {
				letters, err = s.store.List(ctx, store.Query{IDs: ids})
			}
			if err == nil {
				err = route.Replay(ctx, letters, timeout, func(l store.Letter, err error) {
					gone--
					if err == nil {
						replayed++
					} else {
						cmd.PrintErrf("Letter %d: %s\n", l.ID, display.Printable(err.Error()))
					}
				})
			}
			if err == nil {
				total -= gone
			}
		}
		if err != nil {
			cmd.PrintErrln("Gave up:", display.Printable(err.Error()))
		}
	}
	if _, err := fmt.Fprintf(cmd.OutOrStdout(), "Replayed %s of %s.\n", display.Number(replayed), display.Count(total, "letter")); err != nil || replayed == total {
		return err
	}
	return app.ErrFailed
}

// replayRoutes returns the routes, and that of --from under its former ID too.
func (s *selection) replayRoutes() ([]runtime.Route, error) {
	former := s.single
	former.ID = routefile.FormerID(s.file.Routes[0].ID)
	if former.From == "" || former.ID == "" {
		return s.file.Routes, nil
	}
	file, err := routefile.FromURLs(former, transport.Options{Logger: s.log})
	if err != nil {
		return nil, err
	}
	return slices.Concat(s.file.Routes, file.Routes), nil
}
