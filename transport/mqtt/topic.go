package mqtt

import (
	"errors"
	"fmt"
	"math"
	"strings"
	"unicode"
	"unicode/utf8"
)

// validText reports whether MQTT can carry a string. A broker may hang up on a
// control character or a noncharacter, and would do so on every retry.
func validText(text string) bool {
	for _, r := range text {
		if r >= ' ' && r <= '~' {
			continue
		}
		if unicode.IsControl(r) || r >= 0xFDD0 && unicode.Is(unicode.Noncharacter_Code_Point, r) {
			return false
		}
	}
	return len(text) <= math.MaxUint16 && utf8.ValidString(text)
}

// maxSlashes is Mosquitto's limit, past which it hangs up.
const maxSlashes = 200

func checkTopic(topic string) error {
	switch {
	case topic == "":
		return errors.New("the message has no subject, and the URL no topic")
	case strings.ContainsAny(topic, "+#"):
		return fmt.Errorf("cannot publish to %.80q, which has a wildcard", topic)
	case !validText(topic), strings.HasPrefix(topic, "$SYS"), strings.HasPrefix(topic, "$share"), strings.Count(topic, "/") > maxSlashes:
		return fmt.Errorf("cannot publish to the topic %.80q", topic)
	}
	return nil
}

func checkFilter(filter string) error {
	if filter == "" || !validText(filter) || strings.Count(filter, "/") > maxSlashes {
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
