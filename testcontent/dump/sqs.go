package dump

import (
	"bytes"
	"strconv"
	"time"

	"github.com/go-faster/jx"

	"github.com/bridgectl/bridgectl/internal/jsonl"
	"github.com/bridgectl/bridgectl/internal/sqswire"
	"github.com/bridgectl/bridgectl/testcontent/internal/jsonvalue"
	"github.com/bridgectl/bridgectl/transport"
)

// maxReply is the most messages that SQS puts in one reply.
const maxReply = 10

// sqs reads a reply of aws sqs receive-message, or one message picked out of one.
func (d *Decoder) sqs(text []byte) error {
	lines := lineCounter{text: text}
	var lone *Record
	err := d.json.ObjBytes(func(j *jx.Decoder, key []byte) error {
		switch {
		case string(key) == "Messages" && j.Next() == jx.Array && lone == nil:
			return j.Arr(func(j *jx.Decoder) error {
				r := d.add()
				if err := j.ObjBytes(func(j *jx.Decoder, key []byte) error { return d.sqsMember(j, key, r, &lines) }); err != nil {
					return err
				}
				return d.finishSQS(r)
			})
		case string(key) == "Messages", string(key) == "ResponseMetadata":
			return j.Skip()
		case lone == nil:
			lone = d.add()
		}
		return d.sqsMember(j, key, lone, &lines)
	})
	if err == nil && lone != nil {
		return d.finishSQS(lone)
	}
	return err
}

func (d *Decoder) sqsMember(j *jx.Decoder, key []byte, r *Record, lines *lineCounter) (err error) {
	switch string(key) {
	case "MessageId":
		if r.ID != nil { // from an attribute
			return j.Skip()
		}
		r.ID, err = d.text(j)
	case "Body":
		r.Line = lines.at(key)
		r.Payload, err = d.text(j)
	case "MessageAttributes":
		err = d.attributes(j, r)
	case "Attributes":
		err = jsonl.Members(j, func(j *jx.Decoder, name []byte) error {
			value, err := d.text(j)
			if string(name) == "SentTimestamp" {
				if millis, err := strconv.ParseInt(string(value), 10, 64); err == nil {
					r.Time = time.UnixMilli(millis)
				}
			}
			return err
		})
	default:
		err = j.Skip()
	}
	return err
}

// attributes reads the message attributes of SQS, or those of an SNS notification.
func (d *Decoder) attributes(j *jx.Decoder, r *Record) error {
	return jsonl.Members(j, func(j *jx.Decoder, name []byte) error {
		h, binary := Header{Name: name}, false
		err := jsonl.Members(j, func(j *jx.Decoder, key []byte) error {
			text, err := d.text(j)
			switch string(key) {
			case "StringValue", "BinaryValue", "Value":
				if text != nil {
					h.Value = text
				}
			case "DataType", "Type":
				binary = bytes.HasPrefix(text, []byte("Binary"))
			}
			return err
		})
		if err == nil && binary {
			h.Value, err = d.unbase64("a binary attribute", h.Value)
		}
		if string(name) != sqswire.Packed && string(name) != transport.IDHeader {
			r.Headers = append(r.Headers, h)
		} else if id := sqswire.ReadAttribute(string(name), string(h.Value), r.addHeader); id != "" {
			r.ID = []byte(id)
		}
		return err
	})
}

func (d *Decoder) finishSQS(r *Record) error {
	if r.Payload == nil {
		return d.lacks("Body")
	}
	if len(r.Headers) == 0 && bytes.Contains(r.Payload, []byte(`"TopicArn"`)) {
		d.unwrapSNS(r)
	}
	var tid string
	r.Payload, tid = sqswire.ReadBody(r.Payload)
	if tid != "" {
		if _, polled := r.Header(transport.TIDHeader); !polled {
			r.addHeader(transport.TIDHeader, tid)
		}
	}
	return nil
}

func (r *Record) addHeader(name, value string) {
	r.Headers = append(r.Headers, Header{[]byte(name), []byte(value)})
}

// unwrapSNS replaces a body that is an SNS notification with the message in it.
func (d *Decoder) unwrapSNS(r *Record) {
	var kind, message []byte
	j := &d.inner
	j.ResetBytes(r.Payload)
	err := j.ObjBytes(func(j *jx.Decoder, key []byte) (err error) {
		switch string(key) {
		case "Type":
			kind, err = d.text(j)
		case "Message":
			message, err = d.text(j)
		case "MessageAttributes":
			err = d.attributes(j, r)
		default:
			err = j.Skip()
		}
		return err
	})
	if err == nil && string(kind) == "Notification" && message != nil {
		if jsonvalue.Lossy(r.Payload, message) {
			r.Damage = Garbled
		}
		r.Payload = message
	} else {
		r.Headers = r.Headers[:0]
	}
}

// A lineCounter counts the line ends before ever later places in a text.
type lineCounter struct {
	text        []byte
	seen, lines int
}

// at returns the count before part, which is a slice of the text.
func (c *lineCounter) at(part []byte) int {
	if offset, ok := offsetIn(c.text, part); ok && offset > c.seen {
		c.lines += bytes.Count(c.text[c.seen:offset], []byte("\n"))
		c.seen = offset
	}
	return c.lines
}
