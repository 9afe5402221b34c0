package mqtt

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/eclipse/paho.golang/packets"
	"github.com/google/uuid"

	"github.com/bridgectl/bridgectl/transport"
)

// IDProperty is the user property that carries an envelope's ID.
const IDProperty = "mqtt.message-id"

// The headers that stand for the parts of a publish that are no user property.
const (
	// ContentTypeHeader is a second name for [transport.ContentTypeHeader]. It wins if they differ.
	ContentTypeHeader   = "mqtt.content-type"
	ResponseTopicHeader = "mqtt.response-topic"
	RetainHeader        = "mqtt.retain" // "true", or absent
	// BinaryCorrelationHeader holds, in base64, correlation data that would be no
	// valid ID. Other correlation data is in [transport.CorrelationHeader].
	BinaryCorrelationHeader = "mqtt.correlation-data"
)

const maxIDLength = 256

func validID(id string) bool { return id != "" && len(id) <= maxIDLength && validText(id) }

// EnvelopeFromPublish returns the message of a publish. Its ID is the first that
// is valid of [IDProperty], the correlation data and a new UUID, so two equal
// publishes stay two messages. The values of a repeated property are joined.
func EnvelopeFromPublish(p *packets.Publish) transport.Envelope {
	e := transport.Envelope{Subject: p.Topic, Payload: p.Payload}
	set := func(name, value string) {
		if e.Headers == nil {
			e.Headers = map[string]string{}
		}
		e.Headers[name] = value
	}
	props := p.Properties
	if props == nil {
		props = new(packets.Properties)
	}
	for _, u := range props.User {
		u.Key = canonical(u.Key)
		if earlier, repeated := e.Headers[u.Key]; repeated {
			set(u.Key, earlier+", "+u.Value)
		} else if u.Key != IDProperty {
			set(u.Key, u.Value)
		} else if e.ID == "" && validID(u.Value) {
			e.ID = u.Value
		}
	}
	if props.ContentType != "" {
		set(ContentTypeHeader, props.ContentType)
		set(transport.ContentTypeHeader, cmp.Or(e.Headers[transport.ContentTypeHeader], props.ContentType))
	}
	if props.ResponseTopic != "" {
		set(ResponseTopicHeader, props.ResponseTopic)
	}
	if p.Retain {
		set(RetainHeader, "true")
	}
	if correlation := string(props.CorrelationData); validID(correlation) {
		set(transport.CorrelationHeader, correlation)
		if e.ID == "" {
			e.ID = correlation
		}
	} else if correlation != "" {
		set(BinaryCorrelationHeader, base64.StdEncoding.EncodeToString(props.CorrelationData))
	}
	if e.ID == "" {
		e.ID = uuid.NewString()
	}
	return e
}

// PublishFromEnvelope returns the publish of a message to its subject, with its
// ID as [IDProperty]. Its error, for what MQTT cannot carry, is permanent.
func PublishFromEnvelope(e transport.Envelope) (*packets.Publish, error) {
	if err := checkTopic(e.Subject); err != nil {
		return nil, transport.Permanent(err)
	}
	props := &packets.Properties{User: make([]packets.User, 0, len(e.Headers)+1)}
	p := &packets.Publish{Topic: e.Subject, Payload: e.Payload, Properties: props}
	props.ContentType = e.Headers[ContentTypeHeader]
	names := slices.AppendSeq(make([]string, 0, 8), maps.Keys(e.Headers))
	slices.Sort(names)
	for _, name := range names {
		value := e.Headers[name]
		if !validText(name) || !validText(value) {
			return nil, transport.Permanent(fmt.Errorf("MQTT cannot carry the name or the value of the header %.80q", name))
		}
		name = canonical(name)
		if !setProperty(p, name, value) && name != IDProperty {
			props.User = append(props.User, packets.User{Key: name, Value: value})
		}
	}
	if validID(e.ID) {
		props.User = append(props.User, packets.User{Key: IDProperty, Value: e.ID})
	}
	return p, nil
}

// canonical returns the usual name of a header that says what the payload is, and any other as it is.
func canonical(name string) string {
	for _, usual := range [...]string{transport.ContentTypeHeader, transport.ContentEncodingHeader} {
		if strings.EqualFold(name, usual) {
			return usual
		}
	}
	return name
}

// setProperty reports whether a header stands for a part of the publish, and sets that.
func setProperty(p *packets.Publish, name, value string) bool {
	switch props := p.Properties; {
	case name == ContentTypeHeader && value != "":
	case name == transport.ContentTypeHeader && value != "" && (props.ContentType == "" || props.ContentType == value):
		props.ContentType = value
	case name == ResponseTopicHeader && checkTopic(value) == nil:
		props.ResponseTopic = value
	case name == RetainHeader && value == "true":
		p.Retain = true
	case name == transport.CorrelationHeader && validID(value) && props.CorrelationData == nil:
		props.CorrelationData = []byte(value)
	case name == BinaryCorrelationHeader && props.CorrelationData == nil:
		data, err := base64.StdEncoding.Strict().DecodeString(value)
		if err != nil || len(data) == 0 || len(data) > math.MaxUint16 {
			return false
		}
		props.CorrelationData = data
	default:
		return false
	}
	return true
}
