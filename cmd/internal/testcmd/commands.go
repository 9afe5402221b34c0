// Package testcmd holds the commands that test a bridge from outside.
package testcmd

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/spf13/cobra"

	"github.com/bridgectl/bridgectl/cmd/internal/app"
	"github.com/bridgectl/bridgectl/transport/open"
)

// Commands returns send, record and test.
func Commands() []*cobra.Command { return []*cobra.Command{newSend(), newRecord(), newTest()} }

// transports are the options of a tester's ends, which log only what goes wrong.
func transports(cmd *cobra.Command) open.Options {
	log := slog.New(slog.NewTextHandler(cmd.ErrOrStderr(), &slog.HandlerOptions{Level: slog.LevelWarn}))
	return open.Options{Logger: log, Ephemeral: true}
}

func durationFlag(cmd *cobra.Command, d *time.Duration, name, usage string) {
	cmd.Flags().Var((*app.Duration)(d), name, usage)
}

// plainly words the error of a command that a signal has ended.
func plainly(err error) error {
	if errors.Is(err, context.Canceled) {
		return errors.New("interrupted")
	}
	return err
}
