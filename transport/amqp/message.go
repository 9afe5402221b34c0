package amqp

import (
	"errors"
	"fmt"
	"strconv"

	"github.com/google/uuid"
	amqp "github.com/rabbitmq/amqp091-go"

	"github.com/bridgectl/bridgectl/transport"
	"github.com/bridgectl/bridgectl/transport/internal/wiretext"
)

// PriorityHeader stands for a message's priority, if it has one.
const PriorityHeader = "amqp.priority"

// deliveryCountHeader is how often a quorum queue has had a message back.
const deliveryCountHeader = "x-delivery-count"

// properties are a message's short texts.
var properties = [...]struct {
	wiretext.Property
	of func(*amqp.Delivery) string
	in func(*amqp.Publishing) *string
}{
	{wiretext.Property{Header: transport.CorrelationHeader}, func(d *amqp.Delivery) string { return d.CorrelationId }, func(p *amqp.Publishing) *string { return &p.CorrelationId }},
	{wiretext.Property{Header: "amqp.content-type", Common: transport.ContentTypeHeader}, func(d *amqp.Delivery) string { return d.ContentType }, func(p *amqp.Publishing) *string { return &p.ContentType }},
	{wiretext.Property{Header: "amqp.content-encoding", Common: transport.ContentEncodingHeader}, func(d *amqp.Delivery) string { return d.ContentEncoding }, func(p *amqp.Publishing) *string { return &p.ContentEncoding }},
	{wiretext.Property{Header: "amqp.reply-to"}, func(d *amqp.Delivery) string { return d.ReplyTo }, func(p *amqp.Publishing) *string { return &p.ReplyTo }},
	{wiretext.Property{Header: "amqp.type"}, func(d *amqp.Delivery) string { return d.Type }, func(p *amqp.Publishing) *string { return &p.Type }},
	{wiretext.Property{Header: "amqp.app-id"}, func(d *amqp.Delivery) string { return d.AppId }, func(p *amqp.Publishing) *string { return &p.AppId }},
}

func envelopeOf(d *amqp.Delivery) transport.Envelope {
	e := transport.Envelope{ID: d.MessageId, Subject: d.RoutingKey, Payload: d.Body, Headers: make(map[string]string, len(d.Headers))}
	var shapes map[string]any
	for name, value := range d.Headers {
		switch {
		case name == transport.IDHeader && e.ID == "":
			e.ID = text(value)
			continue
		case name == deliveryCountHeader: // which is about this queue, and not the message
			continue
		case name == "CC": // which would route it again
			name = "amqp.cc"
		}
		e.Headers[name] = text(value)
		if _, isText := value.(string); !isText {
			if shapes == nil {
				shapes = map[string]any{}
			}
			shapes[name] = shapeOf(value)
		}
	}
	if len(shapes) > 0 {
		e.Headers[TypesHeader] = wiretext.Of(shapes)
	}
	for _, p := range &properties {
		p.Read(e.Headers, p.of(d))
	}
	if d.Priority != 0 {
		e.Headers[PriorityHeader] = strconv.Itoa(int(d.Priority))
	}
	if e.ID == "" {
		e.ID = uuid.NewString()
	}
	return e
}

// A publication is a message with its routing key.
type publication struct {
	amqp.Publishing
	key string
}

// frameOverhead is more than a frame needs for all but the headers.
const frameOverhead = 2048

// publicationOf refuses what would make the broker close the channel or
// the connection at every attempt. All headers must fit in one frame.
func publicationOf(e transport.Envelope, key string, frameSize int) (*publication, error) {
	p := &publication{amqp.Publishing{DeliveryMode: amqp.Persistent, Body: e.Payload, Headers: make(amqp.Table, len(e.Headers)+1)}, key}
	if len(key) > maxName {
		return nil, fmt.Errorf("the routing key is over %d bytes", maxName)
	}
	p.setProperties(e.Headers)
	var shapes map[string]any
	if types := e.Headers[TypesHeader]; types != "" {
		shapes = parseShapes(types)
	}
	size := frameOverhead + len(e.ID)
	for name, value := range e.Headers {
		switch {
		case len(name) > maxName:
			return nil, fmt.Errorf("the name of the header %.80q is over %d bytes", name, maxName)
		case name == "CC" || name == "BCC":
			return nil, fmt.Errorf("RabbitMQ takes the header %s for a list of routing keys", name)
		case name != TypesHeader && !p.hasProperty(name, value):
			p.Headers[name] = typed(value, shapes[name])
			size += 1 + len(name) + sizeOf(p.Headers[name])
		}
	}
	if e.LosesSubject(key) {
		p.Headers[transport.SubjectHeader] = e.Subject
		size += 1 + len(transport.SubjectHeader) + sizeOf(e.Subject)
	}
	if p.ReplyTo == "amq.rabbitmq.reply-to" {
		return nil, errors.New("RabbitMQ takes the reply-to amq.rabbitmq.reply-to only from a client that waits for the reply")
	}
	p.MessageId = e.ID
	if len(e.ID) > maxName {
		p.MessageId, p.Headers[transport.IDHeader] = "", e.ID
	}
	if frameSize > 0 && size > frameSize {
		return nil, fmt.Errorf("the headers do not fit in the broker's frame of %d bytes", frameSize)
	}
	return p, nil
}

func (p *publication) setProperties(headers map[string]string) {
	if value := headers[PriorityHeader]; value != "" && value[0] != '0' {
		if priority, err := strconv.ParseUint(value, 10, 8); err == nil {
			p.Priority = uint8(priority)
		}
	}
	for _, property := range &properties {
		if value := property.Value(headers); len(value) <= maxName {
			*property.in(&p.Publishing) = value
		}
	}
}

// hasProperty reports whether a property says what a header does.
func (p *publication) hasProperty(name, value string) bool {
	for _, property := range &properties {
		if property.Is(name) {
			return value != "" && *property.in(&p.Publishing) == value
		}
	}
	return name == PriorityHeader && p.Priority > 0
}
