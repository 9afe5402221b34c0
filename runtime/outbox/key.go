// Package outbox stores a route's messages in groups, and drains each target's queue in order.
package outbox

import (
	"github.com/bridgectl/bridgectl/runtime/store"
	"github.com/bridgectl/bridgectl/transport"
)

// KeyOf returns the key under which a redelivery of a message, as it was received,
// is known: its [transport.Envelope.Fingerprint], or the zero key.
func KeyOf(e transport.Envelope) store.Key {
	fingerprint, _ := e.Fingerprint()
	return fingerprint
}
