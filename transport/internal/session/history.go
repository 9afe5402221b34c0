package session

import (
	"crypto/rand"
	"hash/maphash"
	"strings"
	"sync"

	"github.com/bridgectl/bridgectl/transport"
)

// A History knows the latest message with each recent ID. Some brokers drop a message
// whose deduplication ID they have seen, so only a copy of that latest one may repeat it.
// A digest would not do: it would drop the second "on" of "on", "off", "on".
type History struct {
	// KeepsFirstID makes the first message with an ID go under that ID.
	KeepsFirstID bool

	mu            sync.Mutex
	recent, older map[uint64]latest // by a hash of the ID
}

type latest struct {
	fingerprint     [16]byte
	deduplicationID string
}

// remembered is how many IDs a History keeps, at least.
const remembered = 1 << 15

var seed = maphash.MakeSeed()

// DeduplicationID returns the ID under which to send a message.
func (h *History) DeduplicationID(e transport.Envelope) string {
	fingerprint, ok := e.Fingerprint()
	if !ok {
		return rand.Text()
	}
	key := maphash.String(seed, e.ID)
	h.mu.Lock()
	defer h.mu.Unlock()
	l, ok := h.recent[key]
	if !ok {
		l, ok = h.older[key]
	}
	if !ok && h.KeepsFirstID {
		l = latest{fingerprint, strings.Clone(e.ID)}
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

// Forget makes every message a new one.
func (h *History) Forget() {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.recent, h.older = nil, nil
}
