package dump

import (
	"github.com/go-faster/jx"

	"github.com/bridgectl/bridgectl/internal/jsonl"
)

// rabbitMQ reads a message as the management API's get returns it.
func (d *Decoder) rabbitMQ([]byte) error {
	r, encoding := d.add(), []byte(nil)
	err := d.json.ObjBytes(func(j *jx.Decoder, key []byte) (err error) {
		switch string(key) {
		case "routing_key":
			err = d.read(j, r, subjectField, nil)
		case "payload_bytes":
			err = d.readSize(j, r)
		case "payload":
			err = d.readPayload(j, r, key)
		case "payload_encoding":
			encoding, err = d.text(j)
		case "properties":
			err = jsonl.Members(j, func(j *jx.Decoder, key []byte) (err error) {
				switch string(key) {
				case "message_id":
					err = d.read(j, r, idField, nil)
				case "headers":
					err = d.headers(j, r)
				default:
					err = d.property(j, r, amqpProperties[string(key)])
				}
				return err
			})
		default:
			err = d.skip(j)
		}
		return err
	})
	switch {
	case err != nil:
	case string(encoding) == "base64":
		d.layout.discard()
		r.Payload, err = d.unbase64("the payload", r.Payload)
	case string(encoding) != "string":
		err = d.lacks("payload_encoding")
	}
	return err
}

// readSize reads the payload's length.
func (d *Decoder) readSize(j *jx.Decoder, r *Record) error {
	if j.Next() != jx.Number {
		_, err := j.Int() // which says what stands there
		return err
	}
	return d.read(j, r, field{asDigits, storeSize}, nil)
}

func storeSize(d *Decoder, r *Record, _, value []byte) (err error) {
	d.inner.ResetBytes(value)
	r.Size, err = d.inner.Int()
	return err
}
