package dump

import (
	"bytes"
	"encoding/base64"
	"unicode"
	"unicode/utf8"

	"github.com/go-faster/jx"

	"github.com/bridgectl/bridgectl/transport"
)

// A protocol's properties are read as the headers that bridgectl's transports make of them.
var (
	mqttProperties = map[string][]byte{
		"content-type":   []byte("mqtt.content-type"),
		"response-topic": []byte("mqtt.response-topic"),
	}
	amqpProperties = map[string][]byte{
		"correlation_id":   []byte(transport.CorrelationHeader),
		"content_type":     []byte("amqp.content-type"),
		"content_encoding": []byte("amqp.content-encoding"),
		"reply_to":         []byte("amqp.reply-to"),
		"type":             []byte("amqp.type"),
		"app_id":           []byte("amqp.app-id"),
		"priority":         []byte("amqp.priority"),
	}
)

const (
	retainHeader            = "mqtt.retain"
	binaryCorrelationHeader = "mqtt.correlation-data"
	maxCorrelationID        = 256
)

// property reads a value as a header, if it has one's name and is not empty.
func (d *Decoder) property(j *jx.Decoder, r *Record, name []byte) error {
	if name == nil {
		return d.skip(j)
	}
	isNumber := j.Next() == jx.Number
	value, err := d.short(j)
	if err != nil || len(value) == 0 || isNumber && string(value) == "0" {
		return err
	}
	return d.set(r, headerField, name, value)
}

// correlationData reads MQTT's correlation data: as it is if it can be an ID, and else in base64.
func (d *Decoder) correlationData(j *jx.Decoder, r *Record) error {
	data, err := d.short(j)
	switch {
	case len(data) == 0:
	case len(data) <= maxCorrelationID && utf8.Valid(data) && !bytes.ContainsFunc(data, forbiddenInMQTT):
		r.addHeader(transport.CorrelationHeader, string(data))
	default:
		r.addHeader(binaryCorrelationHeader, base64.StdEncoding.EncodeToString(data))
	}
	return err
}

func forbiddenInMQTT(r rune) bool {
	return unicode.IsControl(r) || unicode.Is(unicode.Noncharacter_Code_Point, r)
}

// Cuts reports whether the tool that wrote the dump cannot show a header whole.
// mosquitto_sub ends correlation data at its first NUL, with no sign of that.
func (r *Reader) Cuts(h Header) bool {
	if r.Format() != Mosquitto && r.Format() != MosquittoJSON || !h.Is(binaryCorrelationHeader) {
		return false
	}
	data, err := base64.StdEncoding.AppendDecode(nil, h.Value)
	return err == nil && bytes.IndexByte(data, 0) >= 0
}
