package runcmd

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"slices"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/bridgectl/bridgectl/cmd/internal/app"
	"github.com/bridgectl/bridgectl/runtime"
	"github.com/bridgectl/bridgectl/runtime/store"
)

func newDLQ() *cobra.Command {
	cmd := app.Group("dlq", "List, show, replay and purge dead letters", newList(), newShow(), newReplay(), newPurge())
	cmd.Long = `Each command takes the route file, or --store, to find the store, and then the IDs
of letters. They work while the bridge runs. Only replay needs the variables and
certificates that the routes name.`
	return cmd
}

// A selection is the dead letters that a command works on.
type selection struct {
	stored
	query store.Query
}

// command makes a dlq command, which runs with the store open.
func (s *selection) command(cmd *cobra.Command, run func(*cobra.Command) error) *cobra.Command {
	s.addFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if err := refuseEmpty(cmd, args); err != nil {
			return err
		}
		if err := s.choose(cmd, args); err != nil {
			return err
		}
		defer s.store.Close()
		if err := cmp.Or(s.checkRoute(cmd.Context()), s.checkIDs(cmd.Context())); err != nil {
			return err
		}
		return run(cmd)
	}
	return cmd
}

// choose reads the arguments, and opens the store.
func (s *selection) choose(cmd *cobra.Command, args []string) error {
	var path string
	for i, arg := range args {
		id, err := strconv.ParseInt(arg, 10, 64)
		switch {
		case err == nil:
			s.query.IDs = append(s.query.IDs, id)
		case i == 0:
			path = arg
		default:
			return fmt.Errorf("%q is not a letter's ID", arg)
		}
	}
	s.query.Route = s.route
	return s.open(cmd, path)
}

// checkRoute fails if neither the file nor a letter knows the route that was named.
func (s *selection) checkRoute(ctx context.Context) error {
	id := s.query.Route
	if id == "" || s.outline == nil || s.outline.Has(id) {
		return nil
	}
	letters, err := s.store.List(ctx, store.Query{Route: id, Limit: 1})
	if err == nil && len(letters) == 0 {
		return fmt.Errorf("%w: %q", runtime.ErrNoRoute, id)
	}
	return err
}

// checkIDs fails if a letter that was named is not there.
func (s *selection) checkIDs(ctx context.Context) error {
	if s.query.IDs == nil {
		return nil
	}
	letters, err := s.store.List(ctx, s.query)
	for _, id := range s.query.IDs {
		if err == nil && !slices.ContainsFunc(letters, func(l store.Letter) bool { return l.ID == id }) {
			return fmt.Errorf("there is no letter %d", id)
		}
	}
	return err
}

const pageSize = 100

// pages yields the letters a few at a time.
func (s *selection) pages(ctx context.Context) iter.Seq2[[]store.Letter, error] {
	return func(yield func([]store.Letter, error) bool) {
		q := s.query
		for q.Limit = pageSize; ; {
			letters, err := s.store.List(ctx, q)
			if err == nil && len(letters) == 0 || !yield(letters, err) || err != nil {
				return
			}
			q.After = letters[len(letters)-1].ID
		}
	}
}

// ids returns the IDs of the letters that are there now, by route.
func (s *selection) ids(ctx context.Context) (map[string][]int64, error) {
	ids := map[string][]int64{}
	for letters, err := range s.pages(ctx) {
		if err != nil {
			return nil, err
		}
		for _, l := range letters {
			ids[l.Route] = append(ids[l.Route], l.ID)
		}
	}
	return ids, nil
}
