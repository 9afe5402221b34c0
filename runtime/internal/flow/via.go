package flow

import (
	"cmp"
	"errors"
	"fmt"
	"hash/crc32"
	"hash/fnv"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/bridgectl/bridgectl/internal/netaddr"
	"github.com/bridgectl/bridgectl/transport"
)

// ErrLoop fails a message that routes keep passing to each other.
var ErrLoop = errors.New("the message is going round in a loop")

const (
	// maxHops is the most routes that a message may pass.
	maxHops = 16
	// taken stands for a hop after which the places before it no longer have the
	// message, as when a queue gave it up. To send it back there is no echo.
	taken = "-"
)

// A trail is the value of [transport.ViaHeader]: a checksum of the payload, and then
// a word for each route that the message has passed. That is a digest of the server
// and the subject where the route got it, or [taken].
type trail struct {
	checksum string
	hops     []string
}

func trailOf(e transport.Envelope) trail {
	words := strings.Fields(e.Headers[transport.ViaHeader])
	if len(words) == 0 {
		return trail{}
	}
	return trail{words[0], words[1:]}
}

// holds reports whether a place still has the message.
func (t trail) holds(place string) bool {
	for _, hop := range slices.Backward(t.hops) {
		if hop == place || hop == taken {
			return hop == place
		}
	}
	return false
}

// machine tells this machine from others, even from those with its host name.
var machine = sync.OnceValue(func() string {
	name, _ := os.Hostname()                // either one
	id, _ := os.ReadFile("/etc/machine-id") // will do
	return name + " " + string(id)
})

// serverDigests remembers the part of a place's digest that all messages of a server share.
var serverDigests sync.Map

func placeOf(server, subject string) string {
	digest, ok := serverDigests.Load(server)
	if !ok {
		digest = digestOf(server)
		serverDigests.Store(server, digest)
	}
	return strconv.FormatUint(fnv1a(digest.(uint64), subject), 36)
}

func digestOf(server string) uint64 {
	address, _, _ := strings.Cut(server, " ")
	if u, err := url.Parse(address); err != nil || netaddr.IsLocal(u.Hostname()) {
		server = machine() + server // on another machine, the name may mean another broker
	}
	return fnv1a(fnv.New64a().Sum64(), server+"\x00")
}

// fnv1a goes on with a digest, which package fnv cannot do without copies.
func fnv1a(digest uint64, text string) uint64 {
	const prime = 1099511628211
	for i := range len(text) {
		digest = (digest ^ uint64(text[i])) * prime
	}
	return digest
}

func checksumOf(payload []byte) string {
	return strconv.FormatUint(uint64(crc32.ChecksumIEEE(payload)), 36)
}

// Mark adds a source to the trail of a message that came from there, and is to be
// sent on. Only a broker begins a trail, since only there can a loop run unattended.
func Mark(source transport.Capabilities, received transport.Envelope, sent *transport.Envelope) error {
	t := trailOf(received)
	isBroker := source.Session != nil && source.Address.Server != ""
	if t.hops == nil && !isBroker {
		return nil
	}
	if len(t.hops) >= maxHops {
		return fmt.Errorf("%w: it has passed %d routes", ErrLoop, len(t.hops))
	}
	if len(t.hops) > 0 && t.checksum != checksumOf(received.Payload) {
		t.hops[len(t.hops)-1] = taken // somebody has made a new message with the old one's headers
	}
	hop := taken
	if isBroker && !source.Consumes {
		hop = placeOf(source.Address.Server, received.Subject)
		if t.holds(hop) {
			return fmt.Errorf("%w: it has come from this source before; to bridge both ways, name each broker in one way", ErrLoop)
		}
	}
	if sent.Headers == nil {
		sent.Headers = make(map[string]string, 1)
	}
	if len(t.hops) > 0 {
		hop = strings.Join(t.hops, " ") + " " + hop
	}
	sent.Headers[transport.ViaHeader] = checksumOf(sent.Payload) + " " + hop
	return nil
}

// isEcho reports whether a message came from the place that a target would send it to.
func isEcho(target transport.Address, e *transport.Envelope) bool {
	if target.Server == "" || strings.Count(e.Headers[transport.ViaHeader], " ") < 2 {
		return false
	}
	return trailOf(*e).holds(placeOf(target.Server, cmp.Or(target.Subject, e.Subject)))
}
