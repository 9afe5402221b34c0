// Package jsonl is bridgectl's own record of a message: a JSON object on one line.
package jsonl

import (
	"fmt"
	"slices"

	"github.com/go-faster/jx"
)

// MaxRecord is the size of the largest record that is read by default.
const MaxRecord = 64 << 20

// A Message is what a record holds, besides its time and its status.
type Message struct {
	ID      string
	Subject string
	Headers map[string]string
	Payload []byte
}

// Acked is the status of a record that names none.
const Acked = "acked"

// Statuses are what may have become of a send.
var Statuses = []string{Acked, "failed", "unknown"}

// ParseStatus returns the index of a status.
func ParseStatus(text []byte) (int, error) {
	i := slices.IndexFunc(Statuses, func(name string) bool { return name == string(text) })
	if i < 0 {
		return 0, Invalid(fmt.Sprintf("the status %.40q is not acked, failed or unknown", text))
	}
	return i, nil
}

// Invalid says why valid JSON is no record.
type Invalid string

func (e Invalid) Error() string { return string(e) }

// A Field is one of the values of a record.
type Field uint8

// The fields.
const (
	ID Field = iota
	Subject
	Header
	Time
	Status
	ObjectPayload // which is embedded
	TextPayload
	Base64Payload
)

// A Visitor reads the value of a field from j. Only a header has a name.
type Visitor func(j *jx.Decoder, f Field, name []byte) error

// Walk goes through one record. It calls encoded for an ID, a subject or a header
// that is in base64, and plain for every other field.
func Walk(j *jx.Decoder, plain, encoded Visitor) error {
	var unknown []byte
	payloads, err := walk(j, plain, encoded, func(j *jx.Decoder, key []byte) error {
		if j.Next() != jx.Null {
			unknown = key
		}
		return j.Skip()
	})
	if err == nil && payloads == 0 && unknown != nil {
		// Read as empty on both sides, it would pass whatever the bridge had done.
		return Invalid(fmt.Sprintf(`no "payload", but the unknown key %.40q`, unknown))
	}
	return err
}

var keys = []string{"id", "subject", "headers", "id_base64", "subject_base64", "headers_base64", "time", "status", "payload_base64", "payload"}

// walk is [Walk] that leaves the value of an unknown key to other.
func walk(j *jx.Decoder, plain, encoded Visitor, other func(j *jx.Decoder, key []byte) error) (payloads int, err error) {
	err = j.ObjBytes(func(j *jx.Decoder, key []byte) error {
		kind := j.Next()
		if kind == jx.Null && slices.Contains(keys, string(key)) {
			return j.Null()
		}
		switch string(key) {
		case "id":
			return plain(j, ID, nil)
		case "subject":
			return plain(j, Subject, nil)
		case "headers":
			return Members(j, func(j *jx.Decoder, name []byte) error { return plain(j, Header, name) })
		case "id_base64":
			return encoded(j, ID, nil)
		case "subject_base64":
			return encoded(j, Subject, nil)
		case "headers_base64":
			return Members(j, func(j *jx.Decoder, name []byte) error { return encoded(j, Header, name) })
		case "time":
			return plain(j, Time, nil)
		case "status":
			return plain(j, Status, nil)
		case "payload_base64":
			payloads++
			return plain(j, Base64Payload, nil)
		case "payload":
			payloads++
			if kind == jx.Object {
				return plain(j, ObjectPayload, nil)
			}
			return plain(j, TextPayload, nil)
		}
		return other(j, key)
	})
	if err == nil && payloads > 1 {
		err = Invalid("more than one payload")
	}
	return payloads, err
}

// Members calls f for each member of an object. Tools write null or [] for an empty one.
func Members(j *jx.Decoder, f func(j *jx.Decoder, key []byte) error) error {
	switch j.Next() {
	case jx.Null:
		return j.Null()
	case jx.Array:
		return j.Arr(func(j *jx.Decoder) error { return Members(j, f) })
	case jx.String, jx.Number, jx.Bool:
		return Invalid("headers are not an object")
	}
	return j.ObjBytes(f)
}
