package transport

import (
	"cmp"
	"context"
	"log/slog"
	"os"

	"github.com/bridgectl/bridgectl/clock"
)

// Options are what a transport needs beyond its URL. The zero value is safe.
type Options struct {
	Clock  clock.Clock  // the real one by default
	Logger *slog.Logger // slog.Default by default

	// Dir is the folder of the file that the URL comes from, if any. The relative path
	// of a certificate, a key or credentials counts from there, or else from the
	// working folder.
	Dir string

	// Route names what a receiver keeps between runs: a session, or a file's offset.
	Route string
	// FormerRoute, if set, is a name under which an earlier release may have kept
	// that. A receiver goes on with what it finds there.
	FormerRoute string
	// Remember, if set, notes a name for good, and reports whether it had been noted
	// before. By that a receiver knows, after a restart too, that its session is gone.
	Remember func(ctx context.Context, name string) (known bool)
	// Instance tells apart the processes that share a route's work. It is the
	// host's name by default.
	Instance string
	// Ephemeral makes a receiver start at the present and leave nothing behind.
	Ephemeral bool
}

// WithDefaults fills in what is not set.
func (o Options) WithDefaults() Options {
	if o.Clock == nil {
		o.Clock = clock.Real{}
	}
	o.Logger = cmp.Or(o.Logger, slog.Default())
	if o.Instance == "" {
		o.Instance, _ = os.Hostname() // no name is a name too
	}
	return o
}
