// Package outbox stores a route's messages in groups, and drains each target's queue in order.
package outbox

import (
	"crypto/sha256"
	"encoding/binary"
	"strings"

	"github.com/bridgectl/bridgectl/runtime/store"
	"github.com/bridgectl/bridgectl/transport"
)

// KeyOf returns what a message, as it was received, has in common with its
// redeliveries alone: its ID, its subject and its payload. A message has no key
// if its ID is only its correlation data, which many messages may share.
//
// An ID that the producer did not stamp is made anew at each delivery, and so equals none.
func KeyOf(e transport.Envelope) (key store.Key) {
	if e.ID == "" {
		return key
	}
	for name, value := range e.Headers {
		if value == e.ID && strings.EqualFold(name, transport.CorrelationHeader) {
			return key
		}
	}
	head := make([]byte, 0, 128)
	for _, part := range []string{e.ID, e.Subject} {
		head = append(binary.AppendUvarint(head, uint64(len(part))), part...)
	}
	digest := sha256.New()
	digest.Write(head)
	digest.Write(e.Payload)
	return store.Key(digest.Sum(head[:0]))
}
