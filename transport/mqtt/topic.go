package mqtt

import (
	"errors"
	"fmt"
	"math"
	"math/bits"
	"strings"
	"unicode"
	"unicode/utf8"
)

// validText reports whether MQTT can carry a string. A broker may hang up on a
// control character or a noncharacter, and would do so on every retry.
func validText(text string) bool {
	return len(text) <= math.MaxUint16 && utf8.ValidString(text) && !strings.ContainsFunc(text, func(r rune) bool {
		return unicode.IsControl(r) || r >= 0xFDD0 && unicode.Is(unicode.Noncharacter_Code_Point, r)
	})
}

// maxSlashes is Mosquitto's limit, past which it hangs up.
const maxSlashes = 200

func checkTopic(topic string) error {
	switch first, _, _ := strings.Cut(topic, "/"); {
	case topic == "":
		return errors.New("the message has no subject, and the URL no topic")
	case strings.ContainsAny(topic, "+#"):
		return fmt.Errorf("cannot publish to %.80q, which has a wildcard", topic)
	case !validText(topic), first == "$SYS", first == "$share", strings.Count(topic, "/") > maxSlashes:
		return fmt.Errorf("cannot publish to the topic %.80q", topic)
	}
	return nil
}

func checkFilter(filter string) error {
	if filter == "" || !validText(filter) {
		return fmt.Errorf("%.80q is not a topic filter", filter)
	}
	levels := strings.Split(filter, "/")
	for i, level := range levels {
		if strings.ContainsAny(level, "+#") && level != "+" && (level != "#" || i < len(levels)-1) {
			return fmt.Errorf("in the topic filter %.80q, + must be a whole level, and # the whole last one", filter)
		}
	}
	return nil
}

func matches(filter, topic string) bool {
	if strings.HasPrefix(topic, "$") && (filter[0] == '+' || filter[0] == '#') {
		return false
	}
	for filter != "#" {
		want, filterRest, filterGoesOn := strings.Cut(filter, "/")
		got, topicRest, topicGoesOn := strings.Cut(topic, "/")
		if want != "+" && want != got {
			return false
		}
		if !filterGoesOn || !topicGoesOn {
			return !topicGoesOn && (!filterGoesOn || filterRest == "#")
		}
		filter, topic = filterRest, topicRest
	}
	return true
}

// A shape says where a filter has its wildcards. From the top, its bits are a 1,
// one for each level that is set for +, and one that is set if # follows.
//
// MQTT has no way to list a session's subscriptions. So each has its shape as its
// identifier, which comes back with every message: shape and topic together
// give the filter, even one that an earlier run subscribed to.
type shape int

// maxShape is the highest subscription identifier.
const maxShape = 1<<28 - 1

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
		if s<<1 > maxShape {
			return 0
		}
	}
	return s<<1 | last
}

// filter returns the filter of this shape that a topic matches, or "".
func (s shape) filter(topic string) string {
	levels, n := strings.Split(topic, "/"), bits.Len(uint(s))-2
	if n < 0 || n > len(levels) {
		return ""
	}
	levels = levels[:n]
	for i := range levels {
		if s>>(n-i)&1 == 1 {
			levels[i] = "+"
		}
	}
	if s&1 == 1 {
		levels = append(levels, "#")
	}
	return strings.Join(levels, "/")
}
