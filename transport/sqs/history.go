package sqs

import (
	"crypto/rand"
	"hash/maphash"
	"sync"

	"github.com/bridgectl/bridgectl/transport"
)

// A history knows the latest message with each recent ID. SQS drops a message whose
// deduplication ID it has seen, so only a copy of that latest one may repeat it.
// A digest would not do: it would drop the second "on" of "on", "off", "on".
type history struct {
	mu            sync.Mutex
	recent, older map[uint64]latest // by a hash of the ID
}

type latest struct {
	fingerprint     [16]byte
	deduplicationID string
}

// remembered is how many IDs a history keeps, at least.
const remembered = 1 << 15

var seed = maphash.MakeSeed()

func (h *history) deduplicationID(e transport.Envelope) string {
	fingerprint, ok := e.Fingerprint()
	if !ok {
		return rand.Text()
	}
	key := maphash.String(seed, e.ID)
	h.mu.Lock()
	defer h.mu.Unlock()
	l, ok := h.recent[key]
	if !ok {
		l = h.older[key]
	}
	if l.fingerprint != fingerprint {
		l = latest{fingerprint, rand.Text()}
	}
	if h.recent == nil || len(h.recent) >= remembered {
		h.recent, h.older = map[uint64]latest{}, h.recent
	}
	h.recent[key] = l
	return l.deduplicationID
}

func (h *history) forget() {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.recent, h.older = nil, nil
}
