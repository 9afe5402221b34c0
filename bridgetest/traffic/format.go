package traffic

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/go-faster/jx"

	"github.com/bridgectl/bridgectl/testcontent"
	"github.com/bridgectl/bridgectl/testcontent/dump"
)

// Formats lists those that a [Replay] reads.
func Formats() []dump.Format { return append(dump.Formats(), Lines) }

// sampleSize is how many records decide a file's format.
const sampleSize = 200

// detect decides the format of a file, and returns a reader of all of it.
//
// To read payloads as a dump would send only a part of each, so a file counts as
// a dump only if there is no mistaking it. Nothing marks mosquitto-v as one.
func detect(name string, from io.Reader) (dump.Format, io.Reader, error) {
	var head bytes.Buffer
	objects, err := sample(name, io.TeeReader(from, &head))
	if err != nil {
		return "", nil, err
	}
	whole := io.MultiReader(&head, from)
	if i := slices.IndexFunc(objects, func(o object) bool { return o.tool() != "" }); i >= 0 {
		return objects[i].tool(), whole, nil
	}
	if len(objects) > 0 && !slices.ContainsFunc(objects, func(o object) bool { return !o.isOurs() }) {
		return dump.JSONL, whole, nil
	}
	if hasBracketedLines(head.Bytes()) {
		return Lines, whole, nil
	}
	return dump.Bare, whole, nil
}

// sample returns the JSON objects among the first records.
func sample(name string, from io.Reader) (objects []object, err error) {
	reader, err := dump.NewReader(name, from, dump.Options{Format: dump.Bare})
	if err != nil {
		return nil, err
	}
	defer reader.Close()
	var first dump.Chunk
	if err := reader.Next(&first); err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	for record := range reader.NewDecoder().Records(&first) {
		if o, ok := parseObject(record.Payload); ok {
			objects = append(objects, o)
		}
		if len(objects) == sampleSize {
			break
		}
	}
	return objects, nil
}

// An object is the members of a JSON object.
type object struct {
	keys   []string // in their order
	values map[string]string
}

func parseObject(text []byte) (object, bool) {
	o := object{values: map[string]string{}}
	err := jx.DecodeBytes(text).Obj(func(d *jx.Decoder, key string) error {
		value, err := d.Raw()
		o.keys = append(o.keys, key)
		o.values[key] = string(bytes.TrimSpace(value))
		return err
	})
	return o, err == nil
}

func (o object) has(keys ...string) bool {
	return !slices.ContainsFunc(keys, func(key string) bool { return o.values[key] == "" })
}

func (o object) mentions(key, name string) bool {
	return strings.Contains(o.values[key], `"`+name+`"`)
}

// tool returns the format of the tool whose own keys the object has, if any.
func (o object) tool() dump.Format {
	switch {
	case o.has("topic", "qos", "payloadlen"):
		return dump.Mosquitto // which also says why the payloads of %J will not do
	case o.has("topic", "partition", "offset", "tstype"):
		return dump.Kcat
	case o.has("routing_key", "payload_bytes", "payload_encoding"):
		return dump.RabbitMQ
	case o.has("ReceiptHandle", "Body"), o.mentions("Messages", "ReceiptHandle"):
		return dump.SQS
	}
	return ""
}

// ourKeys are in the order in which bridgectl writes them. The first four are a dead letter's.
var ourKeys = []string{
	"letter", "route", "target", "reason",
	"id", "id_base64", "subject", "subject_base64", "headers", "headers_base64", "payload", "payload_base64", "time", "status",
}

// isOurs reports whether the object has no keys but those of bridgectl's dumps, and
// has either a TID among its headers, or a time and the order that bridgectl gives them.
func (o object) isOurs() bool {
	var places []int
	for _, key := range o.keys {
		places = append(places, slices.Index(ourKeys, key))
	}
	switch {
	case slices.Contains(places, -1), !o.has("payload") && !o.has("payload_base64"):
		return false
	case !o.has("letter") && (o.has("route") || o.has("target") || o.has("reason")):
		return false
	case o.mentions("headers", testcontent.TIDHeader):
		return true
	}
	var at time.Time
	return slices.IsSorted(places) && at.UnmarshalJSON([]byte(o.values["time"])) == nil && !at.IsZero()
}

// hasBracketedLines reports whether a file starts with [ and is not one JSON array,
// as when each line is an array, or starts with [INFO].
func hasBracketedLines(head []byte) bool {
	text, _ := io.ReadAll(decoded(bytes.NewReader(head))) // it reads from memory
	text = bytes.TrimSpace(text)
	inside, opens := bytes.CutPrefix(text, []byte("["))
	if !opens {
		return false
	}
	line, rest, _ := bytes.Cut(text, []byte("\n"))
	if json.Valid(line) {
		return len(rest) > 0
	}
	// An array of objects that is damaged must be refused, and not sent in pieces.
	if bytes.HasPrefix(bytes.TrimSpace(inside), []byte("{")) {
		return false
	}
	decoder := json.NewDecoder(bytes.NewReader(text))
	if err := decoder.Decode(new(json.RawMessage)); err != nil {
		return !errors.Is(err, io.ErrUnexpectedEOF) // the head may end within the array
	}
	return decoder.More()
}
