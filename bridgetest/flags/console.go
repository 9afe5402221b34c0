package flags

import (
	"io"
	"log/slog"

	"github.com/bridgectl/bridgectl/transport/open"
)

// A Console is a tester's standard input, and the place for its notes and progress.
type Console struct {
	In    io.Reader
	Notes io.Writer
}

// Transports returns the options of a tester's ends, which log only what goes wrong.
func (c Console) Transports() open.Options {
	log := slog.New(slog.NewTextHandler(c.Notes, &slog.HandlerOptions{Level: slog.LevelWarn}))
	return open.Options{Logger: log, Ephemeral: true}
}
