package dump

import (
	"fmt"
	"slices"

	"github.com/go-faster/jx"
)

// A field is one of the values of a record of our own format.
type field uint8

const (
	idField field = iota
	subjectField
	headerField
	timeField
	statusField
	objectField // a payload that is embedded
	textField
	base64Field
)

// jsonl reads the records of our own format on a line.
func (d *Decoder) jsonl(text []byte) error {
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
	var (
		r        = d.add()
		payloads int
		unknown  []byte
	)
	read := func(j *jx.Decoder, f field, name []byte) (err error) {
		var value []byte
		if f == textField {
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
	err := d.json.ObjBytes(func(j *jx.Decoder, key []byte) error {
		kind := j.Next()
		if kind == jx.Null {
			return j.Null()
		}
		switch string(key) {
		case "id":
			return read(j, idField, nil)
		case "subject":
			return read(j, subjectField, nil)
		case "headers":
			return members(j, func(j *jx.Decoder, name []byte) error { return read(j, headerField, name) })
		case "id_base64":
			return d.readBase64(j, r, idField, nil)
		case "subject_base64":
			return d.readBase64(j, r, subjectField, nil)
		case "headers_base64":
			return members(j, func(j *jx.Decoder, name []byte) error { return d.readBase64(j, r, headerField, name) })
		case "time":
			return read(j, timeField, nil)
		case "status":
			return read(j, statusField, nil)
		case "payload_base64":
			payloads++
			return read(j, base64Field, nil)
		case "payload":
			payloads++
			if kind == jx.Object {
				return read(j, objectField, nil)
			}
			return read(j, textField, nil)
		}
		unknown = key
		return j.Skip()
	})
	switch {
	case err != nil:
		return err
	case payloads > 1:
		return invalid("more than one payload")
	case payloads == 0 && unknown != nil:
		// Read as empty on both sides, it would pass whatever the bridge had done.
		return invalid(fmt.Sprintf(`no "payload", but the unknown key %.40q`, unknown))
	}
	return nil
}

// readBase64 reads an ID, a subject or a header that is not UTF-8.
func (d *Decoder) readBase64(j *jx.Decoder, r *Record, f field, name []byte) error {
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

func (d *Decoder) set(r *Record, f field, name, value []byte) (err error) {
	switch f {
	case idField:
		r.ID = value
	case subjectField:
		r.Subject = value
	case headerField:
		r.Headers = append(r.Headers, Header{})
		h := &r.Headers[len(r.Headers)-1] // filled in place, as a copy would stall on the fresh fields
		h.Name, h.Value = name, value
	case objectField, textField:
		r.Payload, r.ValidJSON = value, f == objectField
	case base64Field:
		r.Payload, err = d.unbase64("payload_base64", value)
	case timeField:
		if len(value) > 0 && !d.times.parse(value, &r.Time) {
			return invalid(fmt.Sprintf("the time %.40q is not RFC 3339", value))
		}
	case statusField:
		i := slices.IndexFunc(statusNames, func(name string) bool { return name == string(value) })
		if i < 0 {
			return invalid(fmt.Sprintf("the status %.40q is not acked, failed or unknown", value))
		}
		r.Status = Status(i)
	}
	return err
}
