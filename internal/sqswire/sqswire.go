// Package sqswire is how a message that SQS would refuse is written so that it
// does not. The transport writes and reads it, and the dump reader reads it.
package sqswire

import (
	"bytes"
	"encoding/json"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"
)

// Packed is the attribute that holds, as a URL's query, the headers that cannot be attributes.
const Packed = "x-bridge.headers"

// The names that package transport gives to the headers of an ID and a TID.
const (
	idHeader  = "x-bridge.message-id"
	tidHeader = "x-bridge.test-msg-id"
)

const maxAttributes = 10

var (
	attributeName = regexp.MustCompile(`^[\w-]+(\.[\w-]+)*$`)
	reservedName  = regexp.MustCompile(`^(?i:aws|amazon)\.`)
)

// legal reports whether SQS takes a text as a body or a value: it is not empty, and legal in XML.
func legal(text string) bool {
	return text != "" && utf8.ValidString(text) && !strings.ContainsFunc(text, func(r rune) bool {
		return r < ' ' && r != '\t' && r != '\n' && r != '\r' || r == 0xFFFE || r == 0xFFFF
	})
}

// Attributes returns the string attributes for a message's ID and headers. Its TID always gets one.
func Attributes(id string, headers map[string]string) map[string]string {
	attributes, packed := map[string]string{}, url.Values{}
	if id != "" {
		attributes[idHeader] = url.PathEscape(id)
	}
	var plain []string
	for _, name := range slices.Sorted(maps.Keys(headers)) {
		switch value := headers[name]; {
		case name == Packed, name == idHeader, len(name) > 256, !attributeName.MatchString(name), reservedName.MatchString(name), !legal(value):
			packed.Set(name, value)
		case strings.EqualFold(name, tidHeader):
			plain = slices.Insert(plain, 0, name)
		default:
			plain = append(plain, name)
		}
	}
	room := maxAttributes - len(attributes)
	if len(packed) > 0 || len(plain) > room {
		room--
	}
	for i, name := range plain {
		if i < room {
			attributes[name] = headers[name]
		} else {
			packed.Set(name, headers[name])
		}
	}
	if len(packed) > 0 {
		attributes[Packed] = packed.Encode()
	}
	return attributes
}

// ReadAttribute undoes [Attributes] for one attribute: it calls header for each
// that this stands for, or returns the ID.
func ReadAttribute(name, value string, header func(name, value string)) (id string) {
	if name == idHeader {
		if id, err := url.PathUnescape(value); err == nil {
			return id
		}
		return value
	}
	if name == Packed {
		if packed, err := url.ParseQuery(value); err == nil {
			for name := range packed {
				header(name, packed.Get(name))
			}
			return ""
		}
	}
	header(name, value)
	return ""
}

// TID returns the value of a message's TID header, in any letter case, if SQS takes it as a text.
func TID(headers map[string]string) (tid string) {
	for name, value := range headers {
		if strings.EqualFold(name, tidHeader) && legal(value) {
			tid = max(tid, value) // the same one each time, if there are several
		}
	}
	return tid
}

// A wrapper is a body for a payload that cannot be one. It needs no attribute to
// be understood, and has the TID where any reader of bodies looks for it.
type wrapper struct {
	Payload []byte `json:"x-bridge.base64"`
	TID     string `json:"_tid,omitempty"`
}

var wrapperStart = []byte(`{"x-bridge.base64":"`)

func (w wrapper) String() string {
	if w.Payload == nil {
		w.Payload = []byte{} // not null
	}
	body, _ := json.Marshal(w) // bytes and a text cannot fail
	return string(body)
}

// Body returns a message's payload or, if SQS would refuse that, a wrapper of it.
func Body(payload []byte, headers map[string]string) string {
	if text := string(payload); legal(text) && !bytes.HasPrefix(payload, wrapperStart) {
		return text
	}
	return wrapper{payload, TID(headers)}.String()
}

// ReadBody undoes [Body]. It also returns a wrapper's TID. A body that Body would
// not have written so, such as a wrapper with one more field, is its own payload.
func ReadBody(body []byte) (payload []byte, tid string) {
	var w wrapper
	if !bytes.HasPrefix(body, wrapperStart) || json.Unmarshal(body, &w) != nil || w.String() != string(body) {
		return body, ""
	}
	return w.Payload, w.TID
}
