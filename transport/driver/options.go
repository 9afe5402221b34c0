// Package driver holds what the transports share: their options, the reading
// of URLs, TLS, and the state of a session.
package driver

import (
	"cmp"
	"log/slog"

	"github.com/bridgectl/bridgectl/clock"
)

// Options are what a transport needs beyond its URL. The zero value is safe.
type Options struct {
	Clock  clock.Clock  // the real one by default
	Logger *slog.Logger // slog.Default by default
}

// WithDefaults fills in what is not set.
func (o Options) WithDefaults() Options {
	if o.Clock == nil {
		o.Clock = clock.Real{}
	}
	o.Logger = cmp.Or(o.Logger, slog.Default())
	return o
}
