package amqp

import (
	"errors"
	"fmt"
	"math/big"
	"strconv"

	"github.com/google/uuid"
	amqp "github.com/rabbitmq/amqp091-go"

	"github.com/bridgectl/bridgectl/transport"
	"github.com/bridgectl/bridgectl/transport/internal/wiretext"
)

// PriorityHeader stands for a message's priority, if it has one.
const PriorityHeader = "amqp.priority"

// properties are the headers that stand for a message's short texts.
var properties = []struct {
	header string
	of     func(*amqp.Delivery) string
	in     func(*amqp.Publishing) *string
}{
	{transport.CorrelationHeader, func(d *amqp.Delivery) string { return d.CorrelationId }, func(p *amqp.Publishing) *string { return &p.CorrelationId }},
	{"amqp.content-type", func(d *amqp.Delivery) string { return d.ContentType }, func(p *amqp.Publishing) *string { return &p.ContentType }},
	{"amqp.content-encoding", func(d *amqp.Delivery) string { return d.ContentEncoding }, func(p *amqp.Publishing) *string { return &p.ContentEncoding }},
	{"amqp.reply-to", func(d *amqp.Delivery) string { return d.ReplyTo }, func(p *amqp.Publishing) *string { return &p.ReplyTo }},
	{"amqp.type", func(d *amqp.Delivery) string { return d.Type }, func(p *amqp.Publishing) *string { return &p.Type }},
	{"amqp.app-id", func(d *amqp.Delivery) string { return d.AppId }, func(p *amqp.Publishing) *string { return &p.AppId }},
}

func envelopeOf(d *amqp.Delivery) transport.Envelope {
	e := transport.Envelope{ID: d.MessageId, Subject: d.RoutingKey, Payload: d.Body, Headers: make(map[string]string, len(d.Headers))}
	for name, value := range d.Headers {
		switch {
		case name == transport.IDHeader && e.ID == "":
			e.ID = text(value)
		case name == "CC": // which no target could take as a text
			e.Headers["amqp.cc"] = text(value)
		case name != "x-delivery-count": // which is about this queue, and not the message
			e.Headers[name] = text(value)
		}
	}
	for _, p := range properties {
		if value := p.of(d); value != "" {
			e.Headers[p.header] = value
		}
	}
	if d.Priority != 0 {
		e.Headers[PriorityHeader] = strconv.Itoa(int(d.Priority))
	}
	if e.ID == "" {
		e.ID = uuid.NewString()
	}
	return e
}

func text(value any) string {
	d, ok := value.(amqp.Decimal)
	if !ok {
		return wiretext.Of(value)
	}
	unit := new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(d.Scale)), nil)
	return new(big.Rat).SetFrac(big.NewInt(int64(d.Value)), unit).FloatString(int(d.Scale))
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
	p := &publication{amqp.Publishing{DeliveryMode: amqp.Persistent, Body: e.Payload, Headers: make(amqp.Table, len(e.Headers))}, key}
	if len(key) > maxName {
		return nil, fmt.Errorf("the routing key is over %d bytes", maxName)
	}
	size := frameOverhead + len(e.ID)
	for name, value := range e.Headers {
		switch {
		case len(name) > maxName:
			return nil, fmt.Errorf("the name of the header %.80q is over %d bytes", name, maxName)
		case name == "CC" || name == "BCC":
			return nil, fmt.Errorf("RabbitMQ takes the header %s for a list of routing keys", name)
		case !p.setProperty(name, value):
			p.Headers[name], size = value, size+len(name)+len(value)+6
		}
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

// setProperty reports whether a header stands for a property, and sets that.
func (p *publication) setProperty(name, value string) bool {
	if name == PriorityHeader {
		priority, err := strconv.ParseUint(value, 10, 8)
		if err == nil && value[0] != '0' {
			p.Priority = uint8(priority)
		}
		return p.Priority > 0
	}
	for _, property := range properties {
		if name == property.header && value != "" && len(value) <= maxName {
			*property.in(&p.Publishing) = value
			return true
		}
	}
	return false
}
