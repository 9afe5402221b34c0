package mqtt

import (
	"sync/atomic"

	"github.com/eclipse/paho.golang/packets"
)

// backlogBytes is how many bytes at once suggest a backlog: about one TLS record, which is
// the most that a secure read gives.
const backlogBytes = 15_000

// A lag measures how many messages wait for a reader. Once a read suggests a backlog,
// it pings, and counts the messages that come before the answer. An empty socket
// would not mark the end, since a reader can outrun a broker that still has more.
type lag struct {
	most   *atomic.Int64
	pinged bool
	behind int64
}

// observe notes a packet and the bytes that were read beyond it, and reports whether to ping.
func (l *lag) observe(packet packets.Packet, buffered int) (ping bool) {
	switch p := packet.(type) {
	case *packets.Pingresp:
		l.pinged, l.behind = false, 0
	case *packets.Publish:
		if ping = !l.pinged && len(p.Payload)+buffered >= backlogBytes; ping || l.pinged {
			l.pinged = true
			l.behind++
			l.most.Store(max(l.most.Load(), l.behind))
		}
	}
	return ping
}
