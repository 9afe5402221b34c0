package mqtt

import (
	"hash/crc32"
	"math/bits"
	"strings"
)

// A shape says where a filter has its wildcards. From the top, its bits are a 1,
// one for each level that is set for +, one that is set if # follows, and a
// checksum of the filter.
//
// MQTT has no way to list a session's subscriptions. So each has its shape as its
// identifier, which comes back with every message: shape and topic together
// give the filter, even one that an earlier run subscribed to. The checksum
// keeps a topic that the broker has rewritten from passing for such a filter's.
type shape int

const (
	maxShape     = 1<<28 - 1 // the highest subscription identifier
	checksumBits = 12
)

// shapeOf returns 0 for a filter of too many levels.
func shapeOf(filter string) shape {
	s, last := shape(1), shape(0)
	for level := range strings.SplitSeq(filter, "/") {
		switch level {
		case "#":
			last = 1
		case "+":
			s = s<<1 | 1
		default:
			s <<= 1
		}
		if s<<1 > maxShape>>checksumBits {
			return 0
		}
	}
	return (s<<1|last)<<checksumBits | shape(crc32.ChecksumIEEE([]byte(filter))%(1<<checksumBits))
}

// filter returns the filter of this shape that a topic matches, or "".
func (s shape) filter(topic string) string {
	wildcards := s >> checksumBits
	levels, n := strings.Split(topic, "/"), bits.Len(uint(wildcards))-2
	if n < 0 || n > len(levels) {
		return ""
	}
	levels = levels[:n]
	for i := range levels {
		if wildcards>>(n-i)&1 == 1 {
			levels[i] = "+"
		}
	}
	if wildcards&1 == 1 {
		levels = append(levels, "#")
	}
	if filter := strings.Join(levels, "/"); filter != "" && shapeOf(filter) == s && matches(filter, topic) {
		return filter
	}
	return ""
}
