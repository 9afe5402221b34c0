package dump

import (
	"fmt"

	"github.com/go-faster/jx"

	"github.com/bridgectl/bridgectl/internal/jsonl"
)

// jsonl reads the records of our own format on a line.
func (d *Decoder) jsonl(text []byte) error {
	if err := d.jsonlLine(text); err != nil || !d.keysInHeaders {
		return err
	}
	for i := range d.records {
		if err := d.records[i].readKafkaHeaders(); err != nil {
			return invalid(err.Error())
		}
	}
	return nil
}

func (d *Decoder) jsonlLine(text []byte) error {
	if d.byLayout(d.add(), text) {
		return nil
	}
	d.records = d.records[:0]
	d.layout.forget(text)
	err := objects((*Decoder).jsonlObject)(d, text)
	d.layout.usable = d.layout.usable && err == nil && len(d.records) == 1
	return err
}

func (d *Decoder) jsonlObject(text []byte) error {
	r := d.add()
	read := func(j *jx.Decoder, f jsonl.Field, name []byte) (err error) {
		var value []byte
		if f == jsonl.TextPayload {
			value, err = d.text(j)
		} else {
			value, err = d.short(j)
		}
		if err != nil {
			return err
		}
		d.layout.note(text, f, name, value)
		return d.set(r, f, name, value)
	}
	return jsonl.Walk(&d.json, read, func(j *jx.Decoder, f jsonl.Field, name []byte) error { return d.readBase64(j, r, f, name) })
}

// readBase64 reads an ID, a subject or a header that is not UTF-8.
func (d *Decoder) readBase64(j *jx.Decoder, r *Record, f jsonl.Field, name []byte) error {
	d.layout.usable = false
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
	return d.set(r, f, name, value)
}

func (d *Decoder) set(r *Record, f jsonl.Field, name, value []byte) (err error) {
	switch f {
	case jsonl.ID:
		r.ID = value
	case jsonl.Subject:
		r.Subject = value
	case jsonl.Header:
		r.Headers = append(r.Headers, Header{})
		h := &r.Headers[len(r.Headers)-1] // filled in place, as a copy would stall on the fresh fields
		h.Name, h.Value = name, value
	case jsonl.ObjectPayload, jsonl.TextPayload:
		r.Payload, r.ValidJSON = value, f == jsonl.ObjectPayload
	case jsonl.Base64Payload:
		r.Payload, err = d.unbase64("payload_base64", value)
	case jsonl.Time:
		if len(value) > 0 && !d.times.parse(value, &r.Time) {
			return invalid(fmt.Sprintf("the time %.40q is not RFC 3339", value))
		}
	case jsonl.Status:
		var i int
		i, err = jsonl.ParseStatus(value)
		r.Status = Status(i)
	}
	return err
}
