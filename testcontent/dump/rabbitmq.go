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
			r.Subject, err = d.text(j)
		case "payload_bytes":
			r.Size, err = j.Int()
		case "payload":
			r.Payload, err = d.text(j)
		case "payload_encoding":
			encoding, err = d.text(j)
		case "properties":
			err = jsonl.Members(j, func(j *jx.Decoder, key []byte) (err error) {
				switch string(key) {
				case "message_id":
					r.ID, err = d.text(j)
				case "headers":
					err = d.headers(j, r)
				default:
					err = d.property(j, r, amqpProperties[string(key)])
				}
				return err
			})
		default:
			err = j.Skip()
		}
		return err
	})
	switch {
	case err != nil:
	case string(encoding) == "base64":
		r.Payload, err = d.unbase64("the payload", r.Payload)
	case string(encoding) != "string":
		err = d.lacks("payload_encoding")
	}
	return err
}
