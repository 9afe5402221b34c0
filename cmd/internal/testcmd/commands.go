// Package testcmd holds the commands that test a bridge from outside.
package testcmd

import (
	"context"
	"errors"
	"time"

	"github.com/spf13/cobra"

	"github.com/bridgectl/bridgectl/bridgetest/flags"
	"github.com/bridgectl/bridgectl/internal/flagvalue"
)

// Commands returns send, record and test.
func Commands() []*cobra.Command { return []*cobra.Command{newSend(), newRecord(), newTest()} }

func console(cmd *cobra.Command) flags.Console {
	return flags.Console{In: cmd.InOrStdin(), Notes: cmd.ErrOrStderr()}
}

func durationFlag(cmd *cobra.Command, d *time.Duration, name, usage string) {
	cmd.Flags().Var((*flagvalue.Duration)(d), name, usage)
}

// plainly words the error of a command that a signal has ended.
func plainly(err error) error {
	if errors.Is(err, context.Canceled) {
		return errors.New("interrupted")
	}
	return err
}
