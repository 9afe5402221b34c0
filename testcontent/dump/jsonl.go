package dump

import (
	"fmt"

	"github.com/go-faster/jx"

	"github.com/bridgectl/bridgectl/internal/jsonl"
)

// jsonl reads the records of our own format on a line.
func (d *Decoder) jsonl(text []byte) error {
	if err := jsonlLine(d, text); err != nil || !d.keysInHeaders {
		return err
	}
	for i := range d.records {
		if err := d.records[i].readKafkaHeaders(); err != nil {
			return invalid(err.Error())
		}
	}
	return nil
}

var jsonlLine = laidOut(objects((*Decoder).jsonlObject))

func (d *Decoder) jsonlObject([]byte) error {
	r := d.add()
	read := func(j *jx.Decoder, f jsonl.Field, name []byte) error {
		if f != jsonl.TextPayload {
			return d.read(j, r, ownFields[f], name)
		}
		value, err := d.text(j)
		if err != nil {
			return err
		}
		return d.set(r, textPayloadField, nil, value)
	}
	return jsonl.Walk(&d.json, read, func(j *jx.Decoder, f jsonl.Field, name []byte) error { return d.readBase64(j, r, f, name) })
}

// readBase64 reads an ID, a subject or a header that is not UTF-8.
func (d *Decoder) readBase64(j *jx.Decoder, r *Record, f jsonl.Field, name []byte) error {
	d.layout.discard()
	value, err := d.short(j)
	if err != nil {
		return err
	}
	if name, err = d.unbase64("a name in headers_base64", name); err != nil {
		return err
	}
	if value, err = d.unbase64("the value of a _base64 key", value); err != nil {
		return err
	}
	return d.set(r, ownFields[f], name, value)
}

var ownFields = [...]field{
	jsonl.ID:            idField,
	jsonl.Subject:       subjectField,
	jsonl.Header:        headerField,
	jsonl.Time:          {asPlainString, storeTime},
	jsonl.Status:        {asPlainString, storeStatus},
	jsonl.ObjectPayload: {asObject, storeObjectPayload},
	jsonl.Base64Payload: {asPlainString, storeBase64Payload},
}

func storeTime(d *Decoder, r *Record, _, value []byte) error {
	if len(value) > 0 && !d.times.parse(value, &r.Time) {
		return invalid(fmt.Sprintf("the time %.40q is not RFC 3339", value))
	}
	return nil
}

func storeStatus(_ *Decoder, r *Record, _, value []byte) error {
	i, err := jsonl.ParseStatus(value)
	r.Status = Status(i)
	return err
}

func storeObjectPayload(_ *Decoder, r *Record, _, value []byte) error {
	r.Payload, r.ValidJSON = value, true
	return nil
}

func storeBase64Payload(d *Decoder, r *Record, _, value []byte) (err error) {
	r.Payload, err = d.unbase64("payload_base64", value)
	return err
}
