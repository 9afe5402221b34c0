// Package kafkawire names the headers that stand for the parts of a Kafka record
// which an envelope has no field for. The transport, the tester and the dump reader share it.
package kafkawire

import (
	"encoding/base64"
	"errors"
	"strings"
	"unicode"
	"unicode/utf8"
)

// The headers.
const (
	// Key holds a key that is plain text, and KeyBase64 any other. A null key has neither.
	Key       = "kafka.key"
	KeyBase64 = "kafka.key-base64"
	// Tombstone is "true" if the value is null, which is not the same as empty.
	Tombstone = "kafka.tombstone"
	// Timestamp is in milliseconds since 1970.
	Timestamp = "kafka.timestamp"
	// Partition is the one that the record was read from.
	Partition = "kafka.partition"
	// Headers lists the record's headers that a map of texts cannot hold.
	Headers = "kafka.headers"
)

// Reserved reports whether a name is one of these headers.
func Reserved(name string) bool {
	switch name {
	case Key, KeyBase64, Tombstone, Timestamp, Partition, Headers:
		return true
	}
	return false
}

// SetKey puts a key that is not null in headers, in a form that every transport carries.
func SetKey(headers map[string]string, key []byte) {
	text := string(key)
	if utf8.ValidString(text) && !strings.ContainsFunc(text, isAwkward) && strings.TrimSpace(text) == text {
		headers[Key] = text
		return
	}
	headers[KeyBase64] = base64.StdEncoding.EncodeToString(key)
}

func isAwkward(r rune) bool { return !unicode.IsPrint(r) }

// KeyOf returns the key in headers, or nil. [Key] wins, so that a step can replace any key.
func KeyOf(headers map[string]string) ([]byte, error) {
	if text, ok := headers[Key]; ok {
		return append([]byte{}, text...), nil
	}
	if text, ok := headers[KeyBase64]; ok {
		return DecodeKey([]byte(text))
	}
	return nil, nil
}

// DecodeKey reads the value of [KeyBase64].
func DecodeKey(text []byte) ([]byte, error) {
	key, err := base64.StdEncoding.AppendDecode([]byte{}, text)
	if err != nil {
		return nil, errors.New("the header " + KeyBase64 + " is not base64")
	}
	return key, nil
}

// IsTombstone reports whether a message with this value of [Tombstone] is one. A
// message that a step has given a payload no longer is.
func IsTombstone(header string, payload []byte) bool { return len(payload) == 0 && header == "true" }
