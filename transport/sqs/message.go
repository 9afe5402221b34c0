package sqs

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"sync"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sqs/types"

	"github.com/bridgectl/bridgectl/internal/sqswire"
	"github.com/bridgectl/bridgectl/transport"
)

// GroupHeader stands for a message's group in a FIFO queue.
const GroupHeader = "sqs.message-group-id"

func envelopeOf(m *types.Message, queue string) transport.Envelope {
	payload, tid := sqswire.ReadBody([]byte(aws.ToString(m.Body)))
	e := transport.Envelope{ID: aws.ToString(m.MessageId), Subject: queue, Headers: map[string]string{}, Payload: payload}
	if group := m.Attributes[string(types.MessageSystemAttributeNameMessageGroupId)]; group != "" {
		e.Headers[GroupHeader] = group
	}
	for name, a := range m.MessageAttributes {
		value := aws.ToString(a.StringValue) + string(a.BinaryValue) // it has one of the two
		if id := sqswire.ReadAttribute(name, value, func(name, value string) { e.Headers[name] = value }); id != "" {
			e.ID = id
		}
	}
	if tid != "" && sqswire.TID(e.Headers) == "" { // somebody passed on the body alone
		e.Headers[transport.TIDHeader] = tid
	}
	return e
}

// An entry is a message, ready to be sent.
type entry struct {
	types.SendMessageBatchRequestEntry
	size int // as SQS counts it
}

const stringType = "String"

// Its count makes it slow to compile, so only those who use it pay for that.
var validGroup = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[!-~]{1,128}$`) })

func (s *Sender) entryOf(e transport.Envelope) (entry, error) {
	var out entry
	e = e.UnderSubject(s.name)
	out.MessageBody, out.MessageAttributes = aws.String(sqswire.Body(e.Payload, e.Headers)), map[string]types.MessageAttributeValue{}
	out.size = len(*out.MessageBody)
	for name, value := range sqswire.Attributes(e.ID, e.Headers) {
		out.MessageAttributes[name] = types.MessageAttributeValue{DataType: aws.String(stringType), StringValue: &value}
		out.size += len(name) + len(stringType) + len(value)
	}
	if out.size > maxBytes {
		return out, fmt.Errorf("the message takes %d bytes, and SQS's limit is %d", out.size, maxBytes)
	}
	group := s.group
	if group == "" {
		return out, nil
	}
	if own := e.Headers[GroupHeader]; validGroup().MatchString(own) {
		group = own
	} else if own != "" {
		group = fmt.Sprintf("%x", sha256.Sum256([]byte(own)))
	}
	out.MessageGroupId, out.MessageDeduplicationId = &group, aws.String(s.sent.DeduplicationID(e))
	return out, nil
}
