package mqtt

import (
	"hash/maphash"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/bridgectl/bridgectl/transport"
)

// MQTT 3.1.1 has no room for [transport.ViaHeader], by which routes know their own
// messages. So a target hands it to those sources of its process that are about to get
// the message from the broker, and they put it back.

// listeners are the routes' sources that are connected, of either version.
var listeners struct {
	sync.RWMutex
	all []*subscriber
}

// listen adds a subscriber to the listeners, until stop is called.
func listen(s *subscriber) (stop func()) {
	listeners.Lock()
	defer listeners.Unlock()
	listeners.all = append(listeners.all, s)
	return func() {
		listeners.Lock()
		defer listeners.Unlock()
		listeners.all = slices.DeleteFunc(listeners.all, func(other *subscriber) bool { return other == s })
	}
}

// eachListener calls f for the listeners that get a topic from a server.
func eachListener(server, topic string, f func(*subscriber)) {
	listeners.RLock()
	defer listeners.RUnlock()
	for _, s := range listeners.all {
		if s.server == server && s.r.wants(topic) {
			f(s)
		}
	}
}

// A digest stands for a topic and a payload.
type digest [2]uint64

var seed = maphash.MakeSeed()

func digestOf(topic string, payload []byte) digest {
	return digest{maphash.String(seed, topic), maphash.Bytes(seed, payload)}
}

const (
	// echoWithin is short, since a publish that the broker dropped would make another
	// client's equal one pass for its echo. An echo that is later costs only a duplicate.
	echoWithin = 5 * time.Second
	// mostDigests bounds what is remembered of recent messages.
	mostDigests = 1 << 16
)

// echoes are the messages of this process that one subscriber is about to get.
type echoes struct {
	inUse atomic.Bool

	mu            sync.Mutex
	recent, older map[digest][]echo // each in the order of sending
	turned        time.Time         // when recent was begun
}

type echo struct {
	via  string
	sent time.Time
}

func (e *echoes) expect(d digest, via string, now time.Time) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.recent == nil || len(e.recent) >= mostDigests || now.Sub(e.turned) > echoWithin {
		e.recent, e.older, e.turned = map[digest][]echo{}, e.recent, now
	}
	e.recent[d] = append(e.recent[d], echo{via, now})
	e.inUse.Store(true)
}

// take returns the header of one expected message, and expects that one no longer.
func (e *echoes) take(d digest, now time.Time) (via string, ok bool) {
	e.mu.Lock()
	defer e.mu.Unlock()
	for _, expected := range [...]map[digest][]echo{e.older, e.recent} {
		for len(expected[d]) > 0 {
			first := expected[d][0]
			expected[d] = expected[d][1:]
			if len(expected[d]) == 0 {
				delete(expected, d)
			}
			if now.Sub(first.sent) <= echoWithin {
				return first.via, true
			}
		}
	}
	return "", false
}

// restoreVia gives a message that a route of this process has sent its header back.
func (s *subscriber) restoreVia(e *transport.Envelope) {
	if !s.echoes.inUse.Load() || e.Headers[transport.ViaHeader] != "" {
		return
	}
	via, ok := s.echoes.take(digestOf(e.Subject, e.Payload), s.conn.Clock.Now())
	if !ok {
		return
	}
	if e.Headers == nil {
		e.Headers = map[string]string{}
	}
	e.Headers[transport.ViaHeader] = via
}

const (
	// A message that is sent loopRounds times within loopWithin looks like one in a loop.
	loopRounds = 100
	loopWithin = time.Minute
	warnEvery  = time.Hour
)

// repeats notices a loop through other processes. It can only warn, since a
// sensor that repeats a reading looks the same.
type repeats struct {
	mu            sync.Mutex
	counts        map[digest]int
	since, warned time.Time
}

func (r *repeats) count(d digest, topic string, now time.Time, log *slog.Logger) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.counts == nil || len(r.counts) >= mostDigests || now.Sub(r.since) > loopWithin {
		r.counts, r.since = map[digest]int{}, now
	}
	r.counts[d]++
	if r.counts[d] == loopRounds && (r.warned.IsZero() || now.Sub(r.warned) > warnEvery) {
		r.warned = now
		log.Warn("the same message keeps coming, and may be going round in a loop; over MQTT 3.1.1, run both directions in one process",
			"topic", topic, "times", loopRounds)
	}
}
