package runcmd

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/bridgectl/bridgectl/clock"
	"github.com/bridgectl/bridgectl/internal/urltext"
	"github.com/bridgectl/bridgectl/runtime"
	"github.com/bridgectl/bridgectl/runtime/routefile"
	"github.com/bridgectl/bridgectl/runtime/store"
	"github.com/bridgectl/bridgectl/runtime/store/postgres"
	"github.com/bridgectl/bridgectl/runtime/store/sqlite"
	"github.com/bridgectl/bridgectl/transport"
)

const storeUsage = "the store's `LOCATION`: a file or a postgres:// URL (default: the route file's, or " + runtime.DefaultStore + ")"

// storeAt returns the store at a path or a URL. It connects to nothing yet.
func storeAt(location string, log *slog.Logger) (store.Store, error) {
	if err := urltext.CheckStore(location); err != nil {
		return nil, err
	}
	if strings.Contains(location, "://") {
		return postgres.New(location, clock.Real{})
	}
	return sqlite.NewWithLogger(location, log), nil
}

// A stored is the store that a command looks into, found through a route file or a flag.
type stored struct {
	routes
	location string
	route    string // only this one's messages

	// sends says that the command needs the routes whole, with their secrets.
	sends bool

	file    *routefile.File    // nil unless it sends, and was given routes
	outline *routefile.Outline // nil if it was given no routes
	store   store.Store
	log     *slog.Logger
}

func (s *stored) addFlags(cmd *cobra.Command) {
	cmd.Flags().StringVar(&s.location, "store", "", storeUsage)
	cmd.Flags().StringVar(&s.route, "route", "", "only the messages of the route with this `ID`")
}

// refuseEmpty keeps a script's unset variable from selecting every route, or another store.
func refuseEmpty(cmd *cobra.Command, args []string) error {
	for _, name := range []string{"route", "target", "store"} {
		if flag := cmd.Flag(name); flag != nil && flag.Changed && flag.Value.String() == "" {
			return fmt.Errorf("--%s must not be empty", name)
		}
	}
	if slices.Contains(args, "") {
		return errors.New("an argument is empty")
	}
	return nil
}

// open takes the route file's path, or "".
func (s *stored) open(cmd *cobra.Command, path string) (err error) {
	s.log = slog.New(slog.NewTextHandler(cmd.ErrOrStderr(), nil))
	if path != "" || s.single.From != "" {
		if err := s.readRoutes(path); err != nil {
			return err
		}
		s.location = cmp.Or(s.location, s.outline.Store)
	}
	s.location = cmp.Or(s.location, runtime.DefaultStore)
	if s.store, err = storeAt(s.location, s.log); err != nil {
		return err
	}
	// A new, empty store would answer "nothing" to a mistyped path.
	if _, err := os.Stat(s.location); err != nil && s.store.Local() {
		return fmt.Errorf("there is no store: %w", err)
	}
	return nil
}

func (s *stored) readRoutes(path string) (err error) {
	if !s.sends {
		s.outline, err = routefile.LoadOutline(path, s.location)
		return err
	}
	s.file, err = s.load(path, transport.Options{Logger: s.log})
	if err == nil {
		s.outline = s.file.Outline()
	}
	return err
}
